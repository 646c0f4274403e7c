"""PowerPoint files to HTML: a section for each slide that is shown. Speaker's notes are left out."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import pptx

from training.readers import office
from training.readers.documents.lists import Item, nested


def to_html(path: Path) -> str:
    pieces: list[str | Item] = []
    with office.opening(path, "a PowerPoint file"):
        for number, slide in enumerate(pptx.Presentation(str(path)).slides, 1):
            if slide.element.get("show") == "0":
                continue
            title = slide.shapes.title
            name = " ".join(title.text.split()) if title is not None else ""
            pieces.append(f"<h2>{escape(name) or f'Slide {number}'}</h2>")
            pieces += _shapes([shape for shape in slide.shapes if shape != title])
    return "".join(nested(pieces))


def _shapes(shapes: list[Any]) -> Iterator[str | Item]:
    grid = _grid(
        [
            shape
            for shape in shapes
            if shape.has_text_frame and shape.text_frame.text.strip() and not shape.is_placeholder
        ]
    )
    boxes = [box for row in grid for box in row]
    for shape in shapes:
        if shape in boxes:
            if shape == boxes[0]:
                rows = (
                    "".join(f"<td>{'<br>'.join(map(_text, box.text_frame.paragraphs))}" for box in row) for row in grid
                )
                yield f"<table>{''.join(f'<tr>{row}' for row in rows)}</table>"
            continue
        is_furniture = shape.element.xpath("./*/p:nvPr/p:ph[@type='sldNum' or @type='ftr' or @type='dt']")
        if is_furniture or shape.element.xpath("./*/p:cNvPr[@hidden='1']"):
            continue
        if hasattr(shape, "shapes"):
            yield from _shapes(list(shape.shapes))
        elif getattr(shape, "has_table", False):
            yield _table(shape.table)
        elif shape.has_text_frame:
            yield from _paragraphs(shape)
            yield ""


def _grid(boxes: list[Any]) -> list[list[Any]]:
    """Text boxes that are laid out as a table, in its rows, whatever order they were drawn in."""
    rows: list[list[Any]] = []
    shown = (box for box in boxes if box.top is not None and not box.element.xpath("./*/p:cNvPr[@hidden='1']"))
    for box in sorted(shown, key=lambda box: box.top):
        if not rows or box.top - rows[-1][0].top > rows[-1][0].height / 2:
            rows.append([])
        rows[-1].append(box)
    rows = [sorted(row, key=lambda box: box.left) for row in rows if len(row) > 1]

    def is_below(box: Any, top: Any) -> bool:
        return bool(top.left <= box.left + box.width / 2 <= top.left + top.width)

    is_grid = len(rows) > 1 and all(len(row) == len(rows[0]) and all(map(is_below, row, rows[0])) for row in rows)
    return rows if is_grid else []


def _paragraphs(shape: Any) -> Iterator[str | Item]:
    paragraphs = [paragraph for paragraph in shape.text_frame.paragraphs if paragraph.text.strip()]
    for paragraph in paragraphs:
        element, text = paragraph._p, _text(paragraph)
        inherits_bullet = shape.is_placeholder and len(paragraphs) > 1 and not element.xpath("./a:pPr/a:buNone")
        if element.xpath("./a:pPr/a:buAutoNum"):
            yield Item(text, paragraph.level, 1)
        elif inherits_bullet or element.xpath("./a:pPr/a:buChar"):
            yield Item(text, paragraph.level, None)
        else:
            yield f"<p>{text}</p>"


def _text(paragraph: Any) -> str:
    pieces = []
    for child in paragraph._p.content_children:
        properties = child.find("{*}rPr")
        style = {} if properties is None else properties.attrib
        text = escape(child.text).replace("\v", "<br>")
        if style.get("strike", "noStrike") != "noStrike":
            continue
        if int(style.get("baseline", 0)) > 0:
            text = f"<sup>{text}</sup>"
        pieces.append(f"<b>{text}</b>" if style.get("b") == "1" else text)
    return "".join(pieces)


def _table(table: Any) -> str:
    rows = []
    for number, row in enumerate(table.rows):
        tag = "th" if number == 0 and table.first_row else "td"
        cells = (
            f'<{tag} colspan="{cell.span_width}" rowspan="{cell.span_height}">'
            + "<br>".join(map(_text, cell.text_frame.paragraphs))
            for cell in row.cells
            if not cell.is_spanned
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(rows)}</table>"
