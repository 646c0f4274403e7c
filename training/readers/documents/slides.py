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
    for shape in shapes:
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
