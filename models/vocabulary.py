"""The generator's sentencepiece vocabulary, made lossless for text that is copied."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

PAD, END = 0, 1
SPARE_IDS = 100  # T5 has this many unused ids after its pieces
_PRIVATE_USE = 0xF0000
_NOT_ASCII = re.compile(r"[^\x00-\x7f\s]")


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self.pieces = SentencePieceProcessor(model_file=str(path))
        self.size: int = self.pieces.get_piece_size()

    def codec(self) -> "Codec":
        return Codec(self)


class Codec:
    """Encodes and decodes the texts of one request.

    Characters outside the vocabulary borrow a spare id, which the model copies like any other
    token, so that ë, 東京 and emoji come back as they went in.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._pieces = vocabulary.pieces
        self._size = vocabulary.size
        self._borrowed: dict[str, int] = {}
        self._disguises: dict[str, str] = {}

    def encode(self, text: str) -> list[int]:
        text = _NOT_ASCII.sub(self._disguise, text)
        ids: list[int] = self._pieces.encode(text)
        unknown = self._pieces.unk_id()
        if unknown not in ids:
            return ids
        surfaces = self._pieces.encode(text, out_type=str)
        return [self._borrow(s) if i == unknown else i for i, s in zip(ids, surfaces, strict=True)]

    def decode(self, ids: Sequence[int]) -> str:
        return self.spell(ids).strip()

    def spell(self, ids: Sequence[int]) -> str:
        """With the space that a first word carries."""
        lent = {index: surface for surface, index in self._borrowed.items()}
        text = "".join(
            self._pieces.id_to_piece(i) if i < self._size else lent.get(i, "") for i in ids if i not in (PAD, END)
        )
        originals = {ord(disguise): char for char, disguise in self._disguises.items()}
        return text.replace("▁", " ").translate(originals)

    def _borrow(self, surface: str) -> int:
        if surface not in self._borrowed and len(self._borrowed) < SPARE_IDS:
            self._borrowed[surface] = self._size + SPARE_IDS - 1 - len(self._borrowed)
        return self._borrowed.get(surface, self._pieces.unk_id())

    def _disguise(self, match: re.Match[str]) -> str:
        """Hides from sentencepiece what it would rewrite or drop, such as ², ½ and emoji joiners."""
        char = match[0]
        if unicodedata.is_normalized("NFKC", char) and unicodedata.category(char) != "Cf":
            return char
        return self._disguises.setdefault(char, chr(_PRIVATE_USE + len(self._disguises)))
