"""Documents, split into passages along their headings. Every format goes by way of Markdown."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bot.content.material import Passage
from models.errors import ChinwagError
from models.text import read_text
from nlu.tokens import sentences

if TYPE_CHECKING:
    from markdown_it.token import Token

SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm", ".pdf", ".docx")
# In characters. A passage fits the generator's prompt, and a short paragraph joins its neighbours.
LONGEST, SHORT = 1150, 160
_NUMBERING = re.compile(r"^(?:(?:Chapter|Section) \d+[.:]|(?:\d+|[A-Z]\.\d+)(?:\.\d+)*\.) +")
_FURNITURE = "head, script, style, nav, body > header, footer, aside, noscript, template, svg, button, [role=navigation], [role=banner], [hidden], .toc, #toc, .navheader, .navfooter, sup.footnote, sup.reference, .footnote-reference"


def read_document(path: Path, file: str) -> list[Passage]:
    suffix = path.suffix.lower()
    if suffix in (".txt", ".pdf"):
        blocks = _plain_blocks(_pdf_text(path) if suffix == ".pdf" else read_text(path))
    else:
        blocks = _markdown_blocks(
            read_text(path)
            if suffix in (".md", ".markdown")
            else _from_html(_word_html(path) if suffix == ".docx" else read_text(path))
        )
    passages: list[Passage] = []
    for heading, text in blocks:
        title = heading or re.sub(r"[_-]+", " ", path.stem)
        for piece in _pieces(text):
            last = passages[-1] if passages and passages[-1].title == title else None
            if (
                last
                and (min(len(last.text), len(piece)) < SHORT or last.text.endswith(":"))
                and len(last.text) + len(piece) < LONGEST * 0.6
            ):
                last.text += "\n" + piece
            else:
                passages.append(Passage(file=file, title=title[-160:], text=piece))
    if not passages:
        raise ChinwagError(f"{path} has no text. Write some, or remove the file.")
    return passages


def _pieces(text: str) -> Iterator[str]:
    """Runs of whole sentences, of about equal length."""
    size = len(text) / (len(text) // LONGEST + 1)
    start = end = 0
    for sentence in sentences(text) if len(text) > LONGEST else ():
        if end > start and sentence.end - start > size + 100:
            yield text[start:end]
            start = sentence.start
        while sentence.end - start > 2 * LONGEST:  # text with no full stops
            cut = text.rfind(" ", start + LONGEST // 2, start + LONGEST) + 1 or start + LONGEST
            yield text[start:cut].strip()
            start = cut
        end = sentence.end
    yield text[start:]


def _inline(token: "Token") -> str:
    parts = (
        " " if child.type.endswith("break") else child.content * (child.type not in ("image", "html_inline"))
        for child in token.children or ()
    )
    return " ".join("".join(parts).split())


def _markdown_blocks(source: str) -> Iterator[tuple[str, str]]:
    """Heading and text of each paragraph, list and table. A table's row becomes "header: cell, ..."."""
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    tokens = MarkdownIt().enable("table").parse(re.sub(r"\A---\n(?:\w[\w-]*:.*\n|[ \t].*\n|\n)+---\n", "", source))
    headings: dict[str, str] = {}
    lines: list[str] = []
    header: list[str] = []
    cells: list[str] = []
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        if before.type == "heading_open":
            headings = {tag: text for tag, text in headings.items() if tag < before.tag} | {
                before.tag: _NUMBERING.sub("", _inline(token)).rstrip("¶# ")
            }
        elif before.type in ("th_open", "td_open"):
            cells.append(_inline(token))
        elif token.type == "thead_close":
            header, cells = cells, []
        elif token.type == "tr_close" and before.type == "td_close":
            if any(header):
                lines.append(
                    ", ".join(
                        f"{name}: {cell}" if name else cell for name, cell in zip(header, cells, strict=False) if cell
                    )
                    + "."
                )
            else:  # a table with no header row of its own starts with one
                header = cells
            cells = []
        elif token.type == "inline":
            lines.append(_inline(token))
        elif token.type in ("fence", "code_block"):
            lines.append(token.content.strip())
        elif token.type == "html_block":
            lines.append(" ".join(_from_html(token.content).split()))
        if token.level == 0 and token.nesting <= 0:
            if text := "\n".join(filter(None, lines)):
                yield " – ".join(list(headings.values())[-2:]), text
            lines = []


