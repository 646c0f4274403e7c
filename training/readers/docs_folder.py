"""The files of `docs/`: which are read, their public addresses, and what is passed over."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import quote

from bot.content.documents import Block, Page, Section, stretches
from bot.content.passages import Passage, passages_of
from models.errors import ChinwagError
from training.crawling import manifest
from training.readers import documents, tables

_OTHER_DOCUMENTS = (".doc", ".odt", ".rtf", ".ppt", ".odp", ".epub", ".pages", ".key", ".mht", ".mhtml", ".adoc")
_KINDS = {
    "picture": ".png .jpg .jpeg .gif .svg .webp .ico .avif .bmp .tif .tiff .heic".split(),
    "style sheet": ".css .scss .sass .less".split(),
}
_LICENCE = re.compile(r"(?:LICEN[CS]E|COPYING|NOTICE)(?:[-_.].*)?")
_SOURCE_SUFFIX = re.compile(r"\.(?:md|markdown|mdx|rst)$", re.IGNORECASE)
_ON_MOST_PAGES, _FEWEST_PAGES = 0.7, 3


class DocsFolder:
    def __init__(self, root: Path, docs_url: str) -> None:
        self._root, self._docs_url = root, docs_url
        self._crawled = manifest.addresses(root / "docs")
        self._passages: list[Passage] = []
        self._sites: dict[Path, list[Page]] = defaultdict(list)
        self._passed_over: Counter[str] = Counter()

    def wants(self, path: Path) -> bool:
        """Counts what it does not."""
        suffix = path.suffix.lower()
        if suffix in (*_OTHER_DOCUMENTS, *tables.SUFFIXES):
            remedy = "Move it to faq/, or save it as HTML" if suffix in tables.SUFFIXES else "Save it as one of those"
            raise ChinwagError(f"{path}: docs/ takes {', '.join(documents.SUFFIXES)} files. {remedy}, or move it out.")
        if _LICENCE.fullmatch(path.name):
            self._passed_over["licence"] += 1
        elif suffix not in documents.SUFFIXES:
            self._passed_over[next((kind for kind, own in _KINDS.items() if suffix in own), "other file")] += 1
        else:
            return True
        return False

    def read(self, path: Path) -> None:
        page = documents.read_document(path, path.relative_to(self._root).as_posix(), self._address(path))
        if path in self._crawled and path.suffix == ".html":
            self._sites[self._crawled[path].folder].append(page)
        else:
            self._keep(page)

    def finish(self) -> tuple[list[Passage], list[str]]:
        """The passages, and a note for the build's summary."""
        for pages in self._sites.values():
            _drop_furniture(pages)
            for page in pages:
                self._keep(page)
        counts = [f"{count} {kind}{'s' if count > 1 else ''}" for kind, count in self._passed_over.most_common()]
        return self._passages, [f"Passed over in docs/: {', '.join(counts)}."] if counts else []

    def _keep(self, page: Page) -> None:
        passages = passages_of(page)
        self._passages += passages
        if not passages:
            self._passed_over["empty page"] += 1

    def _address(self, path: Path) -> str:
        if path in self._crawled:
            return self._crawled[path].url
        if not self._docs_url:
            return ""
        relative = quote(path.relative_to(self._root / "docs").as_posix(), errors="replace")
        base, marked, ending = self._docs_url.partition("{page}")
        base = base if marked else f"{base.rstrip('/')}/"
        page, is_source = _SOURCE_SUFFIX.subn("", relative)
        if not is_source:
            return base + relative
        folder, is_index = re.subn(r"(?:^|(?<=/))(?:_?index|README)$", "", page)
        return base + folder if is_index else base + page + ending


def _drop_furniture(pages: list[Page]) -> None:
    """Menus, banners and footers that no markup names as such: they stand on nearly every page of a site."""
    on_each = ({repr(block) for own in stretches(page.content) for block in own.blocks} for page in pages)
    counts = Counter(block for blocks in on_each for block in blocks)
    furniture = {block for block, count in counts.items() if count >= max(_FEWEST_PAGES, _ON_MOST_PAGES * len(pages))}

    def without(content: list[Block | Section]) -> list[Block | Section]:
        return [
            Section(child.heading, child.anchor, without(child.content)) if isinstance(child, Section) else child
            for child in content
            if isinstance(child, Section) or repr(child) not in furniture
        ]

    for page in pages:
        page.content = without(page.content)
