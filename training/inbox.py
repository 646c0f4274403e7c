"""Groups what the bot missed, and writes a trainer's fixes into the bot's plain files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from bot.content.material import Topic
from bot.content.skills import Skill
from models.encoder import sentence_encoder
from models.errors import ChinwagError
from models.text import read_text
from models.tfidf import TfIdf, term_ids
from nlu.tokens import content_words
from training.readers.faq import COLUMNS
from training.readers.folder import EXAMPLE_COLUMNS
from training.readers.tables import Columns, read_table

SAME_MEANING = 0.65
Undo = Callable[[], None]


def grouped(texts: Sequence[str], encoder: str) -> list[tuple[list[int], list[str]]]:
    """Positions of texts that mean the same, with their keywords; largest group first."""
    vectors = sentence_encoder(encoder).vectors(texts)
    near = vectors @ vectors.T >= SAME_MEANING
    np.fill_diagonal(near, True)
    neighbours, left = near.sum(axis=1), np.ones(len(texts), bool)
    lexicon, groups = TfIdf.fit([term_ids(content_words(text)) for text in texts]), []
    while left.any():
        centre = int(np.where(left, neighbours, -1).argmax())
        members = sorted(np.flatnonzero(near[centre] & left).tolist(), key=lambda row: -vectors[row] @ vectors[centre])
        left[members] = False
        neighbours -= near[:, members].sum(axis=1)
        counts = Counter(word for row in members for word in dict.fromkeys(content_words(texts[row])))
        weights = lexicon.idf(term_ids(counts))[0] * np.array(list(counts.values())) ** 2
        groups.append((members, [list(counts)[index] for index in np.argsort(-weights)[:3]]))
    return groups


def _question(text: str) -> str:
    """On one line, and without an opening that a spreadsheet would run as a formula."""
    return re.sub(r"^[=+\-@\s]+", "", " ".join(text.split()))


def _replace(path: Path, text: str) -> Undo:
    def write(content: bytes) -> None:
        path.parent.mkdir(exist_ok=True)
        partial = path.with_name(f".{path.name}")
        partial.write_bytes(content)
        partial.replace(path)

    before = path.read_bytes() if path.exists() else None
    write(text.encode("utf-8-sig" if path.suffix == ".csv" else "utf-8"))  # Excel needs the mark to read UTF-8
    return lambda: path.unlink() if before is None else write(before)


def _add_rows(path: Path, columns: Columns, rows: list[tuple[str, str]]) -> Undo:
    """The file may have been through a spreadsheet since, so it is read and written whole."""
    kept = [tuple(row.values()) for _, row in read_table(path, columns)] if path.exists() else []
    text = io.StringIO()
    csv.writer(text).writerows([columns, *dict.fromkeys([*kept, *rows])])
    return _replace(path, text.getvalue())


def _questions(texts: Sequence[str]) -> list[str]:
    if not (questions := list(filter(None, map(_question, texts)))):
        raise ChinwagError("There is no message to add. Write at least one.")
    return questions


def add_examples(root: Path, texts: Sequence[str], topic: str) -> Undo:
    return _add_rows(root / "skills/studio.csv", EXAMPLE_COLUMNS, [(text, topic) for text in _questions(texts)])


def add_answer(root: Path, texts: Sequence[str], answer: str) -> Undo:
    return _add_rows(root / "faq/studio.csv", COLUMNS, [(text, answer) for text in _questions(texts)])


def add_test(root: Path, texts: Sequence[str], topic: Topic | None) -> Undo:
    """Each text must get that topic's answer; with no topic, it must get no sure answer."""
    if isinstance(topic, Skill):
        check = f'Check: skill="{topic.name}"'
    else:
        check = f"Bot: {' '.join(topic.answer.split()[:12])}" if topic else "Check: sure=no"
    path = root / "tests/studio.txt"
    return _replace(
        path,
        (read_text(path) if path.exists() else "")
        + "".join(f"\n# {text}\nUser: {text}\n{check}\n" for text in _questions(texts)),
    )