def _plain_blocks(text: str) -> Iterator[tuple[str, str]]:
    """Paragraphs, with wrapped lines joined. A short line that stands alone above text is a heading."""
    heading = ""
    blocks = [block.strip() for block in re.split(r"\n\s*\n", text) if block.strip()]
    for index, block in enumerate(blocks):
        block = re.sub(r"\n[=-]{3,}[ \t]*$", "", block)
        is_heading = re.fullmatch(r"#*\s*([^\n:.!]{1,60}|[\d.]+ [^\n:.!]{1,60})", block)
        if (
            is_heading
            and len(block.split()) <= 7
            and not re.search(r" \S*\d", block)
            and len(blocks[index + 1 : index + 2])
            and blocks[index + 1].endswith((".", ":"))
        ):
            heading = is_heading[1]
        else:
            wrapped = re.sub(
                r"(?m)^(.{45,})\n(?![ \t]*(?:[-*•]|\d+[.)]) )|\n(?=[a-z])", lambda m: (m[1] or "") + " ", block
            )
            yield heading, re.sub(r"[^\S\n]+", " ", wrapped)


def _from_html(html: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    with warnings.catch_warnings(action="ignore"):  # of XHTML, which it reads well
        page = BeautifulSoup(html, "lxml")
    for element in page.select(_FURNITURE):
        element.extract()
    for listing in page.select("ul, ol, dl"):  # a table of contents
        linked = sum(len(link.get_text(strip=True)) for link in listing.select("a[href*='#']"))
        if linked > 0.8 * len(listing.get_text(strip=True)):
            listing.extract()
    return str(
        MarkdownConverter(heading_style="ATX", strip=["a", "img"], escape_misc=True).convert_soup(
            page.find("main") or page
        )
    )


def _word_html(path: Path) -> str:
    import mammoth

    try:
        with path.open("rb") as file:
            return str(mammoth.convert_to_html(file, style_map="p[style-name='Title'] => h1:fresh").value)
    except Exception as error:  # zipfile, the XML parser and mammoth each raise their own
        raise ChinwagError(
            f"{path} cannot be opened as a Word file. Save it again as .docx, without a password."
        ) from error


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    try:
        reader = PdfReader(path)
        pages = [
            page.extract_text(extraction_mode="layout").strip("\n").split("\n") if "/Contents" in page else []
            for page in reader.pages
        ]
        scanned = [
            str(n)
            for n, (page, lines) in enumerate(zip(reader.pages, pages, strict=True), 1)
            if not any(map(str.strip, lines)) and page.images
        ]
    except Exception as error:  # a damaged file can fail anywhere in the reader
        raise ChinwagError(f"{path} cannot be opened as a PDF. Export it again, without a password.") from error
    if scanned:
        raise ChinwagError(
            f"{path}, page {', '.join(scanned[:10])}: a scan with no text in it. Run it through OCR, such as OCRmyPDF, first."
        )

    def shape(line: str) -> str:
        return re.sub(r"\d+", "#", " ".join(line.split()))

    def edges(lines: list[str]) -> list[str]:
        written = [line for line in lines if line.strip()]
        return written[:1] + written[-1:]

    # A first or last line that most pages share, page numbers aside, is a running header or footer.
    shared = Counter(form for lines in pages for form in set(map(shape, edges(lines))))
    furniture = {form for form, count in shared.items() if count > max(1, len(pages) / 2)} | {"#"}
    return "\n\n".join(
        "\n".join(line.strip() for line in lines if not (line in edges(lines) and shape(line) in furniture))
        for lines in pages
    )
