"""Nests a flow of blocks and headings into sections, with the headings that authors do not mark as such."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.content.documents import Block, Listing, Paragraph, Run, Section
from nlu.tokens import sentences

BOLD_LEVEL, PANEL_LEVEL, QUESTION_LEVEL = 7, 8, 9  # below HTML's six
_NUMBERING = re.compile(r"^(?:(?:Chapter|Section) \d+[.:]|(?:\d+|[A-Z]\.\d+)(?:\.\d+)*\.) +")
_QUESTION_LABEL = re.compile(r"(?i)(?:Q\d*|Question(?: \d+)?|Frage|Pregunta) ?[:.)] +")
_ANSWER_LABEL = re.compile(r"(?i)(?:A\d*|Answer|Antwort|Respuesta|Réponse) ?[:.)] +")
_NOTE_LABEL = re.compile(r"(?i)(?:note|important|warning|caution|tip|example|please note|nb)\W*")
_STEP = re.compile(r"(?i)(?:step|paso|étape|schritt) (\d{1,2})\b[\s:.–—-]*")


class Heading(NamedTuple):
    text: str
    level: int
    anchor: str = ""
    opens_panel: bool = False


class PanelEnd(NamedTuple):
    level: int


Flow = list[Block | Heading | PanelEnd]
Content = list[Block | Section]


def asks(line: str) -> bool:
    return line.endswith(("?", "？")) and len(line) < 250 and len(sentences(line)) <= 2


def outline(flow: Flow, title: str, is_web_page: bool) -> tuple[str, Content]:
    """The page's title and content. `title` is what its head or front matter gave."""
    headings = [item for item in flow if isinstance(item, Heading)]
    tops = [item for item in headings if item.level == 1]
    if len(tops) == 1 and (tops[0].text in title if title else tops[0] in headings[:3]):
        title = _NUMBERING.sub("", tops[0].text)
    root = Section("")
    open_sections = [(0, root)]
    for item in _with_unmarked_headings(flow):
        if isinstance(item, Heading | PanelEnd):
            while open_sections[-1][0] >= item.level:
                open_sections.pop()
        if isinstance(item, Heading):
            section = Section(_NUMBERING.sub("", _without(_QUESTION_LABEL, item.text))[:250], item.anchor)
            open_sections[-1][1].content.append(section)
            open_sections.append((item.level, section))
        elif not isinstance(item, PanelEnd):
            open_sections[-1][1].content.append(item)
    return title, _tidied(root.content, is_web_page)


def _without(label: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := label.match(text)) else text


def _from(paragraph: Paragraph, start: int, end: int | None = None) -> Paragraph:
    runs, offset = [], 0
    for run in paragraph.runs:
        if text := run.text[max(start - offset, 0) : None if end is None else max(end - offset, 0)]:
            runs.append(run._replace(text=text))
        offset += len(run.text)
    return Paragraph(runs)


def _lines(paragraph: Paragraph) -> Iterator[Paragraph]:
    line: list[Run] = []
    for run in [*paragraph.runs, Run("\n")]:
        first, *others = run.text.split("\n")
        line.append(run._replace(text=first))
        for other in others:
            if any(own.text.strip() for own in line):
                yield Paragraph([own for own in line if own.text])
            line = [run._replace(text=other)]


def _opening_question(line: Paragraph) -> str:
    """The question that a line opens with, where a label or bold type sets it off from its answer."""
    bold = "".join(run.text for run in itertools.takewhile(lambda run: run.is_bold or not run.text.strip(), line.runs))
    if _QUESTION_LABEL.match(line.text):
        return line.text[: line.text.find("?") + 1] or line.text
    return bold if asks(bold.strip()) else ""


def _split_at_questions(paragraph: Paragraph) -> Iterator[Paragraph]:
    """Questions and answers are often typed as one paragraph."""
    pieces: list[Paragraph] = []
    for line in _lines(paragraph):
        while question := _opening_question(line):
            pieces.append(_from(line, 0, len(question)))
            line = _from(line, len(line.text) - len(line.text[len(question) :].lstrip()))
            if following := re.search(r" (?=Q\d*: )", line.text):
                pieces.append(_from(line, 0, following.start()))
                line = _from(line, following.end())
        if line.runs:
            pieces.append(line)
    for is_question, group in itertools.groupby(pieces, _is_question):
        if is_question:
            yield from group
        else:
            yield Paragraph([run for line in group for run in (Run("\n"), *line.runs)][1:])


