"""Nested lists from formats that give each item only a depth."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Item(NamedTuple):
    html: str
    depth: int
    number: int | None  # None for a bullet


def nested(pieces: Iterable[str | Item]) -> Iterator[str]:
    """HTML in which the items stand in lists. Any other piece ends them."""
    open_lists: list[tuple[int, str]] = []  # the depth and tag of each
    for piece in [*pieces, ""]:
        depth = piece.depth if isinstance(piece, Item) else -1
        tag = "ol" if isinstance(piece, Item) and piece.number is not None else "ul"
        while open_lists and open_lists[-1][0] >= depth and open_lists[-1] != (depth, tag):
            yield f"</{open_lists.pop()[1]}>"
        if not isinstance(piece, Item):
            yield piece
            continue
        if (depth, tag) not in open_lists:
            open_lists.append((depth, tag))
            yield f'<{tag} start="{piece.number}">'
        yield f"<li>{piece.html}</li>"
