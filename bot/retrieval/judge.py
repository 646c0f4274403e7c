"""The chance that each candidate answers a question, on one scale for skills, entries and passages.

A small cross-encoder reads every pair. Where that leaves doubt, the generator's network reads the best few.
A calibrator joins their scores with the retriever's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np

from bot.content.material import FaqEntry, Topic, written_examples
from bot.content.passages import Passage
from bot.content.prompts import judge_prompt
from bot.content.skills import Skill
from bot.retrieval.candidates import Candidate, Shortlist, described
from models.calibration import stock_calibrator
from models.network import TextNetwork, Unavailable
from models.pairs import Reading, pair_model, sigmoid
from models.weights import Array

# The chances from which a candidate is shown as the nearest, and offered on a button. The one from which it is
# sure is a setting. All were set on held-out subjects.
NEAREST, WORTH_OFFERING = 0.2, 0.05
SETTLED, HOPELESS = 0.95, 0.04  # the small judge's chances beyond which no second opinion is asked
SECOND_OPINIONS = 3
WELL_TAUGHT = 8  # examples of each topic, from which the retriever is as good as the judge
_QUESTION_CHARACTERS = 400


@dataclass(frozen=True)
class Judged:
    candidate: Candidate
    chance: float
    evidence: tuple[float, ...] = ()  # for each part of a passage, the chance that the answer needs it


def without_reading(shortlist: Shortlist, has_documents: bool) -> list[Judged] | None:
    """The verdict, where the retriever needs no judge."""
    if not shortlist.candidates:
        return []
    best, match = shortlist.candidates[0], shortlist.match
    if isinstance(best.source, Passage):
        return None
    if match.confidence == 1:
        return [Judged(best, 1.0)]
    # Examples alone cannot tell asking about a thing from asking to do it.
    acts = any(isinstance(own.source, Skill) and not own.source.is_plain_reply for own in shortlist.candidates[:2])
    is_well_taught = (
        mean(len(written_examples(own.source)) for own in shortlist.candidates if not isinstance(own.source, Passage))
        >= WELL_TAUGHT
    )
    if has_documents or acts or not is_well_taught:
        return None
    confused = match.in_scope - match.confidence  # the chance that it is one of the others
    others = [Judged(own, min(confused / 2**own.rank, match.confidence)) for own in shortlist.candidates[1:3]]
    return [Judged(best, match.confidence), *others]


def _model_name(is_multilingual: bool) -> str:
    return "judge-multilingual" if is_multilingual else "judge"


def chance_alone(question: str, source: Topic, is_multilingual: bool) -> float:
    """By the small judge, for a source that is on no shortlist."""
    question = question[-_QUESTION_CHARACTERS:]
    return float(
        sigmoid(pair_model(_model_name(is_multilingual)).read(question, described(source, question)).logits[0, 0])
    )


class Judge:
    def __init__(self, is_multilingual: bool, network: TextNetwork | None) -> None:
        self.model_name = _model_name(is_multilingual)
        self._network = network

    def __call__(self, shortlist: Shortlist, second_opinion: bool = True) -> list[Judged]:
        """The likeliest first. The larger network reads only English."""
        leaders, done = shortlist.with_one_passage(), dict[int, Reading]()
        if not isinstance(leaders.candidates[0].source, Passage):
            # A topic that is settled beside the best passage saves reading the others. A passage is not safe to settle so.
            done = dict(zip(map(id, leaders.candidates), self.read(leaders), strict=True))
            is_settled = self._chances(leaders, list(done.values()))[1][0] >= SETTLED
            shortlist = leaders if is_settled else shortlist
        rest = replace(shortlist, candidates=[own for own in shortlist.candidates if id(own) not in done])
        done |= zip(map(id, rest.candidates), self.read(rest), strict=True)
        readings = [done[id(own)] for own in shortlist.candidates]
        rows, chances = self._chances(shortlist, readings)
        if second_opinion and (doubtful := in_doubt(chances)) and (odds := self.reread(shortlist, doubtful)):
            chances[doubtful] = stock_calibrator("second opinion").first_chances(
                reconsidered(rows, chances, doubtful, odds)
            )
        judged = [
            Judged(candidate, float(chance), _evidence(candidate, reading))
            for candidate, chance, reading in zip(shortlist.candidates, chances, readings, strict=True)
        ]
        return sorted(judged, key=lambda own: -own.chance)

    def _chances(self, shortlist: Shortlist, readings: Sequence[Reading]) -> tuple[Array, Array]:
        """The calibrator's features, and its verdicts."""
        rows = features(shortlist, np.array([reading.logits[0, 0] for reading in readings]))
        return rows, stock_calibrator(self.model_name).first_chances(rows)

    def read(self, shortlist: Shortlist) -> list[Reading]:
        return pair_model(self.model_name).read_each(_as_read(shortlist, shortlist.candidates))

    def reread(self, shortlist: Shortlist, places: Sequence[int]) -> list[float]:
        """The larger network's log-odds; none if it is off, loading or overloaded."""
        prompts = [judge_prompt(*pair) for pair in _as_read(shortlist, [shortlist.candidates[at] for at in places])]
        try:
            return self._network.log_odds(prompts) if self._network else []
        except Unavailable:
            return []


