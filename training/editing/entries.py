"""Changes to FAQ entries, and to the wordings that a trainer has taught."""

import re
from collections.abc import Sequence
from pathlib import Path

from bot.content.material import FaqEntry, Topic, topic_name
from bot.content.skills import NO_ANSWER_SKILL, Skill
from models.errors import ChinwagError
from nlu.tokens import plain
from training.editing.changes import Change, appended
from training.editing.sheets import Sheet
from training.readers import faq
from training.readers.taught import ANSWER_CHARACTERS, EXAMPLE_COLUMNS, TAUGHT

NEW_ENTRIES = "faq/answers.csv"


def as_questions(texts: Sequence[str]) -> list[str]:
    """Each on one line, and without an opening that a spreadsheet would run as a formula."""
    cleaned = (re.sub(r"^[=+\-@\s]+", "", " ".join(text.split())) for text in texts)
    if not (questions := list(dict.fromkeys(filter(None, cleaned)))):
        raise ChinwagError("There is no question. Write at least one.")
    return questions


def _taught(root: Path) -> tuple[Sheet, int]:
    """The table, and its column for the start of an entry's answer, by which a reworded entry is still known."""
    sheet = Sheet(root / TAUGHT, EXAMPLE_COLUMNS)
    if "answer" not in sheet.header:
        sheet.header.append("answer")
    for row in filter(None, sheet.rows):
        row += [""] * (len(sheet.header) - len(row))
    return sheet, sheet.header.index("answer")


def teach(root: Path, texts: Sequence[str], topic: Topic | None) -> Change:
    """These messages get this topic, whatever they got before. None: they have no answer."""
    (sheet, answer_at), questions = _taught(root), as_questions(texts)
    for row in sheet.rows:
        if row and plain(row[sheet.at["text"]]) in map(plain, questions):
            row.clear()
    for question in questions:
        row = sheet.add({"text": question, "intent": topic_name(topic) if topic else NO_ANSWER_SKILL})
        row[answer_at] = topic.answer[:ANSWER_CHARACTERS] if isinstance(topic, FaqEntry) else ""
    return {root / TAUGHT: sheet.content()}


def add(root: Path, entry: FaqEntry) -> Change:
    sheet = Sheet(root / NEW_ENTRIES, faq.COLUMNS)
    for question in entry.questions:
        sheet.add({"question": question, "answer": entry.answer})
    return {root / NEW_ENTRIES: sheet.content()}


def replace(root: Path, old: FaqEntry, new: FaqEntry | None, taught: Sequence[str]) -> Change:
    """`taught` are those of the old entry's wordings that came from customers. None deletes it."""
    written = [own for own in new.questions if own not in taught or own == new.questions[0]] if new else []
    change: Change = {root / old.file: _rewritten(root / old.file, old, written, new.answer if new else "")}
    if taught:
        sheet, answer_at = _taught(root)
        for row in sheet.rows:
            text = row[sheet.at["text"]].strip() if row else ""
            if text in taught and new and text in new.questions:
                row[sheet.at["intent"]], row[answer_at] = new.questions[0], new.answer[:ANSWER_CHARACTERS]
            elif text in taught:
                row.clear()
        change[root / TAUGHT] = sheet.content()
    return change


def _rewritten(path: Path, old: FaqEntry, questions: list[str], answer: str) -> bytes | None:
    sheet = Sheet(path, faq.COLUMNS, old.questions[0])
    columns = list(dict.fromkeys([sheet.at["question"], *sheet.columns_like(faq.FURTHER_QUESTION)]))
    filled = [row for row in sheet.rows if len(row) > max(sheet.at.values())]
    cells = [
        (row, at) for row in filled for at in columns if at < len(row) and " ".join(row[at].split()) in old.questions
    ]
    same_answer = [(row, at) for row, at in cells if faq.answer_in(row[sheet.at["answer"]], path) == old.answer]
    if not (cells := same_answer or cells):
        raise ChinwagError(f"{path.name} no longer has that entry. Reload the page.")
    rows, first = list({id(row): row for row, _ in cells}.values()), list(cells[0][0])
    # Wordings that stay keep their rows, with whatever else is in them. The first cell names the entry.
    staying = {" ".join(row[at].split()) for row, at in cells[1:]}.intersection(questions[1:])
    waiting = [own for own in questions if own not in staying]
    for number, (row, at) in enumerate(cells):
        if number == 0 or " ".join(row[at].split()) not in staying:
            row[at] = waiting.pop(0) if waiting else ""
    blank = ["" if at in columns else cell for at, cell in enumerate(first)]
    rows += [sheet.add({"question": question}, like=blank) for question in waiting]
    for row in rows:
        if not any(row[at] for at in columns if at < len(row)):
            row.clear()
        elif answer != old.answer:
            row[sheet.at["answer"]] = answer
    is_emptied = not any(cell.strip() for row in sheet.rows for cell in row) and path.suffix.lower() != ".xlsx"
    return None if is_emptied else sheet.content()


def add_test(root: Path, texts: Sequence[str], topic: Topic | None) -> Change:
    """Each text must get that topic's answer; with no topic, it must get no sure answer."""
    if isinstance(topic, Skill):
        check = f'Check: skill="{topic.name}"'
    else:
        check = f"Bot: {' '.join(topic.answer.split()[:12])}" if topic else "Check: sure=no"
    return appended(
        root / "tests/studio.txt", "".join(f"\n# {text}\nUser: {text}\n{check}\n" for text in as_questions(texts))
    )
