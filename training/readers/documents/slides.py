"""PowerPoint files to HTML: a section for each slide that is shown. Speaker's notes are left out."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import pptx
from pptx.oxml import parse_xml

from training.readers import office
from training.readers.documents.lists import Item, nested


def to_html(path: Path) -> str:
    pieces: list[str | Item] = []
    with office.opening(path, "a PowerPoint file"):
        for number, slide in enumerate(pptx.Presentation(str(path)).slides, 1):
            if slide.element.get("show") == "0":
                continue
            title = slide.shapes.title
            title = title if title is not None and title.has_text_frame else None  # a picture can take its place
            name = " ".join(title.text.split()) if title is not None else ""
            body = list(_shapes([shape for shape in slide.shapes if shape != title]))
            if name or any(body):
                pieces += [f"<h2>{escape(name) or f'Slide {number}'}</h2>", *body]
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
        elif getattr(shape, "has_chart", False):
            yield from map(_plotted, shape.chart.plots)
        elif shape.has_text_frame:
            yield from _paragraphs(shape)
            yield ""
        else:
            yield from _smart_art(shape)
            yield ""


def _smart_art(shape: Any) -> Iterator[Item]:
    """Its text is in a part of its own."""
    for relation in shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):
        for body in parse_xml(shape.part.related_part(relation).blob).iterfind(".//{*}pt/{*}t"):
            if text := " ".join("".join(line.itertext("{*}t")) for line in body.iter("{*}p")).strip():
                yield Item(escape(text), 0, None)


def _plotted(plot: Any) -> str:
    """A chart's figures, as a table."""
    names = "".join(f"<th>{escape(series.name)}" for series in plot.series)
    rows = (
        f"<tr><td>{escape(category)}" + "".join(f"<td>{'' if value is None else f'{value:.10g}'}" for value in values)
        for category, *values in zip(plot.categories, *(series.values for series in plot.series), strict=False)
    )
    return f"<table><tr><th>{names}{''.join(rows)}</table>"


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
