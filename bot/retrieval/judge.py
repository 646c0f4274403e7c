"""The chance that each candidate answers a question, on one scale for skills, entries and passages.

A small cross-encoder reads the pairs that are worth it. Where that leaves doubt, the generator's network reads the
best few. A calibrator joins their scores with the retriever's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bot.content.material import Topic
from bot.content.passages import Passage
from bot.content.prompts import judge_prompt
from bot.retrieval import priors
from bot.retrieval.candidates import Candidate, Shortlist, described
from models.calibration import log_odds, stock_calibrator
from models.network import TextNetwork, Unavailable
from models.pairs import Reading, pair_model, sigmoid
from models.weights import Array
from nlu.tokens import stems

# The chances from which a candidate is shown as the nearest, and offered on a button. The one from which it is
# sure is a setting. All were set on held-out subjects.
NEAREST, WORTH_OFFERING = 0.2, 0.05
SETTLED, HOPELESS = 0.95, 0.02  # the small judge's chances beyond which no second opinion is asked
SECOND_OPINIONS = 5
_OUTCLASSED = 0.1  # of the best one's chance
_QUESTION_CHARACTERS = 400
_IS_NEEDED = -1  # the small judge's output for each piece; its first, at the first piece, says whether the text answers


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
    """By the small judge, for a source that is on no shortlist."""
    question = question[-_QUESTION_CHARACTERS:]
    return float(
        sigmoid(pair_model(_model_name(is_multilingual)).read(question, described(source, question)).logits[0, 0])
    )


class Judge:
    def __init__(self, is_multilingual: bool, network: TextNetwork | None) -> None:
        self.model_name = _model_name(is_multilingual)
        self._network = network
        self.least_prior = priors.WORTH_READING_MULTILINGUAL if is_multilingual else priors.WORTH_READING

    def __call__(self, shortlist: Shortlist, second_opinion: bool = True) -> list[Judged]:
        """The likeliest first."""
        shortlist = priors.worth_reading(shortlist, priors.chances(shortlist), self.least_prior)
        readings = self.read(shortlist)
        rows = features(shortlist, np.array([reading.logits[0, 0] for reading in readings]))
        chances = stock_calibrator(self.model_name).chances_of_yes(rows)
        if second_opinion and (doubtful := in_doubt(chances)) and (odds := self.reread(shortlist, doubtful)):
            rows = reconsidered(shortlist, rows, chances, doubtful, odds)
            chances[doubtful] = stock_calibrator(f"{self.model_name}, reconsidered").chances_of_yes(rows)
        judged = [
            Judged(candidate, float(chance), _evidence(candidate, reading))
            for candidate, chance, reading in zip(shortlist.candidates, chances, readings, strict=True)
        ]
        return sorted(judged, key=lambda own: -own.chance)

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
    return [at for at in order if chances[at] >= max(HOPELESS, chances[order[0]] * _OUTCLASSED)]


def _best_of_the_others(scores: Array, floor: float = -8.0) -> Array:
    first, second = np.sort([floor, floor, *scores])[::-1][:2]
    return np.array([second if score == first else first for score in scores])


def features(shortlist: Shortlist, logits: Array) -> Array:
    """What the calibrator reads of each candidate."""
    return np.column_stack([logits, _best_of_the_others(logits), priors.features(shortlist)])


def reconsidered(
    shortlist: Shortlist, rows: Array, chances: Array, doubtful: Sequence[int], second: Sequence[float]
) -> Array:
    """What the second calibrator reads of each candidate in doubt. `second` is the larger network's log-odds."""
    before, focus = [log_odds(chances[at]) for at in doubtful], shortlist.focus()
    texts = [text for _, text in _as_read(shortlist, [shortlist.candidates[at] for at in doubtful])]
    lacking = [len(focus.difference(stems(text))) / max(len(focus), 1) for text in texts]
    return np.column_stack([rows[list(doubtful)], before, second, _best_of_the_others(np.array(second)), lacking])


def _evidence(candidate: Candidate, reading: Reading) -> tuple[float, ...]:
    passage = candidate.source
    if not isinstance(passage, Passage):
        return ()
    is_candidate = np.array([text == 1 for text in reading.pieces.sequence_ids])
    title_length = len(described(passage, "")) - len(passage.text)
    ends = np.array([end for _, end in reading.pieces.offsets]) - title_length
    chances = sigmoid(reading.logits[:, _IS_NEEDED])
    within = (is_candidate & (ends > start) & (ends <= end) for start, end in passage.spans())
    return tuple(float(chances[own].mean()) if own.any() else 0.0 for own in within)
