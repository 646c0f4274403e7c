"""PDF to HTML. LiteParse finds the columns, headings, lists and tables."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from liteparse import LiteParse
from liteparse.types import LayoutBlock, ParsedPage
from markdown_it import MarkdownIt

from models.errors import ChinwagError
from training.readers.documents import pdf_columns, pdf_lines
from training.readers.documents.lists import Item, nested
from training.readers.documents.pdf_tables import with_borderless_tables

MOST_PAGES = 5000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_MARKDOWN.validateLink = bool  # type: ignore[method-assign, assignment]  # the HTML reader keeps only public links
_PAGE_NUMBER = re.compile(
    r"(?i)[\s–-]*(?:(?:page|p\.|página|seite) ?)?(\d+|[ivx]{1,5})(?: ?(?:of|/|de|sur|von) ?\d+)?[\s–-]*"
)


def to_html(path: Path) -> str:
    content = path.read_bytes()
    try:
        result = _parser().parse(content)
    except Exception as error:  # a damaged file can fail anywhere in the reader
        raise ChinwagError(f"{path} cannot be opened as a PDF. Export it again, without a password.") from error
    if result.total_pages > MOST_PAGES:
        raise ChinwagError(f"{path} has more than {MOST_PAGES} pages. Split it.")
    _refuse_scans(path, result.pages)
    columns = [_columns(page, content) for page in result.pages]
    pdf_lines.restore_hyphens([column for own in columns for column in own])
    pages = [[block for column in own for block in _blocks(column)] for own in columns]
    return "".join(nested(map(_html, _joined_across_pages(_without_furniture(pages)))))


def _parser(**part: Any) -> LiteParse:
    return LiteParse(
        output_format="markdown",
        ocr_enabled=False,
        quiet=True,
        extract_blocks=True,
        keep_headers_footers=True,  # its own test takes a price at the foot of each page for one
        max_pages=MOST_PAGES,
        **part,
    )


def _columns(page: ParsedPage, content: bytes) -> list[ParsedPage]:
    """The page itself, unless its columns must be read one at a time."""
    if not (cuts := pdf_columns.gutters(page)):
        return [page]
    crops = ((0.0, 1 - right, 0.0, left) for left, right in itertools.pairwise([0.0, *cuts, 1.0]))
    return [_parser(target_pages=str(page.page_num), crop_box=crop).parse(content).pages[0] for crop in crops]


def _blocks(page: ParsedPage) -> Iterator[LayoutBlock]:
    for block in with_borderless_tables(page):
        yield from pdf_lines.mended(page, block)


def _refuse_scans(path: Path, pages: list[ParsedPage]) -> None:
    """A cover or a plate may be only a picture. A file that is mostly pictures is a scan."""
    pictures = [
        str(page.page_num)
        for page in pages
        if not page.text.strip() and any(block.kind == "figure" for block in page.blocks or ())
    ]
    has_text = any(page.text.strip() for page in pages)
    if not has_text or (len(pictures) > 2 and len(pictures) > len(pages) / 2):
        listed = pictures or [str(page.page_num) for page in pages]
        raise ChinwagError(
            f"{path}, page {', '.join(listed[:10])}: a scan with no text in it. Run it through OCR, such as OCRmyPDF, first."
        )


def _without_furniture(pages: list[list[LayoutBlock]]) -> list[list[LayoutBlock]]:
    """A line at the top or the foot is furniture if it recurs unchanged, but for a number that counts the pages."""
    recurring: dict[tuple[str, int | None], list[tuple[int, LayoutBlock]]] = defaultdict(list)
    for number, blocks in enumerate(pages, 1):
        placed = sorted(blocks, key=lambda block: block.bbox.y if block.bbox else 0)
        for block in {id(block): block for block in (*placed[:2], *placed[-2:])}.values():
            text = _plain(block.text or "")
            if text and len(text) < 150:
                recurring[text, None].append((number, block))
                for digits in re.finditer(r"(?<![\d.,:£$€])\b\d{1,4}\b(?![.,:]\d)", text):
                    shape = text[: digits.start()] + text[digits.end() :]
                    recurring[shape, int(digits[0]) - number].append((number, block))
    furniture = set()
    for (shape, offset), found in recurring.items():
        page_count = len({number for number, _ in found})
        is_bare_number = offset is not None and _PAGE_NUMBER.fullmatch(_plain(found[0][1].text or ""))
        counts_pages = offset is not None and abs(offset) < 30 and (offset == 0 or page_count > 3)
        is_frequent = page_count > max(1, len(pages) / 3) and _is_at_one_height([block for _, block in found])
        if (is_bare_number and (offset == 0 or page_count > 1)) or (is_frequent and (offset is None or counts_pages)):
            # A repeated line that states something is kept once.
            states = offset is None and re.search(r"\d|[a-z]\.$", shape)
            furniture |= {id(block) for _, block in (found[:-1] if states else found)}
    return [[block for block in blocks if id(block) not in furniture] for blocks in pages]


def _is_at_one_height(blocks: list[LayoutBlock]) -> bool:
    heights = sorted(block.bbox.y for block in blocks if block.bbox)
    return not heights or heights[len(heights) * 3 // 4] - heights[len(heights) // 4] < 6


def _joined_across_pages(pages: list[list[LayoutBlock]]) -> Iterator[LayoutBlock]:
    """A paragraph or a table that runs on to the next page or column is one."""
    last: LayoutBlock | None = None
    for blocks in pages:
        for place, block in enumerate(blocks):
            if _is_prose_set_as_code(block, blocks[place + 1 : place + 2]):
                block.kind, block.text, block.lines = "paragraph", pdf_lines.escaped((block.lines or [""])[0]), None
            if last and last.text and block.text and block.kind == "paragraph" and _runs_on(last, block.text):
                last.text = last.text[:-1] + block.text if last.text.endswith("-") else f"{last.text} {block.text}"
            elif last and place == 0 and last.header and last.rows and block.rows and _continues(last, block):
                last.rows += block.rows
            else:
                if last:
                    yield last
                last = block
    if last:
        yield last


def _is_prose_set_as_code(block: LayoutBlock, following: list[LayoutBlock]) -> bool:
    """A sentence that opens with a file's name, in its typeface, and goes on in the next line."""
    lines, goes_on = block.lines or [], any((own.text or "")[:1].islower() for own in following)
    return len(lines) == 1 and goes_on and sum(word.isalpha() for word in lines[0].split()) > 7


