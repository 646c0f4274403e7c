"""FAQ entries from tables and QnA Maker's files."""

import re
from collections.abc import Iterator
from pathlib import Path

from bot.content.material import FaqEntry
from models.errors import ChinwagError
from models.text import read_text
from training.readers.tables import read_table

COLUMNS = {
    "question": ("questions", "q", "frage", "pregunta"),
    "answer": ("answers", "a", "response", "reply", "antwort", "respuesta", "réponse"),
}


def read_faq(path: Path, file: str) -> list[FaqEntry]:
    """Rows that share an answer are one entry, asked in several ways."""
    questions: dict[str, list[str]] = {}
    problems = []
    for place, question, answer in _qna(path) if path.suffix.lower() == ".qna" else _rows(path):
        if question and answer:
            # A short answer such as "Yes" says nothing about whether two questions are the same.
            questions.setdefault(answer if len(answer) > 20 else f"{answer}\0{place}", []).append(
                " ".join(question.split())
            )
        elif question or answer:
            problems.append(
                f"{place}: the {'answer' if question else 'question'} is empty. Fill it in or delete the row."
            )
    if problems or not questions:
        raise ChinwagError("\n".join(problems) or f"{path} has no questions. Add some, or remove the file.")
    return [
        FaqEntry(questions=list(dict.fromkeys(own)), answer=key.partition("\0")[0], file=file)
        for key, own in questions.items()
    ]


def _rows(path: Path) -> Iterator[tuple[str, str, str]]:
    for place, row in read_table(path, COLUMNS):
        # QnA Maker's TSV spells line breaks out.
        yield (
            place,
            row["question"],
            row["answer"].replace("\\n", "\n") if path.suffix.lower() == ".tsv" else row["answer"],
        )


def _qna(path: Path) -> Iterator[tuple[str, str, str]]:
    text = read_text(path)
    starts = [*re.finditer(r"(?m)^[ \t]*#+ ?\?[ \t]*(.*)", text)]
    line, counted = 1, 0
    for start, end in zip(starts, [*(match.start() for match in starts[1:]), len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        head, _, rest = text[start.end() : end].partition("```")
        answer, closed, _ = rest.removeprefix("markdown").partition("```")
        for question in (
            [start[1], *re.findall(r"(?m)^[ \t]*[-*+] +(.+)", head.partition("**Filters")[0])] if closed else [start[1]]
        ):
            yield f"{path}, line {line}", question.strip(), answer.strip() if closed else ""
