"""What the retriever alone makes of a shortlist: a topic that needs no judge, and candidates that are not worth reading."""

import math
from dataclasses import replace

import numpy as np

from bot.content.material import FaqEntry, written_examples
from bot.content.passages import Passage
from bot.content.skills import Skill
from bot.retrieval.candidates import Candidate, Shortlist
from models.calibration import log_odds, stock_calibrator
from models.weights import Array

# Both were set on held-out subjects. Answers from the first on are right as often as the judge's sure ones.
AT_SIGHT, WORTH_READING = 0.93, 0.007
WORTH_READING_MULTILINGUAL = 0.002  # that retriever is weaker
_UNRIVALLED = 0.1  # the chance that the other candidates may share, for one to be answered at sight
_MOST_UNDER_LOAD, _RIVAL = 4, 0.1  # candidates, and their share of the best one's chance


def features(shortlist: Shortlist) -> Array:
    """What the calibrators read of each candidate."""
    return np.array([_row(candidate, shortlist) for candidate in shortlist.candidates], np.float32)


def _row(candidate: Candidate, shortlist: Shortlist) -> list[float]:
    source, match = candidate.source, shortlist.match
    is_passage = isinstance(source, Passage)
    rivals = [
        own for own in shortlist.candidates if own is not candidate and isinstance(own.source, Passage) == is_passage
    ]
    common = [
        candidate.closeness,
        candidate.closeness - max((own.closeness for own in rivals), default=0.0),
        candidate.overlap,
        math.log1p(candidate.rank),
        math.log1p(len(shortlist.question.split())),
    ]
    lead = candidate.score - max((own.score for own in rivals), default=0.0)
    if isinstance(source, Passage):
        return [*common, candidate.score, lead, 0, 0, 0, 0, 0, 0, 0]
    leading = log_odds(match.confidence if candidate.rank == 0 else 0)
    taught = math.log(min(len(written_examples(source)), 100) or 1)
    kind = [isinstance(source, Skill), isinstance(source, FaqEntry)]
    return [*common, 0, 0, *kind, candidate.score, lead, leading, log_odds(match.in_scope), taught]


def chances(shortlist: Shortlist) -> Array:
    return stock_calibrator("retriever").chances_of_yes(features(shortlist))


def recognised(shortlist: Shortlist) -> float | None:
    """The chance of the first topic, if that settles it."""
    if not shortlist.candidates or isinstance(source := shortlist.candidates[0].source, Passage):
        return None
    if shortlist.match.confidence == 1:
        return 1.0
    # Vectors tell neither one day, number or room from another, nor asking about a thing from asking to do it.
    if shortlist.has_details or (isinstance(source, Skill) and not source.is_plain_reply):
        return None
    first, *others = chances(shortlist).tolist()
    return first if first >= AT_SIGHT and sum(others) <= _UNRIVALLED else None


def worth_reading(shortlist: Shortlist, priors: Array, least: float) -> Shortlist:
    """The best of each kind always is, and the likeliest of all."""
    least = min(least, priors.max())
    kept = zip(shortlist.candidates, priors, strict=True)
    return replace(shortlist, candidates=[own for own, prior in kept if prior >= least or not own.rank])


def likeliest(shortlist: Shortlist, priors: Array) -> Shortlist:
    """For an overloaded server. Close rivals stay, or the best would seem surer than it is."""
    least = max(np.sort(priors)[-_MOST_UNDER_LOAD:][0], priors.max() * _RIVAL)
    kept = zip(shortlist.candidates, priors, strict=True)
    return replace(shortlist, candidates=[own for own, prior in kept if prior >= least])