def _is_question(line: Paragraph) -> bool:
    text = line.text.strip()
    return (
        bool(_QUESTION_LABEL.match(text))
        or (asks(text) and len(sentences(text)) == 1)
        or (_is_bold(line) and asks(text))
    )


def _is_bold(line: Paragraph) -> bool:
    return all(run.is_bold or not run.text.strip(" :") for run in line.runs)


def _is_bold_heading(line: Paragraph) -> bool:
    text = line.text.strip()
    is_short = len(text.split()) <= 14 and "\n" not in text and not text.endswith((".", "!"))
    return _is_bold(line) and is_short and not _NOTE_LABEL.fullmatch(text)


def _with_unmarked_headings(flow: Flow) -> Iterator[Block | Heading | PanelEnd]:
    items: Flow = []
    for item in flow:
        if isinstance(item, Paragraph):
            items += _split_at_questions(item)
        elif isinstance(item, Listing) and all(map(_is_question_and_answer, item.items)):
            for first, *rest in item.items:
                items += [*(_split_at_questions(first) if isinstance(first, Paragraph) else ()), *rest]
        else:
            items.append(item)
    follows_question = False
    for item, following in zip(items, [*items[1:], None], strict=False):
        has_text_below = following is not None and not isinstance(following, Heading | PanelEnd)
        is_stacked = isinstance(following, Paragraph) and _is_bold_heading(following)  # as names on a cover are
        if isinstance(item, Paragraph) and has_text_below and _is_question(item):
            item = Heading(item.text.strip(), QUESTION_LEVEL)
        elif isinstance(item, Paragraph) and has_text_below and _is_bold_heading(item) and not follows_question:
            item = item if is_stacked else Heading(item.text.strip(" :"), BOLD_LEVEL)
        elif isinstance(item, Paragraph) and follows_question and (label := _ANSWER_LABEL.match(item.text)):
            item = _from(item, label.end())
        follows_question = isinstance(item, Heading) and (item.level == QUESTION_LEVEL or asks(item.text))
        yield item


def _is_question_and_answer(item: list[Block]) -> bool:
    pieces = list(_split_at_questions(item[0])) if item and isinstance(item[0], Paragraph) else []
    return bool(pieces) and _is_question(pieces[0]) and len(pieces) + len(item) > 2


def _tidied(content: Content, is_web_page: bool) -> Content:
    """Sections headed "Step 1", "Step 2" become one procedure.

    A heading with nothing under it is text, but for a web page's short one, which stood over a menu.
    """
    tidy: Content = []
    for is_step, group in itertools.groupby(content, _is_step):
        children = list(group)
        if is_step and len(children) > 1:
            steps = [child for child in children if isinstance(child, Section)]
            first = _STEP.match(steps[0].heading)
            tidy.append(Listing([_step(section) for section in steps], int(first[1]) if first else 1))
            continue
        for child in children:
            if not isinstance(child, Section):
                tidy.append(child)
            elif child.content:
                tidy.append(Section(child.heading, child.anchor, _tidied(child.content, is_web_page)))
            elif not is_web_page or len(child.heading.split()) > 3 or re.search(r"\d", child.heading):
                tidy.append(Paragraph([Run(child.heading)]))
    return tidy


def _is_step(child: Block | Section) -> bool:
    if not isinstance(child, Section) or not _STEP.match(child.heading):
        return False
    # A long tutorial's steps are sections in their own right.
    return len(child.content) <= 6 and not any(isinstance(inner, Section) for inner in child.content)


def _step(section: Section) -> list[Block]:
    name = _without(_STEP, section.heading)
    blocks = [block for block in section.content if not isinstance(block, Section)]
    return [Paragraph([Run(name)]), *blocks] if name else blocks
