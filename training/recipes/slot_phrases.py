"""Forms and messages put together from phrases, as marked lines like the written ones."""

import random
import tomllib
from collections.abc import Iterator, Mapping, Sequence

from bot.content.skills import CONFIRM, Slot
from training.recipes.subjects import WRITTEN

_PHRASES = tomllib.loads((WRITTEN / "slots/phrases.toml").read_text("utf-8"))


class Form:
    def __init__(
        self, choice_slots: Sequence[tuple[str, Slot]], names: Mapping[str, Sequence[str]], chance: random.Random
    ) -> None:
        """`names` has some for the types `person` and `place`."""
        self._chance, self._kind, self._values = chance, chance.choice(_PHRASES["forms"]), _PHRASES["values"] | names
        self.slots: dict[str, Slot] = {}
        self._names: dict[str, str] = {}  # of each role
        for role in self._kind["slots"]:
            own = _PHRASES["slots"][role]
            if role == "choice":
                name, slot = chance.choice(choice_slots)
            else:
                name, slot = chance.choice(own["names"]), Slot(type=own["type"], ask=chance.choice(own["asks"]))
            if name not in self.slots:
                self.slots[name], self._names[role] = slot, name

    def _value(self, role: str, sign: str = "") -> str:
        slot = self.slots[self._names[role]]
        return f"[{self._chance.choice(list(slot.choices) or self._values[slot.type])}]({sign}{self._names[role]})"

    def _phrase(self, role: str, sign: str = "") -> str:
        own = _PHRASES["slots"][role]
        if "none" in own and not sign and self._chance.random() < 0.2:
            return str(self._chance.choice(own["none"])).replace("]", f"](!{self._names[role]})")
        return str(self._chance.choice(own["phrases"])).format(self._value(role, sign))

    def _several(self, roles: list[str]) -> str:
        parts = []
        for pair, phrases in _PHRASES["together"].items():
            if set(pair.split()) <= set(roles) and self._chance.random() < 0.55:
                parts.append(self._chance.choice(phrases).format(*map(self._value, pair.split())))
                roles = [role for role in roles if role not in pair.split()]
        parts += map(self._phrase, roles)
        self._chance.shuffle(parts)
        return "".join(
            self._chance.choice([" ", " ", " ", ", ", " and "]) * (at > 0) + part for at, part in enumerate(parts)
        )

    def lines(self) -> Iterator[tuple[str, str]]:
        """The moment and the marked message."""
        chance, roles = self._chance, list(self._names)

        def some(first: Sequence[str] = ()) -> list[str]:
            return list(dict.fromkeys([*first, *chance.sample(roles, chance.randint(1, 3))]))

        opening, given = (
            f"{chance.choice(_PHRASES['openings'])} {chance.choice(self._kind['things'])}",
            self._several(some(roles[:2] if chance.random() < 0.6 else ())),
        )
        yield "start", chance.choice([f"{opening} {given}", f"{opening} {given}", f"{given}, {opening}", given])
        role = chance.choice(roles)
        if told := _PHRASES["told"].get(self.slots[self._names[role]].type):
            parts = (_PHRASES["told_openings"], told, _PHRASES["told_endings"])
            yield self._names[role], "".join(map(chance.choice, parts)).format(self._value(role))
        name, at = self._names[role], roles.index(role)
        later = chance.choice([CONFIRM, *(self._names[own] for own in roles[at + 1 : at + 2] * 3 + roles[at + 2 :])])
        since = (
            roles[: roles.index(next(own for own in roles if self._names[own] == later))] if later != CONFIRM else roles
        )
        twins = [own for own in since if self.slots[self._names[own]].type == self.slots[name].type]
        is_ambiguous = (len(twins) > 1 and since[-1] != role) or (len(twins) > 1 and later == CONFIRM)
        said = self._phrase if is_ambiguous or chance.random() < 0.4 else self._value
        yield chance.choice(
            [
                (name, chance.choice(_PHRASES["answers"]).format(chance.choice([self._value, self._phrase])(role))),
                (name, self._several(some([role]))),
                (name, self._several(some())),
                (name, chance.choice(_PHRASES["refusals"]).format(self._value(role, "!"))),
                *[(later, chance.choice(_PHRASES["corrections"]).format(said(role)))] * 2,
                ("start", opening),
                (later, chance.choice(_PHRASES["swaps"]).format(new=said(role), old=self._value(role, "!"))),
            ]
        )
