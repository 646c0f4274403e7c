"""Generated text is shown only if its sources entail it."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.answers import grounding
from bot.answers.generators import Generator
from bot.content.prompts import ANY_QUESTION, support_prompt
from models.network import TextNetwork, Unavailable
from models.pairs import sigmoid
from nlu.tokens import plain, sentences

# The chances from which a text passes. The network is slower to see faults in what it wrote itself.
SUPPORTED, SUPPORTED_IF_ITS_OWN = 0.7, 0.9
_RULED_OUT = 0.3
_LIST_MARK = re.compile(r"(?m)^\s*(?:[-*+]|\d+[.)])\s+")
_MOST_CHECKS = 16


@dataclass(frozen=True)
class Verifier:
    network: TextNetwork | None
    needed: float = SUPPORTED

    def objection(self, question: str, reply: str, sources: Sequence[str]) -> str | None:
        """Why the reply may not be shown. With no `question`, it need only be true."""
        prose = _LIST_MARK.sub("", reply)
        if len(prose.split()) < 3:
            return "a fragment"
        weekdays = [day for day in calendar.day_name if day.lower() in question.lower()]  # "Friday" is in "Tue to Sat"
        if value := grounding.unknown_value(prose, " ".join([*sources, *weekdays])):
            return f"{value} is not in the source"
        claims = [own.text for line in prose.split("\n") for own in sentences(line)]
        copied = {
            plain(own.text)
            for source in sources
            for line in _LIST_MARK.sub("", source).split("\n")
            for own in sentences(line)
        }
        reworded = [claim for claim in claims if plain(claim) not in copied]
        try:
            # A short answer is read whole, so that a dropped condition counts against it.
            if question and len(claims) <= 2 and any(self._supports(source, question, prose) for source in sources):
                return None
            may_be_read_in_parts = not question or len(claims) > 2 or (len(claims) > 1 and len(sources) > 1)
            if (
                may_be_read_in_parts
                and len(reworded) <= _MOST_CHECKS
                and all(any(self._supports(source, ANY_QUESTION, claim) for source in sources) for claim in reworded)
            ):
                return None
        except Unavailable as error:
            return f"it cannot be checked: {error}" if reworded else None
        return "the source does not bear it out"

    def rules_out(self, question: str, reply: str, sources: Sequence[str]) -> bool:
        try:
            return all(self._chance(support_prompt(question, reply, source)) < _RULED_OUT for source in sources)
        except Unavailable:
            return False

    def _supports(self, source: str, question: str, reply: str) -> bool:
        return self._chance(support_prompt(question, reply, source)) >= self.needed

    def _chance(self, prompt: str) -> float:
        if not self.network:
            raise Unavailable("there is no verifier")
        return float(sigmoid(self.network.log_odds([prompt])[0]))


def verifier_for(generator: Generator | None) -> Verifier:
    if not generator:
        return Verifier(None)
    return Verifier(generator.stock_network, SUPPORTED if generator.writer == "remote" else SUPPORTED_IF_ITS_OWN)
