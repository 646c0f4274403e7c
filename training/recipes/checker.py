"""The checker: an entailment model that reads replies against their sources, and gives a second opinion on grave acts."""

import itertools
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bot.content import checks
from bot.content.material import FaqEntry
from bot.content.passages import Passage
from bot.dialogue.acts import COURTESIES
from training.pair_readers import UNKNOWN, Pair
from training.recipes import act_examples, fitting, short_sources, topping_up
from training.recipes.sources import Sources
from training.recipes.subjects import WRITTEN, Asked, Subject, as_dated, as_typed, fields_of, written_subjects

_FIGURE_OR_NAME = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]{2,}")
_LONGEST_SOURCE = 110  # words; a longer one teaches less for its time
_ALARMS = ("crisis", "person")


def _pair(texts: checks.Texts, labels: Mapping[str, float]) -> Pair:
    return Pair(*texts, tuple(float(labels.get(name, UNKNOWN)) for name in checks.CHECKS))


def _parted(reply: str) -> tuple[str, str]:
    """Its yes or no, if it has one, and the statement."""
    verdict, _, rest = reply.partition(", ")
    return (verdict.lower(), rest[:1].upper() + rest[1:]) if verdict in ("Yes", "No") else ("", reply)


def _swapped(reply: str, source: str, chance: random.Random) -> str:
    """One figure or name gives way to another of the source's."""
    for found in chance.sample(own := list(_FIGURE_OR_NAME.finditer(reply)), len(own)):
        others = [o for o in _FIGURE_OR_NAME.findall(source) if o.isdigit() == found[0].isdigit() and o not in reply]
        if others:
            return reply[: found.start()] + str(chance.choice(others)) + reply[found.end() :]
    return ""


def _answered(asked: Asked, source: str, beside_the_point: str, chance: random.Random) -> Iterator[Pair]:
    question, (verdict, statement) = as_typed(as_dated(asked.text, chance), chance), _parted(asked.direct)
    flipped = f"{'No' if verdict == 'yes' else 'Yes'},{asked.direct.partition(',')[2]}" if verdict else ""
    made = [own for own in (_swapped(asked.direct, source, chance), flipped, beside_the_point) if own]
    true = [chance.choice([asked.direct, asked.direct, statement]), asked.reworded]
    false = [*asked.false, *(own for own in made if chance.random() < 0.25)]
    for reply in filter(None, (*true, *false)):
        yield _pair(checks.of_reply(source, question, reply), {"supported": reply in true})
    # A false answer that opens with a verdict may be true without it.
    untrue = [own for own in asked.false if not _parted(own)[0]]
    if asked.reworded and untrue and chance.random() < 0.4:
        yield _pair(checks.of_reply(source, "", _parted(asked.reworded)[1]), {"supported": True})
        yield _pair(checks.of_reply(source, "", untrue[0]), {"supported": False})
    if verdict:
        yield _pair(checks.of_question(source, question), {"yes": verdict == "yes", "no": verdict == "no"})


def _of_subject(subject: Subject, chance: random.Random) -> Iterator[Pair]:
    for other, asked in itertools.pairwise([Asked(""), *subject.asked]):
        source = asked.answer
        if (
            isinstance(source, Passage | FaqEntry)
            and asked.direct
            and len(source.titled_text.split()) < _LONGEST_SOURCE
        ):
            beside_the_point = other.direct if other.answer is not source or not other.evidence else ""
            yield from _answered(asked, source.titled_text, beside_the_point, chance)
        elif subject.name == short_sources.NAME and not asked.labels:
            only = subject.content.faq[0] if subject.content.faq else subject.content.passages[0]
            yield _pair(checks.of_question(only.titled_text, asked.text), {"yes": False, "no": False})


def _replies(is_held_out: bool) -> Iterator[Pair]:
    paths = [path for path in sorted(WRITTEN.glob("checks/*.txt")) if path.stem.endswith("held-out") == is_held_out]
    for label, verdict, source, question, reply in fields_of("\n".join(path.read_text("utf-8") for path in paths)):
        yield _pair(checks.of_reply(source, question, reply), {"supported": label == "good"})
        if verdict != "-":
            yield _pair(checks.of_question(source, question), {"yes": verdict == "yes", "no": verdict == "no"})


def _statements() -> Iterator[Pair]:
    """With no question, as in a summary, a dropped condition must still fail."""
    lines = fields_of("\n".join((WRITTEN / f"checks/{name}.txt").read_text("utf-8") for name in ("conditions", "cuts")))
    false = {(source, reply) for label, _, source, _, reply in lines if label == "bad"}
    for label, _, source, _, reply in lines:
        needs_its_question = label == "good" and (source, reply) in false
        if not _parted(reply)[0] and not needs_its_question:
            yield _pair(checks.of_reply(source, "", reply), {"supported": label == "good"})


def _mismatched(pairs: Sequence[Pair], count: int, chance: random.Random) -> Iterator[Pair]:
    """A source on another subject bears out nothing, and gives no yes or no."""
    sourced = [pair for pair in pairs if pair.labels[0] == 1 or 1 in pair.labels[1:3]]
    for one, other in itertools.pairwise(chance.sample(sourced, count)):
        yield Pair(other.first, one.second, tuple(min(label, 0.0) for label in one.labels))


def _attributions(sources: Sources) -> Iterator[Pair]:
    """Models' replies, and people's labels of whether the passage bears them out."""
    for line in sources.lines("qa/begin-wow/wow/begin_dev_wow.tsv")[1:]:
        *_, knowledge, _, response, label = line.strip().split("\t")
        yield _pair(checks.of_reply(knowledge, "", response), {"supported": label == "Fully attributable"})


def _acts(lines: Sequence[act_examples.Line], chance: random.Random) -> Iterator[Pair]:
    closed_questions = {line.asked for line in lines if "yes" in line.acts}
    for line in lines:
        text, alarms = as_typed(line.text, chance), {name: name in line.acts for name in _ALARMS}
        if line.asked in closed_questions:
            agrees = line.acts - set(COURTESIES) == {"yes"}
            yield _pair(checks.of_message(line.asked, text), {"consent": agrees})
        if any(alarms.values()) or (line.acts & {"ask", "chat", "anger", "goodbye"} and chance.random() < 0.6):
            yield _pair(checks.of_message("", text), alarms)


def examples(sources: Sources, is_held_out: bool, chance: random.Random) -> list[Pair]:
    subjects = [own for own in (*written_subjects(sources), *short_sources.subjects()) if own.language == "en"]
    lines = [own for own in act_examples.written_lines() if own.language == "en" and own.is_held_out == is_held_out]
    pairs = [pair for own in subjects if own.is_held_out == is_held_out for pair in _of_subject(own, chance)]
    if is_held_out:
        return [*pairs, *_replies(True), *_acts(lines, chance)]
    pairs += [*_statements(), *_mismatched(pairs, 1200, chance)]
    lines += chance.sample(list(act_examples.sgd_lines(sources, "train", "CONFIRM")), 500)
    for text, is_claim in act_examples.agents_sentences(sources, chance):
        pairs.append(_pair(checks.of_agent(text), {"claim": is_claim}))
    return [*pairs, *[*_replies(False)] * 2, *_attributions(sources), *_acts(lines * 2, chance)]


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    return fitting.checker(examples(sources, False, chance), examples(sources, True, chance), out)


def top_up(sources: Sources, minutes: float, out: Path) -> str:
    chance = random.Random(1)
    reader = topping_up.adapted_reader(checks.CHECKER, examples(sources, False, chance), minutes, out)
    return fitting.checkers_score(reader, examples(sources, True, chance))
