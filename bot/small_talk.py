"""Tells conversation from a request or a question of fact. Chat in reply to either is a wrong answer."""

import re

from bot.understanding import acts
from models.calibration import stock_calibrator
from models.weights import Array
from nlu.analysis import Analysis
from nlu.tokens import words

FAMILIAR = 0.8  # the cosine with a built-in prompt at which nothing more is asked
HEARTFELT = 0.6  # the size of a sentiment score
_YOU = {"you", "your", "yourself", "u", "ur"}
_PERSONS = _YOU | {"i", "im", "my", "we", "our", "it", "that"}
_ABOUT_THE_BUSINESS = re.compile(
    r"(?i)\b(?:you|u) (?:guys )?(?:(?:do(?! for)|have|got|sell|serve|offer|accept|take|stock|provide|allow|charge|ship|deliver) \w"
    r"|located|based|open|closed?)"
)


def chance(analysis: Analysis, vector: Array, closeness: float) -> float:
    """`closeness` is the cosine with the nearest built-in prompt."""
    text, said = analysis.text, set(words(analysis.text))
    if not said:  # emoji
        return float(bool(text.strip("?!. ")) and analysis.sentiment.label != "neutral")
    if closeness > FAMILIAR:
        return stock_calibrator("small_talk")(vector)[0]
    if not any(map(analysis.is_everyday_word, analysis.tokens[:20])):
        return 0.0
    found = stock_calibrator("small_talk")(vector)[0]
    if acts.is_question(text):  # "do you do pizza?" sounds personal, and "who won?" chatty, but both ask for a fact
        fits = bool(said & _YOU) and (closeness > 0.62 or found > 0.98) and not _ABOUT_THE_BUSINESS.search(text)
    else:  # a bare "blue" or "tyre pressure" is more likely a search
        fits = (closeness > 0.5 and len(said) > 1) or bool(said & _PERSONS) or abs(analysis.sentiment.score) > HEARTFELT
    return found if fits else 0.0
