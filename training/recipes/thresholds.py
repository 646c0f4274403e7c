"""Fits the judge's calibrators on bots that no network was trained on, and shows what each threshold would do."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from tqdm import tqdm

from bot.retrieval import judge
from bot.retrieval.candidates import Shortlist, retrieve
from models.calibration import Calibrator
from models.network import TextNetwork
from models.weights import Array
from nlu.analysis import Analysis, Locale
from training.recipes import public_subjects
from training.recipes.sources import Sources
from training.recipes.subjects import Asked, Subject, indexed, written_subjects

Cases = list[tuple[Array, int]]  # evidence, and 0 if the candidate answers


@dataclass
class Trial:
    group: str
    shortlist: Shortlist
    rows: Array
    labels: list[float]
    is_answerable: bool
    doubtful: list[int] = dataclasses.field(default_factory=list)
    log_odds: list[float] = dataclasses.field(default_factory=list)

    @property
    def weight(self) -> int:
        """Sets of intents hold few messages that are out of scope, where a bot in use gets many."""
        return 3 if self.group.startswith("intents") and not self.is_answerable else 1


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
        bots.append(("help centre" if "/" in subject.name else "businesses", subject))
    for subject in (own for own in public_subjects.squad(sources) if own.is_held_out):
        answerable = [own for own in subject.asked if own.labels]
        bots.append(("articles", dataclasses.replace(subject, asked=chance.sample(answerable, 35))))
    for group, subject in bots:
        subject.asked += map(Asked, chance.sample(strangers, 12 if group == "intents" else 6))
        yield group, subject


def trials(bots: Sequence[tuple[str, Subject]], reader: judge.Judge) -> list[Trial]:
    found = []
    for group, subject in tqdm(bots, "Judging"):
        knowledge = indexed(subject)
        for asked in subject.asked:
            shortlist = retrieve(Analysis(asked.text, datetime.now(UTC), Locale(language=subject.language)), knowledge)
            if shortlist.candidates and shortlist.match.confidence < 1:
                logits = np.array([reading.logits[0, 0] for reading in reader.read(shortlist)])
                labels = [asked.label_of(candidate.source) for candidate in shortlist.candidates]
                found.append(
                    Trial(group, shortlist, judge.features(shortlist, logits), labels, asked.answer is not None)
                )
    return found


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


def first_cases(found: Sequence[Trial]) -> Cases:
    repeated = (trial for trial in found for _ in range(trial.weight))
    return [(row, int(label < 1)) for trial in repeated for row, label in zip(trial.rows, trial.labels, strict=True)]


def second_cases(found: Sequence[Trial], first: Calibrator, network: TextNetwork) -> Cases:
    reader, cases = judge.Judge(False, network), []
    for trial in tqdm(found, "Second opinions"):
        chances = first.first_chances(trial.rows)
        trial.doubtful = judge.in_doubt(chances)
        if trial.doubtful:
            trial.log_odds = reader.reread(trial.shortlist, trial.doubtful)
            rows = judge.reconsidered(trial.rows, chances, trial.doubtful, trial.log_odds)
            cases += [
                (row, int(trial.labels[at] < 1)) for row, at in zip(rows, trial.doubtful, strict=True)
            ] * trial.weight
    return cases


def report(found: Sequence[Trial], first: Calibrator, second: Calibrator | None = None) -> str:
    """For each threshold: answerable messages answered rightly, and all messages answered wrongly."""
    best: dict[str, list[tuple[float, float, bool]]] = defaultdict(list)
    for trial in found:
        chances = first.first_chances(trial.rows)
        if second and trial.doubtful:
            chances[trial.doubtful] = second.first_chances(
                judge.reconsidered(trial.rows, chances, trial.doubtful, trial.log_odds)
            )
        best[trial.group].append((chances.max(), trial.labels[chances.argmax()], trial.is_answerable))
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
