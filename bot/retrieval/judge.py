"""The chance that each candidate answers a question, on one scale for skills, entries and passages.

A small cross-encoder reads the pairs that are worth it. Where that leaves doubt, the close judge reads the best few, and
then the generator's network the best of those. After each, a calibrator joins the scores so far with the retriever's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bot.content.material import Topic
from bot.content.passages import Passage
from bot.content.prompts import judge_prompt
from bot.retrieval import priors
from bot.retrieval.candidates import Candidate, Shortlist, described
from bot.workload import Effort
from models.calibration import Calibrator, log_odds, stock_calibrator
from models.network import TextNetwork, Unavailable
from models.pairs import Reading, pair_model, sigmoid
from models.weights import Array
from nlu.tokens import stems

# The chances from which a candidate is shown as the nearest, and offered on a button. The one from which it is
# sure is a setting. All were set on held-out subjects.
NEAREST, WORTH_OFFERING = 0.2, 0.05
SETTLED, HOPELESS = 0.95, 0.02  # the chances beyond which no further opinion is asked
CLOSE_JUDGE = "judge-close"
READ_CLOSELY, RECONSIDERED = 6, 3  # candidates, at most
_OUTCLASSED = 0.1  # of the best one's chance
_QUESTION_CHARACTERS = 400
_NEEDED_COLUMN = -1  # a judge's output for each piece; its first, at the first piece, says whether the text answers


@dataclass(frozen=True)
class Judged:
    candidate: Candidate
    chance: float
    evidence: tuple[float, ...] = ()  # for each part of a passage, the chance that the answer needs it
    is_recognised: bool = False  # by the retriever alone, as one of the author's own questions


def recognise(shortlist: Shortlist) -> list[Judged] | None:
    """The verdict, where the retriever needs no judge."""
    if not shortlist.candidates:
        return []
    chance = priors.recognised(shortlist)
    return [Judged(shortlist.candidates[0], chance, is_recognised=True)] if chance else None


def _model_name(is_multilingual: bool) -> str:
    return "judge-multilingual" if is_multilingual else "judge"


def chance_alone(question: str, source: Topic, is_multilingual: bool) -> float:
    """For a source that is on no shortlist."""
    question = question[-_QUESTION_CHARACTERS:]
    judges = [_model_name(is_multilingual), *([] if is_multilingual else [CLOSE_JUDGE])]
    readings = [pair_model(name).read(question, described(source, question)) for name in judges]
    return float(sigmoid(scores_of(readings).mean()))


@dataclass(frozen=True)
class Standing:
    """A shortlist after some of the judges have been heard."""

    shortlist: Shortlist
    chances: Array  # of every candidate
    places: list[int]  # of those that the last judge read
    rows: Array  # what the calibrator reads of each of those

    @classmethod
    def first(cls, shortlist: Shortlist, scores: Array) -> "Standing":
        rows = np.column_stack([scores, _best_of_the_others(scores), priors.features(shortlist)])
        return cls(shortlist, np.zeros(len(rows)), list(range(len(rows))), rows)

    def calibrated(self, calibrator: Calibrator) -> "Standing":
        chances = self.chances.copy()
        chances[self.places] = calibrator.chances_of_yes(self.rows)
        return replace(self, chances=chances)

    def in_doubt(self, most: int) -> list[int]:
        """The candidates that are worth another opinion."""
        best = self.chances.max()
        if best >= SETTLED:
            return []
        likeliest = sorted(self.places, key=lambda at: -self.chances[at])[:most]
        return [at for at in likeliest if self.chances[at] >= max(HOPELESS, best * _OUTCLASSED)]

    def with_opinion(self, places: list[int], scores: Array) -> "Standing":
        """With another judge's log-odds for some candidates. It is yet to be calibrated."""
        focus = set(stems(self.shortlist.focus()))
        lacking = [len(focus.difference(stems(text))) / max(len(focus), 1) for _, text in self.as_read(places)]
        earlier = self.rows[[self.places.index(at) for at in places]]
        before = [log_odds(self.chances[at]) for at in places]
        is_english = [self.shortlist.language == "en"] * len(places)  # the later judges know little else
        rows = np.column_stack([earlier, before, scores, _best_of_the_others(scores), lacking, is_english])
        return replace(self, places=places, rows=rows)

    def as_read(self, places: Sequence[int]) -> list[tuple[str, str]]:
        return _as_read(self.shortlist, [self.shortlist.candidates[at] for at in places])


