"""Examples that teach the adapter to answer from its sources or decline."""

import random
import re
from collections.abc import Iterator, Sequence

from bot.content.material import FaqEntry
from bot.content.passages import Passage
from bot.content.prompts import NO_ANSWER, OTHER_SOURCE_WORDS, answer_prompt
from bot.content.skills import Skill
from training.recipes.judge_examples import Shortlisted, is_written
from training.recipes.shorten import shorten
from training.recipes.subjects import as_dated, as_typed
from training.seq2seq import Example

MAX_WORDS = 45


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
