"""The generator's sentencepiece vocabulary, made lossless for text that is copied."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

PAD, END = 0, 1
_STAND_INS = 100
_PRIVATE_USE = 0xF0000
_NOT_ASCII = re.compile(r"[^\x00-\x7f\s]")


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self.pieces = SentencePieceProcessor(model_file=str(path))
        self.size: int = self.pieces.get_piece_size()
        # T5 copies a letter that it knows far more reliably than one of its unused ids.
        pieces = enumerate(self.pieces.id_to_piece(list(range(self.size))))
        foreign = [(len(piece), index) for index, piece in pieces if piece.isalpha() and not piece.isascii()]
        self.stand_ins = [index for _, index in sorted(foreign)[:_STAND_INS]]

    def first_piece(self, word: str) -> int:
        return int(self.pieces.encode(word)[0])

    def codec(self) -> "Codec":
        return Codec(self)


class Codec:
    """Encodes and decodes the texts of one request.

    Characters outside the vocabulary borrow the id of an accented letter, which the model copies like any other
    token, so that ë, 東京 and emoji come back as they went in.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._pieces = vocabulary.pieces
        self._size, self._stand_ins = vocabulary.size, vocabulary.stand_ins
        self._replaced = {self._pieces.unk_id(), *vocabulary.stand_ins}  # a lent id is no longer its own piece's
        self._borrowed: dict[str, int] = {}
        self._disguises: dict[str, str] = {}

    def encode(self, text: str) -> list[int]:
        text = _NOT_ASCII.sub(self._disguise, text)
        ids: list[int] = self._pieces.encode(text)
        if self._replaced.isdisjoint(ids):
            return ids
        surfaces = self._pieces.encode(text, out_type=str)
        return [self._borrow(s, i) if i in self._replaced else i for i, s in zip(ids, surfaces, strict=True)]

    def decode(self, ids: Sequence[int]) -> str:
        return self.spell(ids).strip()

    def is_rare(self, word: str) -> bool:
        """Whether the word holds a borrowed character."""
        return not self._replaced.isdisjoint(self.encode(word))

    def spell(self, ids: Sequence[int]) -> str:
        """With the space that a first word carries."""
        lent = {index: surface for surface, index in self._borrowed.items()}
        text = "".join(lent.get(i) or self._pieces.id_to_piece(i) for i in ids if END < i < self._size)
        originals = {ord(disguise): char for char, disguise in self._disguises.items()}
        return text.replace("▁", " ").translate(originals)

    def _borrow(self, surface: str, own: int) -> int:
        if surface not in self._borrowed:
            free = (
                index
                for index in (own, *self._stand_ins)
                if index in self._stand_ins and index not in self._borrowed.values()
            )
            if (index := next(free, None)) is None:
                return int(self._pieces.unk_id())
            self._borrowed[surface] = index
        return self._borrowed[surface]

    def _disguise(self, match: re.Match[str]) -> str:
        """Hides from sentencepiece what it would rewrite or drop, such as ², ½ and emoji joiners."""
        char = match[0]
        if unicodedata.is_normalized("NFKC", char) and unicodedata.category(char) != "Cf":
            return char
        return self._disguises.setdefault(char, chr(_PRIVATE_USE + len(self._disguises)))
