"""What a message can do in a conversation. The acts are defined in training/recipes/written/README.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Act = Literal[
    "yes", "no", "wait", "correct", "value", "skip", "why", "ask", "request", "cancel", "restart", "back", "repeat",
    "more", "unhelpful", "person", "forget", "recall", "crisis", "summary", "meaning", "greet", "thanks", "goodbye",
    "identity", "help", "chat", "abuse", "anger", "other",
]  # fmt: skip
Kind = Literal["fact", "yesno", "howto", "symptom", "broad"]  # of the answer that a question wants

COURTESIES: tuple[Act, ...] = ("goodbye", "thanks", "greet")
REPAIRS: tuple[Act, ...] = ("cancel", "restart", "back", "skip", "why", "repeat", "wait")
_LIKELY = 0.5
PLAIN = 0.9  # the chance from which an act may do what is hard to undo
_DECISIVE = 0.75  # the lead of a yes over a no, or of a no over a yes, from which it is an answer
_COSTLY_TO_MISS = {"crisis": 0.35, "person": 0.2, "dependent": 0.15}  # a lower chance is enough for these


@dataclass(frozen=True)
class Acts:
    """The chance of each act, of each kind, and that the message is `dependent` on others or holds several."""

    chances: Mapping[str, float]
    is_literal: bool = False  # the whole message is a button's text or a listed phrase

    def __getitem__(self, name: str) -> float:
        return self.chances.get(name, 0.0)

    def __contains__(self, name: str) -> bool:
        return self[name] >= _COSTLY_TO_MISS.get(name, _LIKELY)

    def best_of(self, acts: Sequence[Act]) -> Act | None:
        best = max(acts, key=self.__getitem__)
        return best if best in self else None

    def is_exactly(self, *acts: Act) -> bool:
        return self.is_literal and any(act in self for act in acts)

    @property
    def seeking(self) -> float:
        """The chance that it wants an answer, or something done."""
        return min(self["ask"] + self["request"], 1.0)

    @property
    def giving(self) -> float:
        """The chance that it gives or changes a value."""
        return min(self["value"] + self["correct"], 1.0)

    @property
    def is_seeking(self) -> bool:
        return self.seeking >= _LIKELY

    @property
    def is_giving(self) -> bool:
        return self.giving >= _LIKELY

    @property
    def gives_and_asks(self) -> bool:
        """As "8ish. Is the terrace heated?" does."""
        return min(self.giving, self["ask"]) >= PLAIN

    @property
    def is_follow_up(self) -> bool:
        """It has a question of its own that leans on the turn before, as "and on Sundays?" has and "and then?" has not."""
        rejects_only = 0.0 if self.is_seeking else self["unhelpful"]
        return "dependent" in self and self["dependent"] >= max(self["more"], self["summary"], rejects_only)

    @property
    def kind(self) -> Kind:
        kinds: tuple[Kind, ...] = get_args(Kind)
        return max(kinds, key=self.__getitem__)

    @property
    def answer(self) -> bool | None:
        """Yes or no, if it is clearly one of them."""
        if "wait" in self or abs(self["yes"] - self["no"]) < _DECISIVE:
            return None
        if self["yes"] < self["no"]:
            return False
        return None if self.best_of(("ask", "correct", "cancel")) else True

    @property
    def _reservation(self) -> float:
        """The chance of the likeliest act beside a yes and courtesies."""
        return max(self[act] for act in get_args(Act) if act != "yes" and act not in COURTESIES)

    @property
    def unreserved_yes(self) -> float:
        return self["yes"] * (1 - self._reservation)

    @property
    def is_plain_yes(self) -> bool:
        return self["yes"] >= PLAIN and self._reservation < 2 * (1 - PLAIN)
