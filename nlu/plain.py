"""A message respelled for the value patterns: lower case, numbers in digits, offsets kept."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from text_to_num import find_numbers

_PIECE = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|\d|\s+|.", re.DOTALL)
_NUMBER_LANGUAGES = {"en", "es", "fr", "de", "it", "nl", "pt"}


@dataclass(slots=True)
class _Piece:
    start: int
    end: int
    spelling: str

    def text(self) -> str:
        return self.spelling

    def not_a_number_part(self) -> bool:
        return self.spelling in ("o", "oh", "second", "seconds")

    def nt_separated(self, previous: "_Piece") -> bool:
        return False


class Plain:
    def __init__(self, original: str, language: str = "en", glossary: Mapping[str, str] | None = None) -> None:
        self.original = original
        pieces = [_Piece(*match.span(), match[0].lower().replace("’", "'")) for match in _PIECE.finditer(original)]
        words = [piece for piece in pieces if not piece.spelling.isspace()]
        numbers = find_numbers(words, language if language in _NUMBER_LANGUAGES else "en", 0)
        merged = {words[n.start].start: _Piece(words[n.start].start, words[n.end - 1].end, n.text) for n in numbers}
        self._pieces: list[_Piece] = []  # for each character of the new text, the piece that it came from
        spellings, covered = [], 0
        for piece in pieces:
            if piece.start >= covered:
                piece = merged.get(piece.start, piece)
                spelling = " " if piece.spelling.isspace() else (glossary or {}).get(piece.spelling, piece.spelling)
                spellings.append(spelling)
                self._pieces += [piece] * len(spelling)
                covered = piece.end
        self.text = "".join(spellings)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a range of the new text lies in the original."""
        return self._pieces[start].start, self._pieces[end - 1].end
