"""Nested lists from formats that give each item only a depth."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Item(NamedTuple):
    html: str
    depth: int
    number: int | None  # None for a bullet


def nested(pieces: Iterable[str | Item]) -> Iterator[str]:
    """HTML in which the items stand in lists. Any other piece ends them."""
    open_tags: list[str] = []
    for piece in [*pieces, ""]:
        depth = min(piece.depth + 1, len(open_tags) + 1) if isinstance(piece, Item) else 0
        tag = "ol" if isinstance(piece, Item) and piece.number is not None else "ul"
        while len(open_tags) > depth or (depth and len(open_tags) == depth and open_tags[-1] != tag):
            yield f"</{open_tags.pop()}>"
        if not isinstance(piece, Item):
            yield piece
            continue
        if len(open_tags) < depth:
            open_tags.append(tag)
            yield f'<{tag} start="{piece.number}">'
        yield f"<li>{piece.html}</li>"
