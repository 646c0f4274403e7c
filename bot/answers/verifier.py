"""The last step of a turn: generated text is shown only if its source supports it."""

from dataclasses import dataclass

from bot.answers import grounding
from bot.content.prompts import support_prompt
from models.network import TextNetwork, Unavailable
from models.pairs import sigmoid

SUPPORTED = 0.9  # set on held-out subjects


@dataclass(frozen=True)
class Verifier:
    network: TextNetwork | None

    def objection(self, question: str, reply: str, source: str) -> str | None:
        """Why the reply may not be shown. Without the network, only the source's own words pass. It blocks."""
        if reason := grounding.invention(reply, source, question):
            return reason
        if self.network:
            try:
                chance = sigmoid(self.network.log_odds([support_prompt(question, reply, source)])[0])
            except Unavailable:
                return grounding.objection_to_any(reply, source)
            return None if chance >= SUPPORTED else "the source does not bear it out"
        return grounding.objection_to_any(reply, source)
