"""Fits the judge's calibrators on bots that no network was trained on, and shows what each threshold would do."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from tqdm import tqdm

from bot.retrieval import judge, priors
from bot.retrieval.candidates import PASSAGES, Shortlist, retrieve
from models.calibration import Calibrator
from models.weights import Array
from nlu.analysis import Analysis, Locale
from training.recipes import public_subjects
from training.recipes.sources import Sources
from training.recipes.subjects import Asked, Subject, indexed, written_subjects

Cases = list[tuple[Array, int]]  # evidence, and 0 if the candidate answers
Scorer = Callable[[Sequence[tuple[str, str]]], Sequence[float] | Array]
_GROUPS = {"in-": "live intents", "mn-": "manuals", "lf-": "long FAQs"}


@dataclass
class Trial:
    group: str
    shortlist: Shortlist
    asked: Asked

    @property
    def labels(self) -> list[float]:
        return [self.asked.label_of(candidate.source) for candidate in self.shortlist.candidates]


@dataclass
class Hearing:
    trial: Trial
    standing: judge.Standing


def held_out_bots(sources: Sources, chance: random.Random) -> Iterator[tuple[str, Subject]]:
    """Each with the group under which it is reported."""
    strangers = public_subjects.strangers(sources)
    _, clinc = public_subjects.halves(public_subjects.clinc(sources))
    banking = public_subjects.banking(sources)
    shapes = [(8, 3), (15, 1), (20, 15), (30, 5), (40, 1), (60, 10), (77, 10), (77, 60)]
    bots = [
        ("intents", public_subjects.intent_bot(own, *shape, chance, 50)) for own in (clinc, banking) for shape in shapes
    ]
    for subject in (own for own in written_subjects(sources) if own.is_held_out):
        bots.append(("manuals" if "/" in subject.name else _GROUPS.get(subject.name[:3], "businesses"), subject))
    for subject in (own for own in public_subjects.squad(sources) if own.is_held_out):
        answerable = [own for own in subject.asked if own.labels]
        bots.append(("articles", dataclasses.replace(subject, asked=chance.sample(answerable, 35))))
    for group, subject in bots:
        subject.asked += map(Asked, chance.sample(strangers, 12 if group == "intents" else 6))
        yield group, subject


def trials(bots: Sequence[tuple[str, Subject]], passages: int = PASSAGES) -> list[Trial]:
    found = []
    for group, subject in tqdm(bots, "Retrieving"):
        knowledge = indexed(subject)
        for asked in subject.asked:
            question = Analysis(asked.text, datetime.now(UTC), Locale(language=subject.language))
            shortlist = retrieve(question, knowledge, passages=passages)
            if shortlist.candidates and shortlist.match.confidence < 1:
                found.append(Trial(group, shortlist, asked))
    return found


def topic_trials(sources: Sources) -> list[Trial]:
    """No network that matches topics was trained on any subject, so all can be used. A follow-up has no answer as it stands."""
    bots = []
    for subject in (own for own in written_subjects(sources) if not own.is_held_out and own.language == "en"):
        follow_ups = [Asked(text) for earlier, _, text, alone in subject.conversations if earlier and alone != "="]
        if subject.content.faq or subject.content.skills:
            bots.append(("taught", dataclasses.replace(subject, asked=subject.asked + follow_ups)))
    return trials(bots, passages=0)


def prior_cases(found: Sequence[Trial]) -> Cases:
    return [
        (row, int(label < 1))
        for trial in found
        for row, label in zip(priors.features(trial.shortlist), trial.labels, strict=True)
    ]


def read(found: Sequence[Trial], prior: Calibrator, reader: judge.Judge) -> list[Hearing]:
    """With the small judge's scores of the candidates that are worth reading."""
    done = []
    for trial in tqdm(found, "Judging"):
        chances = prior.chances_of_yes(priors.features(trial.shortlist))
        shortlist = priors.worth_reading(trial.shortlist, chances, reader.least_prior)
        standing = judge.Standing.first(shortlist, judge.scores_of(reader.read(shortlist)))
        done.append(Hearing(Trial(trial.group, shortlist, trial.asked), standing))
    return done


def multilingual(bots: Sequence[tuple[str, Subject]], chance: random.Random) -> list[tuple[str, Subject]]:
    """Those in other languages, and a sample of the English ones as a bot that also speaks Spanish."""
    found = []
    for group, subject in bots:
        if subject.language == "en":
            content = subject.content.model_copy(update={"languages": ["en", "es"]})
            subject = dataclasses.replace(subject, content=content, asked=chance.sample(subject.asked, 12))
        if sum(len(skill.examples) for skill in subject.content.skills) < 1000 and group != "articles":
            found.append((f"{group}, {subject.language}", subject))
    return found


def heard_again(hearings: Sequence[Hearing], most: int, score: Scorer) -> list[Hearing]:
    """Those that are in doubt, with a further judge's scores."""
    heard = []
    for hearing in tqdm(hearings, "Further opinions"):
        if doubtful := hearing.standing.in_doubt(most):
            scores = np.array(score(hearing.standing.as_read(doubtful)))
            hearing.standing = hearing.standing.with_opinion(doubtful, scores)
            heard.append(hearing)
    return heard


def cases(hearings: Sequence[Hearing]) -> Cases:
    return [
        (row, int(own.trial.labels[at] < 1))
        for own in hearings
        for row, at in zip(own.standing.rows, own.standing.places, strict=True)
    ]


def report(hearings: Sequence[Hearing]) -> str:
    """For each threshold: answerable messages answered rightly, and all messages answered wrongly."""
    best: dict[str, list[tuple[float, float, bool]]] = defaultdict(list)
    for hearing in hearings:
        trial, chances = hearing.trial, hearing.standing.chances
        best[trial.group].append((chances.max(), trial.labels[chances.argmax()], trial.asked.answer is not None))
    thresholds = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
    lines = [f"{'':24}" + "".join(f"{threshold:>10}" for threshold in thresholds)]
    for group, own in sorted(best.items()):
        chance, label, is_answerable = np.array(own).T
        right = [((chance >= t) & (label == 1)).sum() / is_answerable.sum() for t in thresholds]
        wrong = [((chance >= t) & (label == 0)).mean() for t in thresholds]
        lines.append(
            f"{group:18}{len(own):6}" + "".join(f"{r:6.0%}{w:4.0%}" for r, w in zip(right, wrong, strict=True))
        )
    return "\n".join(lines)
