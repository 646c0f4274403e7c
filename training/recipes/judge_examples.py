"""Pairs of a message and a candidate from our own retriever, with whether the candidate answers it."""

import random
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tqdm import tqdm

from bot.content.material import Topic
from bot.content.passages import Passage
from bot.retrieval.candidates import described, retrieve
from bot.retrieval.passage_index import gist_of
from nlu.analysis import Analysis, Locale
from training.pair_readers import UNKNOWN, Pair, Search
from training.recipes import public_subjects, short_sources
from training.recipes.sources import Sources
from training.recipes.subjects import Asked, Subject, as_dated, as_typed, indexed, written_subjects

_UNLABELLED_NEIGHBOUR = 0.1  # a help page often says a thing twice, and only one place was labelled


class Shortlisted(NamedTuple):
    subject: Subject
    asked: Asked
    sources: list[Topic | Passage]  # the nearest first
    is_labelled: bool = True


def shortlists(sources: Sources, chance: random.Random) -> list[Shortlisted]:
    """Each business is also asked some of the others' messages, which only a teacher can label."""
    written, strangers = written_subjects(sources), public_subjects.strangers(sources)
    borrowed = [own.text for s in written if s.language == "en" and not s.is_held_out for own in s.asked]
    found = []
    for subject in tqdm([*written, *public_subjects.public_subjects(sources, chance)], "Retrieving"):
        knowledge, is_written = indexed(subject), any(subject is own for own in written)
        # Most of SQuAD's unanswerable questions are riddles that no customer would ask.
        asked = [a for a in subject.asked if a.labels or not subject.name.startswith("squad") or chance.random() < 0.35]
        asked += [Asked(text) for text in chance.sample(strangers, 5 if is_written else 1)]
        takes_others = is_written and subject.language == "en" and not subject.is_held_out
        unlabelled = [Asked(text) for text in chance.sample(borrowed, 100 if takes_others else 0)]
        for place, own in enumerate([*asked, *unlabelled]):
            question = Analysis(own.text, datetime.now(UTC), Locale(language=subject.language))
            candidates = sorted(retrieve(question, knowledge).candidates, key=lambda candidate: candidate.rank)
            found.append(Shortlisted(subject, own, [candidate.source for candidate in candidates], place < len(asked)))
    for subject in short_sources.subjects():
        found += [Shortlisted(subject, own, [*subject.content.faq, *subject.content.passages]) for own in subject.asked]
    return found


def _pair(item: Shortlisted, source: Topic | Passage, chance: random.Random) -> Pair:
    asked, answer = item.asked, item.asked.answer
    text, label = sys.intern(described(source, asked.text)), asked.label_of(source)
    evidence: tuple[tuple[int, int], ...] = ()
    if isinstance(source, Passage) and source is answer:
        steps = {source.parts[at].block for at in asked.evidence if source.parts[at].kind == "step"}
        offset, wants_steps = len(text) - len(source.text), asked.kind in ("howto", "symptom")
        evidence = tuple(
            (offset + start, offset + end)
            for at, (start, end) in enumerate(source.spans())
            if at in asked.evidence or (wants_steps and source.parts[at].block in steps)
        )
    elif isinstance(source, Passage) and isinstance(answer, Passage) and source.file == answer.file:
        label = max(label, _UNLABELLED_NEIGHBOUR if len(item.subject.content.passages) > 300 else 0)
    marks = (evidence,) if evidence else ()
    return Pair(
        sys.intern(as_typed(as_dated(asked.text, chance), chance)),
        text,
        (label if item.is_labelled else UNKNOWN,),
        marks,
    )


def pairs(items: Sequence[Shortlisted], hardest: int, others: int, chance: random.Random) -> Iterator[Pair]:
    """Each message's answers, with its `hardest` wrong candidates and some `others`."""
    for item in items:
        right = list({id(source): source for source, label in item.asked.labels if label == 1}.values())[:3]
        wrong = [source for source in item.sources if not any(source is own for own in right)]
        rest = wrong[hardest:]
        for source in (*right, *wrong[:hardest], *chance.sample(rest, min(others, len(rest)))):
            yield _pair(item, source, chance)


def is_written(item: Shortlisted) -> bool:
    return not item.subject.name.startswith(("squad", "wikipedia", "faq", "intents"))


def _training(items: Sequence[Shortlisted]) -> tuple[list[Shortlisted], list[Shortlisted], list[Shortlisted]]:
    """Model-written, public, and unlabelled."""
    kept = [item for item in items if not item.subject.is_held_out]
    labelled = [item for item in kept if item.is_labelled]
    unlabelled = [item for item in kept if not item.is_labelled]
    return [*filter(is_written, labelled)], [item for item in labelled if not is_written(item)], unlabelled


def for_the_teacher(items: Sequence[Shortlisted], chance: random.Random) -> list[Pair]:
    written, public, _ = _training(items)
    english = [item for item in written if item.subject.language == "en"]
    passes = (pairs(english, 3, 1, chance), pairs(english, 2, 1, chance), pairs(english, 1, 1, chance))
    return [*(pair for own in passes for pair in own), *pairs(public, 2, 0, chance)]


def for_the_student(items: Sequence[Shortlisted], chance: random.Random) -> tuple[list[Pair], list[Pair]]:
    """Those in English, and those in other languages."""
    written, public, unlabelled = _training(items)
    english = [item for item in written if item.subject.language == "en"]
    others = [item for item in written if item.subject.language != "en"]
    return (
        [
            *pairs(english, 10, 2, chance),
            *pairs(english, 2, 0, chance),
            *pairs(public, 4, 1, chance),
            *pairs(unlabelled, 3, 0, chance),
        ],
        [pair for _ in range(3) for pair in pairs(others, 5, 2, chance)],
    )


def for_the_close_reader(items: Sequence[Shortlisted], chance: random.Random) -> list[Pair]:
    written, public, _ = _training(items)
    english = [item for item in written if item.subject.language == "en"]
    return [*pairs(english, 3, 1, chance), *pairs(english[::2], 0, 0, chance), *pairs(public[::2], 2, 0, chance)]


def held_out(items: Sequence[Shortlisted]) -> list[Pair]:
    own = [item for item in items if item.subject.is_held_out and is_written(item)]
    return list(pairs(own, 4, 0, random.Random(0)))


def searches(items: Sequence[Shortlisted]) -> Iterator[Search]:
    written, public, _ = _training(items)
    for item in (*written, *public[::3]):
        if isinstance(answer := item.asked.answer, Passage) and item.subject.language == "en":
            near = [own for own in item.sources if isinstance(own, Passage) and not item.asked.label_of(own)]
            texts = tuple(sys.intern(own.titled_text) for own in (answer, *near[1:9]))
            yield Search(item.asked.text, texts)
            if near and len(item.asked.text) % 2:  # a large bot's passages are encoded by their gists
                yield Search(item.asked.text, tuple(sys.intern(gist_of(text)) for text in texts))
