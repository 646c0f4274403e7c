"""The last step of a turn: generated text is shown only if its source supports it."""

from dataclasses import dataclass

from bot.answers import grounding
from bot.content.prompts import support_prompt
from models.network import TextNetwork, Unavailable
from models.pairs import sigmoid
from nlu.tokens import sentences

SUPPORTED = 0.9


@dataclass(frozen=True)
class Verifier:
    network: TextNetwork | None

    def objection(self, question: str, reply: str, source: str) -> str | None:
        """Why the reply may not be shown. Its words are checked, and then its meaning if the network is running."""
        if len(reply.split()) < 3:
            return "a fragment"
        for sentence in sentences(reply):
            if reason := grounding.objection(sentence.text, source):
                return reason
        try:
            odds = self.network.log_odds([support_prompt(question, reply, source)]) if self.network else []
        except Unavailable:
            odds = []
        return "the source does not bear it out" if odds and sigmoid(odds[0]) < SUPPORTED else None