def _runs_on(last: LayoutBlock, text: str) -> bool:
    return last.kind != "heading" and text[0].islower() and not (last.text or "").endswith((".", "!", "?", ":"))


def _continues(table: LayoutBlock, block: LayoutBlock) -> bool:
    """Its header is repeated, or it has none and the same columns."""
    names, own = ([cell.text for cell in header or ()] for header in (table.header, block.header))
    return own == names if own else len((block.rows or [[]])[0]) == len(names)


def _plain(markdown: str) -> str:
    return re.sub(r"[*_`\\]", "", markdown).strip()


def _inline(markdown: str) -> str:
    return re.sub(r"&lt;(/?(?:su[bp]|u))&gt;", r"<\1>", _MARKDOWN.renderInline(markdown))


def _html(block: LayoutBlock) -> str | Item:
    text = _inline(block.text or "")
    if block.kind == "heading":
        return f"<h{block.level or 2}>{text}</h{block.level or 2}>"
    if block.kind == "list_item":
        number = re.search(r"\d+", block.marker or "")
        return Item(text, block.level or 0, (int(number[0]) if number else 1) if block.ordered else None)
    if block.lines:
        return f"<pre>{escape(chr(10).join(block.lines))}</pre>"
    if block.kind == "table":
        # Whether the first row names the columns is left to the table reader, which looks at its values.
        rows = [*([block.header] if block.header else []), *(block.rows or ())]
        cells = ("".join(f"<td>{_inline(cell.text)}</td>" for cell in row) for row in rows)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
    return f"<p><b>{text}</b></p>" if block.bold else f"<p>{text}</p>"
