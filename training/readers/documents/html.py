"""HTML to a flow of blocks and headings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urljoin

import lxml.html
from lxml import etree
from lxml.html import HtmlElement

from bot.content.documents import Block, Code, Listing, Note, Paragraph, Run, Table
from models.text import read_text
from training.readers.documents import grids
from training.readers.documents.outline import PANEL_LEVEL, Flow, Heading, PanelEnd, asks
from training.readers.documents.visibility import Visibility, is_toggle

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *"""address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure form header hr
    html legend li main ol p pre section summary table tbody td tfoot th thead tr ul""".split(),
}
_NOTE_CLASSES = {"note", "admonition", "callout", "alert", "warning", "tip", "example"}
_FEW_LINKS = 4
_PLAIN = Run("")
_SUPERSCRIPTS = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_LIST_MARK = re.compile(r"[•·▪■◦●○–*\uf0a7\uf0b7-]|(?P<number>\d{1,3})[.)]")
_FILE_NAME = re.compile(r"[a-z][\w-]*[_.\d][\w.-]*")
_PRICE = re.compile(r"[$£€¥₹] ?[\d.,]+|[\d.,]+ ?[$£€¥₹]")
_TICK = re.compile(r"(?i)(?<![a-z])(?:check|checkmark|tick|yes|included)(?![a-z])")
_CROSS = re.compile(r"(?i)(?<![a-z])(?:times|xmark|cross|close|no|x|not included|remove)(?![a-z])")
_TICKS = str.maketrans(dict.fromkeys("✓✔✅☑", "Yes") | dict.fromkeys("✗✘❌✕✖", "No") | {"\ufe0f": ""})


class TooDeep(Exception):
    """The parser gave up, and the rest of the text would be lost."""


class Reading(NamedTuple):
    title: str
    url: str
    flow: Flow


def to_html(path: Path) -> str:
    return read_text(path)


def parse(html: str) -> HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(html.encode(errors="replace") or b" ", parser)
    if any("depth" in problem.message for problem in parser.error_log):
        raise TooDeep
    return lxml.html.Element("html") if root is None else root


def read(html: str, url: str = "") -> Reading:
    root = parse(html)
    etree.strip_tags(root, "font")  # old pages leave hundreds of them open
    canonical = root.xpath("string(//link[@rel='canonical']/@href)")
    url = url or (canonical if canonical.startswith(("http://", "https://")) else "")
    tops = {"#", "#top", *(f"#{own}" for own in root.xpath("/html/body/@id"))}
    for link in root.xpath("//p[not(text()[normalize-space()])][count(*) = 1]/a"):
        if link.get("href") in tops and not is_toggle(link):  # "Back to top"
            link.drop_tree()
    mains = root.xpath("//main | //*[@role='main']")
    flow = _Walker(Visibility(root), url).flow(mains[0] if mains else root)
    return Reading(" ".join(root.xpath("string(/html/head/title)").split()), url, flow)


class _Walker:
    def __init__(self, visibility: Visibility, url: str) -> None:
        self._visibility, self._url = visibility, url

    def flow(self, element: HtmlElement, style: Run = _PLAIN) -> Flow:
        """What the element holds. Text between blocks becomes paragraphs."""
        found: Flow = []
        runs = [style._replace(text=_spaced(element.text))]
        for child in element:
            if not self._visibility.is_content(child):
                pass
            elif child.tag in _BLOCKS or is_toggle(child) or next(child.iter(*_BLOCKS), None) is not None:
                found += _paragraph(runs)
                found += self._block(child, style)
                runs = []
            else:
                runs += [style._replace(text=_gap_before(child)), *self._runs(child, style)]
            runs.append(style._replace(text=_spaced(child.tail)))
        return found + _paragraph(runs)

    def _block(self, element: HtmlElement, style: Run) -> Flow:
        tag = element.tag
        if tag in _HEADINGS or is_toggle(element):
            opens_panel = any(map(is_toggle, element.iter("button", "summary", "a"))) or tag not in _HEADINGS
            text = self._text(element).rstrip("¶#\u200b ")
            return [Heading(text, _HEADINGS.get(tag, PANEL_LEVEL), _anchor(element), opens_panel)] if text else []
        if tag == "pre":
            etree.strip_elements(element, "button", with_tail=False)  # "Copy"
            for line_break in element.iter("br"):
                line_break.tail = f"\n{line_break.tail or ''}"
            code = element.text_content().strip("\n").rstrip()
            return [Code(code)] if code else []
        if tag in ("ul", "ol"):
            return self._listing(element)
        if tag == "table" and (listing := self._tabled_list(element)):
            return [listing]
        if tag == "table" and len(element.xpath(".//tr")) == 1 and _is_navigation(element):
            return []
        if tag == "table" and not grids.is_layout(element):
            captions = [item for caption in element.findall("caption") for item in self.flow(caption)]
            return [*captions, *grids.tables(element, self._cell, self._visibility.is_content)]
        if tag == "dl":
            return self._definitions(element)
        inner = self.flow(element, self._style(element, style))
        if label := _tab_label(element):
            return _closed([Heading(label, PANEL_LEVEL, "", True), *inner])
        if row := _priced_card(element, inner):
            return [Table([], [row])]
        if tag == "blockquote" or _NOTE_CLASSES.intersection(element.get("class", "").split()):
            if inner and isinstance(inner[0], Heading):  # its title heads nothing after the box
                return [*inner, PanelEnd(inner[0].level)]
            return [Note(as_blocks(inner))] if inner and not _has_headings(inner) else inner
        if tag == "section" and len(inner) == 1 and isinstance(inner[0], Heading):  # all that it headed was dropped
            return [inner[0], PanelEnd(inner[0].level)] if len(element) > 1 else inner
        return _closed(inner)

    def _tabled_list(self, table: HtmlElement) -> Listing | None:
        """Help authoring tools lay out a list as a table, with each bullet or number in a cell of its own."""
        rows = [
            [cell for cell in row.xpath("./td") if cell.text_content().strip()] for row in table.xpath("./tr | ./*/tr")
        ]
        marks = [_LIST_MARK.fullmatch(row[0].text_content().strip()) if len(row) == 2 else None for row in rows]
        if not marks or not marks[0] or not all(marks):
            return None
        number = marks[0]["number"]
        return Listing([as_blocks(self.flow(row[1])) for row in rows], int(number) if number else None)

    def _listing(self, element: HtmlElement) -> Flow:
        items: list[Flow] = []
        for child in filter(self._visibility.is_content, element):
            if child.tag == "li":
                items.append(self.flow(child))
            elif items:  # editors put a nested list beside its item, and not inside it
                items[-1] += self._block(child, _PLAIN)
            else:
                items.append(self._block(child, _PLAIN))
        items = [item for item in items if item]
        if not items or _is_navigation(element):
            return []
        is_numbered = element.tag == "ol"
        if any(_has_headings(item) and (not is_numbered or _opens_panel(item)) for item in items):
            return [piece for item in items for piece in _closed(item)]
        start = element.get("start", "1")
        first_number = int(start) if start.isdecimal() and len(start) < 6 else 1
        return [Listing([as_blocks(item) for item in items], first_number if is_numbered else None)]

    def _definitions(self, element: HtmlElement) -> Flow:
        """A term that asks is a heading. Any other opens its definition."""
        found: Flow = []
        terms: list[str] = []
        for child in filter(self._visibility.is_content, element.xpath("./dt | ./dd | ./div/dt | ./div/dd")):
            if child.tag == "dt":
                terms.append(self._text(child))
                continue
            term, definition, terms = ", ".join(terms), self.flow(child), []
            if asks(term):
                found += _closed([Heading(term, PANEL_LEVEL, "", True), *definition])
            elif term and definition and isinstance(definition[0], Paragraph):
                found += [Paragraph([Run(f"{term.rstrip(':')}: "), *definition[0].runs]), *definition[1:]]
            else:
                found += [*_paragraph([Run(term)]), *definition]
        return found + _paragraph([Run(", ".join(terms))])

    def _style(self, element: HtmlElement, outer: Run) -> Run:
        if element.tag in ("b", "strong"):
            return outer._replace(is_bold=True)
        if element.tag in ("code", "tt", "samp"):
            return outer._replace(is_code=True)
        return outer._replace(link=self._address(element.get("href", ""))) if element.tag == "a" else outer

    def _address(self, href: str) -> str:
        """Only what a reader could follow from the chat."""
        try:
            address = urljoin(self._url, href.strip()) if href else ""
        except ValueError:
            return ""
        if not re.match(r"\w+:", href):  # a link to another source file is published as this page was
            address = re.sub(r"\.mdx?(?=#|$)", ".html" if self._url.endswith(".html") else "", address)
        is_public = address.startswith(("http://", "https://", "mailto:", "tel:"))
        return quote(address, safe="%/:?#@!$&'*+,;=~") if is_public else ""

    def _runs(self, element: HtmlElement, outer: Run) -> Iterator[Run]:
        style = self._style(element, outer)
        if element.tag == "br":
            yield style._replace(text="\n")
        elif element.tag == "sup" and re.fullmatch(r"[\d+-]+", element.text_content()):
            yield style._replace(text=element.text_content().translate(_SUPERSCRIPTS))  # or £5¹ would read as £51
        elif element.tag != "button" or is_toggle(element) or _is_in_a_sentence(element):
            yield style._replace(text=_spaced(element.text))
            for child in element:
                if self._visibility.is_content(child):
                    yield from self._runs(child, style)
                gap = " " if child.tag in _BLOCKS else ""
                yield style._replace(text=gap + _spaced(child.tail))

    def _text(self, element: HtmlElement) -> str:
        return " ".join("".join(run.text for run in self._runs(element, _PLAIN)).split())

    def _cell(self, element: HtmlElement) -> grids.Cell:
        blocks = as_blocks(self.flow(element))
        text = "; ".join(line for block in blocks for line in _lines(block)).replace(".; ", ". ").replace(":; ", ": ")
        runs = [run for block in blocks if isinstance(block, Paragraph) for run in block.runs if run.text.strip()]
        is_bold = bool(runs) and all(run.is_bold for run in runs)
        return grids.Cell(text.translate(_TICKS) or _icon(element), element.tag == "th", is_bold)


def _is_in_a_sentence(element: HtmlElement) -> bool:
    return bool((element.getparent().text or "").strip() or (element.tail or "").strip())


def _gap_before(element: HtmlElement) -> str:
    """Style sheets set neighbouring spans apart, as a name is from its price."""
    before = element.getprevious()
    if element.tag != "span" or before is None or before.tag != "span" or before.tail:
        return ""
    parent, last, first = element.getparent(), before.text_content()[-1:], element.text_content()[:1]
    is_spread = "flex" in f"{parent.get('class')} {parent.get('style')}" or before.get("class") != element.get("class")
    if not is_spread or not last.isalnum() or first.islower() or next(element.iterancestors("code"), None) is not None:
        return ""
    return ", " if last.isdigit() and first.isdigit() else " " if first.isalnum() or first in "$£€" else ""


def _tab_label(panel: HtmlElement) -> str:
    """The tab that names it, or else the one at its position."""
    if panel.get("role") != "tabpanel":
        return ""
    tabs = panel.xpath("preceding::*[@role='tablist'][1]//*[@role='tab']")
    named = [tab for tab in tabs if tab.get("aria-controls", "-") == panel.get("id")]
    position = int(panel.xpath("count(preceding-sibling::*[@role='tabpanel'])"))
    return " ".join("".join(tab.text_content() for tab in named[:1] or tabs[position : position + 1]).split())


def _priced_card(element: HtmlElement, inner: Flow) -> list[str]:
    """One of a run of like boxes, each with a name and a price, as on a menu."""
    kind, texts = element.get("class"), [item.text for item in inner if isinstance(item, Paragraph)]
    neighbours = (own for own in (element.getprevious(), element.getnext()) if own is not None)
    if not kind or not 1 < len(texts) == len(inner) <= 4 or not any(own.get("class") == kind for own in neighbours):
        return []
    prices = [text for text in texts if _PRICE.fullmatch(text)]
    return [*(text for text in texts if text not in prices), *prices] if len(prices) == 1 else []


def _spaced(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def _paragraph(runs: list[Run]) -> Flow:
    """Collapses white space across runs, as a browser does."""
    kept: list[Run] = []
    for run in runs:
        text = run.text.lstrip(" ") if not kept or kept[-1].text.endswith((" ", "\n")) else run.text
        if text and (kept or text.strip()):
            kept.append(run._replace(text=text))
    while kept and not kept[-1].text.strip():
        kept.pop()
    if not kept:
        return []
    return [Paragraph([*kept[:-1], kept[-1]._replace(text=kept[-1].text.rstrip())])]


def _anchor(heading: HtmlElement) -> str:
    inner = heading.xpath("@id | .//a/@name | .//a/@id | .//span/@id")
    parent = heading.getparent()
    opens_parent = heading.getprevious() is None or parent.tag == "section"
    return quote(inner[0] if inner else parent.get("id", "") if opens_parent else "", safe="%/:")


def _has_headings(flow: Flow) -> bool:
    return any(isinstance(item, Heading) for item in flow)


def _opens_panel(flow: Flow) -> bool:
    return isinstance(flow[0], Heading) and (flow[0].opens_panel or asks(flow[0].text))


def _closed(flow: Flow) -> Flow:
    """Text after the element that holds a question and its answer is no part of that answer."""
    first = flow[0] if len(flow) > 1 else None
    if isinstance(first, Heading) and first.opens_panel and not isinstance(flow[-1], PanelEnd):
        flow.append(PanelEnd(first.level))
    return flow


def as_blocks(flow: Flow) -> list[Block]:
    return [
        Paragraph([Run(item.text, is_bold=True)]) if isinstance(item, Heading) else item
        for item in flow
        if not isinstance(item, PanelEnd)
    ]


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph | Code):
        yield from filter(None, map(str.strip, block.text.split("\n")))
    elif isinstance(block, Listing):
        yield from (line for item in block.items for child in item for line in _lines(child))
    elif isinstance(block, Note):
        yield from (line for child in block.blocks for line in _lines(child))
    else:
        yield from (", ".join(filter(None, row)) for row in (block.header, *block.rows) if row)


def _is_navigation(listing: HtmlElement) -> bool:
    """A list or a row that is nothing but links within the site, such as a table of contents."""
    if next(listing.iterancestors("li"), None) is not None:
        return False
    before = listing.getprevious()
    if before is not None and before.text_content().rstrip().endswith(":") and len(listing) <= _FEW_LINKS:
        return False  # it ends that sentence
    links = [link for link in listing.iter("a") if not re.match(r"\w+:", link.get("href", "none:"))]
    linked = sum(len("".join(link.text_content().split())) for link in links)
    return linked > 0.9 * len("".join(listing.text_content().split()))


def _icon(cell: HtmlElement) -> str:
    """What a cell that holds only a picture says."""
    names = " ".join(cell.xpath(".//*/@alt | .//*/@aria-label | .//*/@title | .//*/@class | .//*/@data-icon"))
    names = names.translate(_TICKS).strip() or " ".join(Path(source).stem for source in cell.xpath(".//img/@src"))
    if _CROSS.search(names):
        return "No"
    described = (text for text in cell.xpath(".//img/@alt") if not _FILE_NAME.fullmatch(text))
    return "Yes" if _TICK.search(names) else " ".join(described)
