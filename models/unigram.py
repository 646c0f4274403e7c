"""A model's unigram tokenizer, run by sentencepiece, which needs a sixth of the memory that `tokenizers` does."""

import base64
import json
from pathlib import Path
from typing import NamedTuple

from sentencepiece import SentencePieceProcessor

from models.encoder import MAX_PIECES, PieceTokenizer
from models.hub import model_file

MODEL_FILE, _MARKS_FILE = "pieces.model", "marks.json"
_Row = tuple[int, int, tuple[int, int], int | None, int | None]  # one piece, in the order of `Pieces`


class Pieces(NamedTuple):
    """The parts of a `tokenizers.Encoding` that are read."""

    ids: list[int]
    type_ids: list[int]
    offsets: list[tuple[int, int]]
    sequence_ids: list[int | None]  # which of the two texts each piece is from
    word_ids: list[int | None]


def convert(model: str, folder: Path) -> None:
    """Writes nothing for a tokenizer of another kind."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    described = json.loads(model_file(model, "tokenizer.json").read_bytes())
    if described["model"].get("type") != "Unigram":
        return
    converted, kinds = ModelProto(), ModelProto.SentencePiece
    special = {token["id"]: kinds.CONTROL for token in described["added_tokens"]}
    special[described["model"]["unk_id"]] = kinds.UNKNOWN
    for number, (piece, score) in enumerate(described["model"]["vocab"]):
        converted.pieces.add(piece=piece, score=score, type=special.get(number, kinds.NORMAL))
    normalizers = described["normalizer"].get("normalizers", [described["normalizer"]])
    table = next(own["precompiled_charsmap"] for own in normalizers if own["type"] == "Precompiled")
    converted.normalizer_spec.precompiled_charsmap = base64.b64decode(table)
    (folder / MODEL_FILE).write_bytes(converted.SerializeToString())
    sample = PieceTokenizer(model)("a", "a")
    first, second = sample.sequence_ids.index(0), sample.sequence_ids.index(1)
    before, between, after = sample.ids[:first], sample.ids[first + 1 : second], sample.ids[second + 1 :]
    (folder / _MARKS_FILE).write_text(json.dumps([before, between, after, sample.type_ids[second]]))


class UnigramPairs:
    def __init__(self, folder: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(folder / MODEL_FILE))
        self._before, self._between, self._after, self._second_type = json.loads((folder / _MARKS_FILE).read_bytes())
        self._room = MAX_PIECES - len(self._before + self._between + self._after)

    def __call__(self, first: str, second: str) -> Pieces:
        """If they are too long, the longer is cut."""
        one, two = self._rows(first, 0, 0), self._rows(second, self._second_type, 1)
        one = one[: max(self._room // 2, self._room - len(two))]
        rows = [
            *_marks(self._before, 0),
            *one,
            *_marks(self._between, 0),
            *two[: self._room - len(one)],
            *_marks(self._after, self._second_type),
        ]
        return Pieces(*map(list, zip(*rows, strict=True)))

    def _rows(self, text: str, type_id: int, sequence: int) -> list[_Row]:
        found, rows, word = self._pieces.encode(text, out_type="offset_mapping"), list[_Row](), -1
        for number, piece, (start, end) in zip(found["ids"], found["pieces"], found["offsets"], strict=True):
            word += piece.startswith("▁")
            after_spaces = end - len(text[start:end].lstrip())
            rows.append((number, type_id, (after_spaces, end), sequence, word))
        return rows


def _marks(numbers: list[int], type_id: int) -> list[_Row]:
    return [(number, type_id, (0, 0), None, None) for number in numbers]
