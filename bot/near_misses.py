"""A second look at the nearest FAQ entry, by its wording.

With few examples, sentence vectors put "do you have a sauna?" nearer to "do you have showers?" than
"somewhere to wash?". A near miss keeps a question's frame and swaps its subject, which the words show.
"""

import math
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel, Prefix

from models.calibration import stock_calibrator
from models.weights import Array
from nlu.intents import Match
from nlu.tokens import stem, stems, words

_WORDS, _ANSWER_LENGTH = 40, 1000  # that are compared
_COST_OF_A_WRONG_ANSWER = 2  # against a missed one; set on the training FAQs


def evidence(match: Match, text: str, questions: Sequence[str], answer: str) -> Array:
    def wording(sentence: str) -> list[str]:
        return [stem(word) for word in words(sentence)[:_WORDS]]

    said = wording(text)
    likeness, written = max((Indel.normalized_similarity(said, own), own) for own in map(wording, questions))
    asked, in_answer = set(stems(text)), set(stems(answer[:_ANSWER_LENGTH]))
    in_questions = [set(stems(question)) for question in questions]
    new = asked.difference(*in_questions)
    foreign = len(new - in_answer) / max(1, len(asked))
    dropped = min(len(own - asked) / max(1, len(own)) for own in in_questions)
    chances = np.clip((match.confidence, match.in_scope), 0.001, 0.999)
    best, second, *_ = [*match.scores, 0.0]
    return np.array(
        (
            *np.log(chances / (1 - chances)),
            match.closeness,
            best,
            best - second,
            likeness,
            Prefix.similarity(said[:4], written),
            foreign,
            dropped,
            foreign > 0,
            dropped > 0,
            likeness * bool(foreign and dropped),
            bool(new & in_answer),
            math.log1p(len(said)),
            math.log1p(len(written)),
            math.log(len(questions)),
        )
    )


def reweighed(match: Match, text: str, questions: Sequence[str], answer: str) -> Match:
    """What only the vectors took for an entry stays in scope, with less confidence, so the bot asks back."""
    inside, outside = stock_calibrator("entries")(evidence(match, text, questions, answer))
    answered = inside / (inside + outside * _COST_OF_A_WRONG_ANSWER)
    return match._replace(
        confidence=match.confidence / match.in_scope * answered, in_scope=max(answered, match.in_scope)
    )
