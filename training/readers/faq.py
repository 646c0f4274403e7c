"""FAQ entries from tables and QnA Maker's files."""

import re
from collections.abc import Iterator
from pathlib import Path

from bot.content.documents import Page
from bot.content.material import FaqEntry
from bot.content.passages import as_markdown, passages_of
from models.errors import ChinwagError
from models.text import read_text
from training.readers.tables import read_table

COLUMNS = {  # the last of each are what help desks call them in an export
    "question": (
        *("questions", "q", "frage", "pregunta", "question 1", "question1", "q1"),
        *("title", "article title", "subject", "name"),
    ),
    "answer": (
        *("answers", "a", "response", "reply", "antwort", "respuesta", "réponse"),
        *("body", "article body", "html body", "content", "description"),
    ),
}
FURTHER_QUESTION = re.compile(
    r"(?:(?:alt|alternate|alternative|other|similar) )?(?:questions?|q|frage|pregunta|wording|phrasing)(?: (?:alt|variant))? ?\d*"
    r"|(?:alt|alternative|variant|variation|paraphrase)s? ?\d*"
)
_BLOCK_TAG = re.compile(r"(?i)</(?:p|div|ul|ol|li|table|h[1-6])>|<(?:p|li)>")
_INLINE_MARKUP = re.compile(
    r"(?i)</(?:a|b|i|em|strong|span|code|u|s|del|font)>|<br ?/?>|&(?:amp|nbsp|quot|lt|gt|[lr][sd]quo|pound|euro|#\d+);"
)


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
    for place, row in read_table(path, COLUMNS, FURTHER_QUESTION):
        answer = answer_in(row.pop("answer"), path, place)
        for question in [question for question in row.values() if question] or [""]:
            yield place, question, answer


def answer_in(cell: str, path: Path, place: str = "") -> str:
    is_spelled_out = path.suffix.lower() == ".tsv"  # as QnA Maker writes line breaks
    return _from_html((cell.replace("\\n", "\n") if is_spelled_out else cell).strip(), place)


def _from_html(answer: str, place: str) -> str:
    """Markdown, if it is HTML. Tags between backticks are its subject."""
    prose = re.sub(r"`[^`]*`", "", answer) if "`" in answer else answer
    if not (has_blocks := _BLOCK_TAG.search(prose)) and not _INLINE_MARKUP.search(prose):
        return answer
    from training.readers.documents import html

    try:
        blocks = html.as_blocks(html.read(answer if has_blocks else answer.replace("\n", "<br>")).flow)
        return as_markdown([part for passage in passages_of(Page("", "", content=[*blocks])) for part in passage.parts])
    except (RecursionError, html.TooDeep) as error:
        raise ChinwagError(f"{place}: the answer's HTML is nested too deeply. Close its open tags.") from error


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
