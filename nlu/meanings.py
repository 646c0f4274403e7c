"""What a parse of the value grammars means. Each symbol's meaning is made from those of its parts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from nlu.trees import Tree
from nlu.value_tokens import Token


class NoMeaning(ValueError):
    """The words fit a rule, but are not that kind of value."""


@dataclass(frozen=True)
class Setting:
    now: datetime
    is_month_first: bool
    has_decimal_comma: bool
    period: str = ""  # a time of day that the message names elsewhere


@dataclass
class Parts:
    """Of one node: its Capitalised children's meanings by symbol, and its own tokens."""

    setting: Setting
    named: dict[str, list[Any]] = field(default_factory=dict)
    tokens: list[Token] = field(default_factory=list)

    def __getitem__(self, symbol: str) -> Any:
        return self.named[symbol][0]

    def get(self, symbol: str, default: Any = None) -> Any:
        return self.named.get(symbol, [default])[0]

    @property
    def numbers(self) -> list[Token]:
        return [token for token in self.tokens if token.digits]

    @property
    def words(self) -> list[str]:
        return [token.symbol for token in self.tokens]

    @property
    def only(self) -> Any:
        return next(iter(self.named.values()))[0]


Meaning = Callable[[Parts], Any]
MEANINGS: dict[str, Meaning] = {}


def means(*symbols: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update(dict.fromkeys(symbols, meaning))
        return meaning

    return register


def require(condition: object) -> None:
    if not condition:
        raise NoMeaning


def meaning_of(tree: Tree, tokens: Iterator[Token], setting: Setting) -> Any:
    """A symbol with no meaning of its own has that of its one part."""
    parts = Parts(setting)
    _gather(tree, tokens, parts)
    if constant := tree.label.partition("_")[2]:
        number = re.fullmatch(r"(minus)?(\d+)(?:p(\d+))?", constant)
        if not number:
            return constant
        size = float(f"{number[2]}.{number[3]}") if number[3] else int(number[2])
        return -size if number[1] else size
    if tree.label in MEANINGS:
        return MEANINGS[tree.label](parts)
    return parts.only if parts.named else True


def _gather(tree: Tree, tokens: Iterator[Token], parts: Parts) -> None:
    for child in tree.children:
        if isinstance(child, str):
            parts.tokens.append(next(tokens))
        elif child.label[0].islower():
            _gather(child, tokens, parts)
        else:
            parts.named.setdefault(child.label.partition("_")[0], []).append(meaning_of(child, tokens, parts.setting))