class Judge:
    def __init__(self, is_multilingual: bool, network: TextNetwork | None) -> None:
        self.model_name = _model_name(is_multilingual)
        self.calibrators = (self.model_name, f"{self.model_name}, closely", f"{self.model_name}, reconsidered")
        self._network = network
        self.least_prior = priors.WORTH_READING_MULTILINGUAL if is_multilingual else priors.WORTH_READING

    def __call__(self, shortlist: Shortlist, effort: Effort = Effort.FULL) -> list[Judged]:
        """The likeliest first."""
        first, second, third = map(stock_calibrator, self.calibrators)
        if effort == Effort.SHORT_LIST:
            shortlist = priors.likeliest(shortlist, priors.chances(shortlist))
        else:
            shortlist = priors.worth_reading(shortlist, priors.chances(shortlist), self.least_prior)
        readings = self.read(shortlist)
        evidence = [*map(_evidence, shortlist.candidates, readings)]
        standing = Standing.first(shortlist, scores_of(readings)).calibrated(first)
        if effort > Effort.SMALL_JUDGE and (doubtful := standing.in_doubt(READ_CLOSELY)):
            readings = pair_model(CLOSE_JUDGE).read_each(standing.as_read(doubtful))
            standing = standing.with_opinion(doubtful, scores_of(readings)).calibrated(second)
            for at, reading in zip(doubtful, readings, strict=True):
                if shortlist.language == "en":
                    evidence[at] = (evidence[at] + _evidence(shortlist.candidates[at], reading)) / 2
            doubtful = standing.in_doubt(RECONSIDERED) if effort == Effort.FULL else []
            if doubtful and (scores := self.reconsider(standing.as_read(doubtful))):
                standing = standing.with_opinion(doubtful, np.array(scores)).calibrated(third)
        verdicts = zip(shortlist.candidates, standing.chances.tolist(), evidence, strict=True)
        judged = [Judged(candidate, chance, tuple(parts.tolist())) for candidate, chance, parts in verdicts]
        return sorted(judged, key=lambda own: -own.chance)

    def read(self, shortlist: Shortlist) -> list[Reading]:
        return pair_model(self.model_name).read_each(_as_read(shortlist, shortlist.candidates))

    def reconsider(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The generator's log-odds; none if it is off, loading or overloaded."""
        try:
            return self._network.log_odds([judge_prompt(*pair) for pair in pairs]) if self._network else []
        except Unavailable:
            return []


def _as_read(shortlist: Shortlist, candidates: Sequence[Candidate]) -> list[tuple[str, str]]:
    """Every judge reads the same question and the same texts."""
    question = shortlist.question[-_QUESTION_CHARACTERS:]
    return [(question, described(candidate.source, question, shortlist.own_names)) for candidate in candidates]


def scores_of(readings: Sequence[Reading]) -> Array:
    return np.array([reading.logits[0, 0] for reading in readings])


def _best_of_the_others(scores: Array, floor: float = -8.0) -> Array:
    first, second = np.sort([floor, floor, *scores])[::-1][:2]
    return np.array([second if score == first else first for score in scores])


def _evidence(candidate: Candidate, reading: Reading) -> Array:
    passage = candidate.source
    if not isinstance(passage, Passage):
        return np.zeros(0)
    in_second_text = np.array([text == 1 for text in reading.pieces.sequence_ids])
    title_length = len(described(passage, "")) - len(passage.text)
    ends = np.array([end for _, end in reading.pieces.offsets]) - title_length
    chances = sigmoid(reading.logits[:, _NEEDED_COLUMN])
    within = (in_second_text & (ends > start) & (ends <= end) for start, end in passage.spans())
    return np.array([chances[own].mean() if own.any() else 0.0 for own in within])
