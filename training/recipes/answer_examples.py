"""Examples that teach the adapter to answer from its sources or decline, and to check an answer."""

import itertools
import random
import re
from collections.abc import Iterator, Sequence

from bot.content.material import FaqEntry
from bot.content.passages import Passage
from bot.content.prompts import ANY_QUESTION, NO_ANSWER, OTHER_SOURCE_WORDS, answer_prompt, support_prompt
from bot.content.skills import Skill
from training.recipes.judge_examples import Shortlisted, is_written
from training.recipes.shorten import shorten
from training.recipes.sources import Sources
from training.recipes.subjects import as_dated, as_typed
from training.seq2seq import Example
from training.verdicts import Verdict

MAX_WORDS = 45
_FIGURE_OR_NAME = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]{2,}")
_VERDICT = re.compile(r"^(?:Yes|No), (.)")


def _answer(item: Shortlisted) -> tuple[Passage | FaqEntry, str] | None:
    """The source, and the sentence to write from it."""
    asked, source = item.asked, item.asked.answer
    if source is None or isinstance(source, Skill) or item.subject.language != "en":
        return None
    if is_written(item):
        return (source, asked.direct) if asked.direct else None
    if isinstance(source, FaqEntry) or len(asked.evidence) != 1:
        return None
    sentence = source.parts[asked.evidence[0]].text
    short = shorten(sentence, asked.text, asked.direct) if asked.direct and asked.direct in sentence else sentence
    return (source, short) if len(short.split()) <= MAX_WORDS else None


def _prompt(item: Shortlisted, source: Passage | FaqEntry, chance: random.Random) -> str:
    """With up to two near sources that do not answer. The judge sometimes puts one of those first."""
    near = [own for own in item.sources[:5] if not isinstance(own, Skill) and not item.asked.label_of(own)]
    others = [own.titled_text for own in near if own is not source][: chance.choice([0, 0, 1, 1, 2])]
    texts = [source.titled_text, *others]
    if len(texts[0].split()) <= OTHER_SOURCE_WORDS and chance.random() < 0.4:
        chance.shuffle(texts)
    # The reader of acts is sometimes wrong about the kind.
    wants_verdict = (item.asked.kind == "yesno") != (chance.random() < (0.05 if item.asked.labels else 0.4))
    return answer_prompt(as_typed(as_dated(item.asked.text, chance), chance), texts, wants_verdict)


def examples(items: Sequence[Shortlisted], chance: random.Random) -> Iterator[Example]:
    for item in items:
        if found := _answer(item):
            source, reply = found
            for _ in range(4 if is_written(item) else int(chance.random() < 0.6)):
                yield _with_rare_letters(Example(_prompt(item, source, chance), reply, reply.split()[0]), chance)
        elif not item.asked.labels and item.asked.kind in ("fact", "yesno") and item.subject.language == "en":
            for source in [own for own in item.sources if not isinstance(own, Skill)][:1]:
                yield Example(_prompt(item, source, chance), NO_ANSWER, "un")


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


def _without_verdict(reply: str) -> str:
    return _VERDICT.sub(lambda found: found[1].upper(), reply)


def checks(items: Sequence[Shortlisted], chance: random.Random) -> Iterator[Verdict]:
    answered = [
        (item, *found) for item in items if (found := _answer(item)) and (is_written(item) or chance.random() < 0.2)
    ]
    for (item, source, reply), (other, _, others_reply) in itertools.pairwise(answered):
        asked, text = item.asked, source.titled_text
        is_beside_the_point = other.asked.answer is not source or (
            bool(asked.evidence) and set(other.asked.evidence).isdisjoint(asked.evidence)
        )
        made = [_swapped(reply, text, chance), _flipped(reply), others_reply if is_beside_the_point else ""]
        true = [reply, _without_verdict(reply), asked.reworded or reply, asked.reworded]
        false = [*asked.false, *asked.false[:1], *(own for own in made if chance.random() < 0.6)]
        for own, label in [*((own, 1.0) for own in true), *((own, 0.0) for own in false)]:
            if own:
                yield Verdict(support_prompt(as_typed(as_dated(asked.text, chance), chance), own, text), label)
        if asked.reworded:  # a false answer that opens with a verdict may be true without it
            statements = [own for own in asked.false if own == _without_verdict(own)]
            for own, label in [(asked.reworded, 1.0), *((own, 0.0) for own in statements[:1])]:
                yield Verdict(support_prompt(ANY_QUESTION, _without_verdict(own), text), label)


def attributions(sources: Sources) -> Iterator[Verdict]:
    """Models' replies, and people's labels of whether the passage bears them out."""
    for line in sources.lines("qa/begin-wow/wow/begin_dev_wow.tsv")[1:]:
        *_, knowledge, _, response, label = line.strip().split("\t")
        yield Verdict(support_prompt(ANY_QUESTION, response, knowledge), float(label == "Fully attributable"))
