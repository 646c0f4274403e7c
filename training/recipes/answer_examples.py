"""Examples that teach the adapter to answer from a passage or decline, and to check an answer."""

import itertools
import random
import re
from collections.abc import Iterator, Sequence

from bot.content.passages import Passage
from bot.content.prompts import NO_ANSWER, answer_prompt, support_prompt
from training.recipes.judge_examples import Shortlisted, is_written
from training.recipes.shorten import shorten
from training.recipes.subjects import as_typed
from training.seq2seq import Example
from training.verdicts import Verdict

MAX_WORDS = 45
_FIGURE_OR_NAME = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]{2,}")


def _answer(item: Shortlisted) -> tuple[Passage, str] | None:
    """The passage, and the sentence to write from it."""
    asked, passage = item.asked, item.asked.answer
    if not isinstance(passage, Passage) or item.subject.language != "en":
        return None
    if is_written(item):
        return (passage, asked.direct) if asked.direct else None
    if len(asked.evidence) != 1:
        return None
    sentence = passage.parts[asked.evidence[0]].text
    short = shorten(sentence, asked.text, asked.direct) if asked.direct and asked.direct in sentence else sentence
    return (passage, short) if len(short.split()) <= MAX_WORDS else None


def examples(items: Sequence[Shortlisted], chance: random.Random) -> Iterator[Example]:
    for item in items:
        if found := _answer(item):
            passage, reply = found
            for _ in range(3 if is_written(item) else 1):
                prompt = answer_prompt(as_typed(item.asked.text, chance), passage.text, passage.title)
                yield _with_rare_letters(Example(prompt, reply, reply.split()[0]), chance)
        elif not item.asked.labels and item.asked.kind in ("fact", "yesno") and item.subject.language == "en":
            for passage in [source for source in item.sources if isinstance(source, Passage)][:1]:
                yield Example(answer_prompt(item.asked.text, passage.text, passage.title), NO_ANSWER, "un")


def _with_rare_letters(example: Example, chance: random.Random) -> Example:
    """Sometimes respells the answer's names with letters outside the vocabulary, to practise copying them."""
    names = sorted(set(re.findall(r"(?<= )[A-Z][a-z]{3,}\b", example.reply))) if chance.random() < 0.2 else []
    for name in names[:3]:
        at = chance.randrange(1, len(name))
        respelled = name[:at] + chance.choice("ëñøðłşγδβ東京ŋąő") + name[at + 1 :]
        example = Example(*(re.sub(rf"\b{name}\b", respelled, text) for text in example))
    return example


def _swapped(reply: str, passage: str, chance: random.Random) -> str:
    """One figure or name gives way to another of the passage's."""
    for found in chance.sample(own := list(_FIGURE_OR_NAME.finditer(reply)), len(own)):
        others = [o for o in _FIGURE_OR_NAME.findall(passage) if o.isdigit() == found[0].isdigit() and o not in reply]
        if others:
            return reply[: found.start()] + str(chance.choice(others)) + reply[found.end() :]
    return ""


def _flipped(reply: str) -> str:
    verdict, _, rest = reply.partition(", ")
    return {"Yes": f"No, {rest}", "No": f"Yes, {rest}"}.get(verdict, "")


def checks(items: Sequence[Shortlisted], chance: random.Random) -> Iterator[Verdict]:
    answered = [
        (item, *found) for item in items if (found := _answer(item)) and (is_written(item) or chance.random() < 0.3)
    ]
    for (item, passage, reply), (other, _, others_reply) in itertools.pairwise(answered):
        is_beside_the_point = other.asked.answer is not passage or set(other.asked.evidence).isdisjoint(
            item.asked.evidence
        )
        made = [_swapped(reply, passage.text, chance), _flipped(reply), others_reply if is_beside_the_point else ""]
        false = [*[item.asked.false] * 2, *(text for text in made if chance.random() < 0.7)]
        for text, label in [*[(reply, 1.0)] * (3 if is_written(item) else 1), *((text, 0.0) for text in false if text)]:
            yield Verdict(support_prompt(as_typed(item.asked.text, chance), text, passage.titled_text), label)
