"""Generated text is shown only if its sources entail it."""

import calendar
import re
from collections.abc import Sequence

from bot.answers import grounding
from bot.content import checks
from models.calibration import log_odds
from models.pairs import sigmoid
from nlu.tokens import plain, sentences, stems

SUPPORTED = 0.8  # the chance from which a text passes, or a yes or no
_LIST_MARK = re.compile(r"(?m)^\s*(?:[-*+]|\d+[.)])\s+")
_MOST_CHECKS = 16
_UNSUPPORTED = "the source does not bear it out"


def objection(question: str, reply: str, sources: Sequence[str], log_chance: float = 0.0) -> str | None:
    """Why the reply may not be shown. With no `question`, it need only be true.

    `log_chance` is the writer's own, of its words. The more it hesitated, the surer the checker must be.
    """
    prose = _LIST_MARK.sub("", reply)
    if len(prose.split()) < 3:
        return "a fragment"
    weekdays = [day for day in calendar.day_name if day.lower() in question.lower()]  # "Friday" is in "Tue to Sat"
    if value := grounding.unknown_value(prose, " ".join([*sources, *weekdays])):
        return f"{value} is not in the source"
    claims = _sentences(prose)
    if question and len(claims) <= 2:  # a short answer is read whole, so that a dropped condition counts against it
        return None if _is_supported(question, prose, sources, log_chance) else _UNSUPPORTED
    copied = {plain(own) for source in sources for own in _sentences(_LIST_MARK.sub("", source))}
    reworded = [claim for claim in claims if plain(claim) not in copied]
    is_borne_out = len(reworded) <= _MOST_CHECKS and all(_is_supported("", claim, sources) for claim in reworded)
    return None if is_borne_out else _UNSUPPORTED


def verdict_of(question: str, sources: Sequence[str]) -> str | None:
    """ "Yes" or "No", by the first source that leans either way. The checker is not shown the reply, which could lead it."""
    for source in sources:
        for found in checks.check_throughout(checks.of_question(source, question)):
            verdict = max(("yes", "no"), key=found.__getitem__)
            if found[verdict] > 0:
                return verdict.capitalize() if sigmoid(found[verdict]) >= SUPPORTED else None
    return None


def _is_supported(question: str, reply: str, sources: Sequence[str], log_chance: float = 0.0) -> bool:
    least_log_odds, said = max(log_odds(SUPPORTED), -log_chance), set(stems(reply))
    related = (source for source in sources if not said.isdisjoint(stems(source)))
    found = (own for source in related for own in checks.check_throughout(checks.of_reply(source, question, reply)))
    return any(own["supported"] >= least_log_odds for own in found)


def _sentences(text: str) -> list[str]:
    return [own.text for line in text.split("\n") for own in sentences(line)]