def _as_read(shortlist: Shortlist, candidates: Sequence[Candidate]) -> list[tuple[str, str]]:
    """Both networks read the same question and the same texts."""
    question = shortlist.question[-_QUESTION_CHARACTERS:]
    return [(question, described(candidate.source, question, shortlist.own_names)) for candidate in candidates]


def in_doubt(chances: Array) -> list[int]:
    """The candidates that are worth a second opinion."""
    order = np.argsort(-chances)[:SECOND_OPINIONS].tolist()
    if chances[order[0]] >= SETTLED:
        return []
    return [at for at in order if chances[at] >= max(HOPELESS, chances[order[0]] / 5)]


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 0.001), 0.999)
    return math.log(chance / (1 - chance))


def _best_of_the_others(scores: Array, floor: float = -8.0) -> Array:
    first, second = np.sort([floor, floor, *scores])[::-1][:2]
    return np.array([second if score == first else first for score in scores])


def features(shortlist: Shortlist, logits: Array) -> Array:
    """What the calibrator reads of each candidate."""
    match, rivals = shortlist.match, _best_of_the_others(logits)
    best_score = max((own.score for own in shortlist.candidates if isinstance(own.source, Passage)), default=0.0)
    rows = []
    for candidate, logit, rival in zip(shortlist.candidates, logits, rivals, strict=True):
        source = candidate.source
        if isinstance(source, Passage):
            by_kind = [0, 0, 0, 0, 0, 0, candidate.score, candidate.score - best_score]
        else:
            leading = _log_odds(match.confidence) if candidate.rank == 0 else -7
            taught = math.log(min(len(written_examples(source)), 100) or 1)
            by_kind = [isinstance(source, Skill), isinstance(source, FaqEntry), candidate.score, leading]
            by_kind += [_log_odds(match.in_scope), taught, 0, 0]
        rows.append([logit, rival, candidate.closeness, math.log1p(candidate.rank), *by_kind])
    return np.array(rows, np.float32)


def reconsidered(rows: Array, chances: Array, doubtful: Sequence[int], log_odds: Sequence[float]) -> Array:
    """What the second calibrator reads of each candidate in doubt."""
    before = [_log_odds(chances[at]) for at in doubtful]
    return np.column_stack([rows[list(doubtful)], before, log_odds, _best_of_the_others(np.array(log_odds))])


def _evidence(candidate: Candidate, reading: Reading) -> tuple[float, ...]:
    passage = candidate.source
    if not isinstance(passage, Passage):
        return ()
    is_candidate = np.array([text == 1 for text in reading.pieces.sequence_ids])
    ends = np.array([end for _, end in reading.pieces.offsets]) - (len(described(passage, "")) - len(passage.text))
    chances = sigmoid(reading.logits[:, -1])
    within = (is_candidate & (ends > start) & (ends <= end) for start, end in passage.spans())
    return tuple(float(chances[own].mean()) if own.any() else 0.0 for own in within)
