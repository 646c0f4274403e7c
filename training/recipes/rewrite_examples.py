"""Messages, and the questions in them as they would stand alone."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.content.prompts import SEPARATOR, rewrite_prompt
from nlu.tokens import stems
from training.recipes.sources import Sources
from training.recipes.subjects import WRITTEN, Subject, fields_of
from training.seq2seq import Example

_JOINTS = (
    "{} and {}",
    "{}? also {}",
    "{}? And {}?",
    "{}, and {}",
    "{}? {}?",
    "{} and also {}",
    "two things, {} and {}",
)
_AFTER_A_REQUEST = ("{}, {}?", "{}. {}", "{}. {}?", "{}, and {}", "{}, also {}?", "{} - {}")


class Rewrite(NamedTuple):
    earlier: str
    reply: str
    message: str
    questions: list[str]
    language: str = "en"


def written(subjects: Sequence[Subject], chance: random.Random) -> Iterator[Rewrite]:
    lines = [(fields, subject.language) for subject in subjects for fields in subject.conversations]
    for path in sorted(WRITTEN.glob("conversations/*.txt")):
        lines += [(fields, "en" if path.stem.isdigit() else path.stem) for fields in fields_of(path.read_text("utf-8"))]
    for (earlier, reply, message, alone), language in lines:
        questions = [message] if alone == "=" else [question.strip() for question in alone.split(";;")]
        yield Rewrite(earlier, reply, message, questions, language)
    for subject in (own for own in subjects if own.language == "en"):
        questions, requests = _short(subject, "fact", "yesno", "howto"), _short(subject, "do")
        for _ in range(min(7, len(questions) // 2)):
            both = chance.sample(questions, 2)
            yield Rewrite("", "", chance.choice(_JOINTS).format(*both), [f"{text}?" for text in both])
        for request, question in zip(requests[:4], chance.sample(questions, len(questions)), strict=False):
            message = chance.choice(_AFTER_A_REQUEST).format(request, question)
            yield Rewrite("", "", message, [request, f"{question}?"])


def _short(subject: Subject, *kinds: str) -> list[str]:
    texts = [own.text.rstrip("?. ") for own in subject.asked if own.kind in kinds]
    return [text for text in texts if 3 < len(text.split()) < 11 and "," not in text]


def canard(sources: Sources) -> Iterator[Rewrite]:
    """Only where the turn before holds all that the rewrite adds, so that the model learns to add nothing else."""
    items = sources.json("qa/canard/data/release/dev.json")
    for before, item in itertools.pairwise(items):
        earlier, reply = before["Rewrite"], " ".join(item["History"][-1].split()[:30])
        is_given = set(stems(item["Rewrite"])) <= set(stems(f"{earlier} {reply} {item['Question']}"))
        if before["QuAC_dialog_id"] == item["QuAC_dialog_id"] and is_given:
            yield Rewrite(earlier, reply, item["Question"], [item["Rewrite"]])


def examples(sources: Sources, subjects: Sequence[Subject], chance: random.Random) -> Iterator[Example]:
    rewrites = [*canard(sources), *(own for _ in range(3) for own in written(subjects, chance))]
    for subject in subjects:  # a change of subject, which is left as it is
        answered = [own for own in subject.asked if own.direct]
        for before, own in zip(answered[:12], chance.sample(subject.asked, 12), strict=False):
            rewrites.append(Rewrite(before.text, before.direct, own.text, [own.text], subject.language))
    for earlier, reply, message, questions, language in rewrites:
        if language == "en":
            yield Example(rewrite_prompt(message, earlier, reply), f" {SEPARATOR} ".join(questions))
