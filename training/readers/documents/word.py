"""Word files to HTML."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path

import mammoth
from lxml import etree

from training.readers import office

_NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
_IS_ON = "[not(@w:val='0' or @w:val='false' or @w:val='off')]"
_HIDES = f"w:rPr/*[self::w:vanish or self::w:strike or self::w:dstrike]{_IS_ON}"
_NUMBER_MARK = "\ue000(\\d+)\ue001"
_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
r[style-name='Strong'] => strong
"""


def to_html(path: Path) -> str:
    with office.opening(path, "a Word file") as archive:
        no_pictures = mammoth.images.img_element(lambda _: {})
        html = mammoth.convert_to_html(_prepared(archive), style_map=_STYLES, convert_image=no_pictures)
        margins = "".join(f"<p>{escape(line)}</p>" for line in dict.fromkeys(_margin_lines(archive)))
    shown = re.sub(r"<input [^>]*>", lambda box: "☒ " if "checked" in box[0] else "☐ ", margins + html.value)
    shown = re.sub(rf"<ol>(<li>(?:<[^<>]+>)*){_NUMBER_MARK}", r'<ol start="\2">\1', shown)
    shown = re.sub(_NUMBER_MARK, "", shown)
    # A footnote's number would be read as part of the figure before it.
    return shown.replace('<sup><a href="#footnote-', '<sup class="footnote"><a href="#footnote-')


def _margin_lines(archive: zipfile.ZipFile) -> Iterator[str]:
    """The headers and footers, which mammoth leaves out. They often hold the only title, date or phone number."""
    names = (name for name in archive.namelist() if re.fullmatch(r"word/(?:header|footer)\d*\.xml", name))
    for name in sorted(names, reverse=True):
        margin = etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False))
        for paragraph in margin.xpath("//w:p[not(.//w:p)]", namespaces=_NAMESPACES):
            pieces = paragraph.xpath(
                f".//w:r[not({_HIDES})]/*[self::w:t or self::w:tab or self::w:br]", namespaces=_NAMESPACES
            )
            fields = " ".join(paragraph.xpath(".//w:instrText/text() | .//@w:instr", namespaces=_NAMESPACES))
            for part in "".join(piece.text or "\n" for piece in pieces).split("\n"):
                is_page_number = "PAGE" in fields and len(part.split()) <= 4 and re.search(r"\d\W*$", part)
                if part.strip() and not is_page_number:
                    yield part.strip()


def _mark_numbers(document: etree._Element) -> None:
    """mammoth starts a list afresh after a picture or a note, so each item is given its place in its list."""
    counts: Counter[str] = Counter()
    for paragraph in document.xpath("//w:p[w:pPr/w:numPr[not(w:ilvl/@w:val > 0)]]", namespaces=_NAMESPACES):
        counts[listing := paragraph.xpath("string(w:pPr/w:numPr/w:numId/@w:val)", namespaces=_NAMESPACES)] += 1
        for text in paragraph.xpath("(.//w:t[normalize-space()])[1]", namespaces=_NAMESPACES):
            text.text = f"\ue000{counts[listing]}\ue001{text.text}"


def _prepared(archive: zipfile.ZipFile) -> io.BytesIO:
    """A copy for mammoth, which would show what Word hides."""
    parser = etree.XMLParser(resolve_entities=False)
    hiding_styles, mended = set(), {}
    if "word/styles.xml" in archive.namelist():
        styles = etree.fromstring(archive.read("word/styles.xml"), parser)
        hiding_styles = set(styles.xpath(f"//w:style[{_HIDES}]/@w:styleId", namespaces=_NAMESPACES))
        for style in styles.xpath("//w:style[not(@w:type and @w:styleId)]", namespaces=_NAMESPACES):
            styles.remove(style)  # Word allows it, and mammoth does not
        mended["word/styles.xml"] = etree.tostring(styles)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as cleaned:
        for name in archive.namelist():
            content = b"" if name.startswith("word/media/") else mended.get(name) or archive.read(name)
            if name.startswith("word/document") and name.endswith(".xml"):
                document = etree.fromstring(content, parser)
                hidden = document.xpath(f"//w:r[{_HIDES}]", namespaces=_NAMESPACES)
                for style in document.xpath("//w:r/w:rPr/w:rStyle | //w:p/w:pPr/w:pStyle", namespaces=_NAMESPACES):
                    if style.get(f"{{{_NAMESPACES['w']}}}val") in hiding_styles:
                        hidden.append(style.getparent().getparent())
                for element in hidden:
                    element.clear()
                _mark_numbers(document)
                content = etree.tostring(document)
            cleaned.writestr(name, content)
    return copy
