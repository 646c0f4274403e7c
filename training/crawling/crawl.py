"""Saves the pages under an address into a bot's `docs/`, and brings them up to date the next time."""

import hashlib
import re
import tempfile
from collections import Counter, deque
from pathlib import Path

import httpx
from tqdm import tqdm

from models.errors import ChinwagError
from training.crawling import manifest
from training.crawling.manifest import Saved
from training.crawling.site import AGENT, Failed, Fetched, Site, TooLarge, resolved
from training.readers import documents
from training.readers.documents import html

_NOT_A_PAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|css|js|zip|gz|mp[34]|woff2?|txt|xml|json|exe|dmg)$")
_GONE = (404, 410)


def crawl(address: str, docs: Path, most_pages: int, per_second: float) -> list[str]:
    """Returns a report."""
    start = resolved(httpx.URL(), address)
    if not start:
        raise ChinwagError(f"{address} is not a web address. Write it in full, as in https://example.com/help/.")
    with httpx.Client(headers={"User-Agent": AGENT}, timeout=20) as client:
        site = Site(start, client, per_second)
        site.read_robots()
        if not site.allows(start):
            raise ChinwagError(f"The site's robots.txt does not let {AGENT} read {start}. Allow it there first.")
        return _Crawl(site, docs / _slug(f"{start.host} {start.port or ''} {start.path}"), most_pages).run()


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text, flags=re.ASCII).strip("-").lower()[:80]


class _Crawl:
    def __init__(self, site: Site, folder: Path, most_pages: int) -> None:
        self._site, self._folder, self._most_pages = site, folder, most_pages
        self._manifest = manifest.load(folder)
        self._waiting: deque[httpx.URL] = deque()
        self._seen: set[httpx.URL] = set()
        self._present: set[str] = set()
        self._bodies: set[bytes] = set()
        self._counts: Counter[str] = Counter()
        self._notes: list[str] = []
        self._is_complete = True

    def run(self) -> list[str]:
        self._add([self._site.start])
        try:
            self._add(list(self._site.listed()))
        except Failed as error:
            self._failed("The sitemap", error)
        try:
            self._visit_all()
            if not any(self._manifest.pages[url].file for url in self._present):
                raise ChinwagError("\n".join([f"No page could be read under {self._site.start}.", *self._notes[:5]]))
            if self._is_complete:
                self._remove_the_missing()
        finally:
            if self._manifest.pages:
                manifest.save(self._folder, self._manifest)
        counts = ", ".join(f"{self._counts[name]} {name}" for name in ("new", "changed", "unchanged", "removed"))
        kept = [] if self._is_complete else ["The crawl was not complete, so no earlier page was removed."]
        return [*self._notes[:20], *kept, f"Pages in {self._folder}: {counts}."]

    def _remove_the_missing(self) -> None:
        """A site that is down for maintenance links to nothing, so if most pages are missing, it must say that they are gone."""
        saved = {url for url, own in self._manifest.pages.items() if own.file}
        is_suspect = len(saved - self._present) > len(saved) / 2
        for url in self._manifest.pages.keys() - self._present:
            if not is_suspect or url not in saved or self._is_gone(httpx.URL(url)):
                self._remove(url)
        if kept := len((saved & self._manifest.pages.keys()) - self._present):
            self._notes.insert(
                0,
                f"Most of the site is missing, so {kept} earlier pages were kept. If they have gone, delete {self._folder} and crawl again.",
            )

    def _is_gone(self, url: httpx.URL) -> bool:
        try:
            return not self._site.allows(url) or self._site.get(url, {}).status in _GONE
        except Failed:
            return False

    def _visit_all(self) -> None:
        with tqdm(desc="Crawling", unit="page", delay=1) as bar:
            for visited in range(1, self._most_pages + 1):
                if not self._waiting:
                    return
                url = self._waiting.popleft()
                try:
                    self._visit(url)
                except Failed as error:
                    self._failed(str(url), error)
                bar.total = min(self._most_pages, visited + len(self._waiting))
                bar.update()
        if self._waiting:
            self._is_complete = False
            self._notes.insert(0, f"Stopped at {self._most_pages} pages. Raise --max-pages to get the rest.")

    def _add(self, urls: list[httpx.URL]) -> None:
        for url in urls:
            if url not in self._seen and self._site.covers(url) and not _NOT_A_PAGE.search(url.path):
                self._seen.add(url)
                self._waiting.append(url)

    def _failed(self, name: str, error: Failed) -> None:
        self._notes.append(f"{name} was not read: {error}.")
        self._is_complete &= isinstance(error, TooLarge)

    def _visit(self, url: httpx.URL) -> None:
        before = self._manifest.pages.get(str(url))
        is_intact = before is not None and (self._folder / before.file).exists()
        validators = {"If-None-Match": before.etag, "If-Modified-Since": before.last_modified} if before else {}
        found = self._site.get(url, {name: value for name, value in validators.items() if value and is_intact})
        if found.status == 304 and before:
            self._keep(url, before, "unchanged")
        elif 300 <= found.status < 400:
            target = resolved(url, found.headers.get("location", ""))
            if not target or not self._site.covers(target):
                self._notes.append(
                    f"{url} leads to {target}, which is not under the address. Crawl that if it is yours."
                )
            self._add([target] if target else [])
        elif found.status == 200 and found.content:
            self._save(found, before)
        elif found.status not in (200, *_GONE) and (before or url == self._site.start):
            raise Failed(f"the server answered {found.status}")

    def _save(self, found: Fetched, before: Saved | None) -> None:
        is_pdf = found.content.startswith(b"%PDF")
        content, links, is_indexed = (found.content, [], True) if is_pdf else _page(found)
        digest = hashlib.sha256(str(found.url).encode()).hexdigest()[:6]
        stem = _slug(found.url.path.rstrip("/").rpartition("/")[2].rsplit(".", 1)[0]) or "index"
        name = f"{stem}.{digest}{'.pdf' if is_pdf else '.html'}"
        body = hashlib.sha256(content).digest()
        if not is_indexed or body in self._bodies or not self._is_readable(found, name, content):
            name = ""
        self._bodies.add(body)
        path = self._folder / name
        change = "new" if not path.is_file() else "unchanged" if path.read_bytes() == content else "changed"
        if before and before.file and not name:  # it is removed at the end, if all else went well
            self._add([httpx.URL(link) for link in links])
            return
        if before and before.file != name:
            self._remove(str(found.url))
        if name:
            manifest.write(path, content)
        headers = found.headers if name else httpx.Headers()  # a copy may become the only one, so it is fetched again
        saved = Saved(
            file=name, etag=headers.get("etag", ""), last_modified=headers.get("last-modified", ""), links=links
        )
        self._keep(found.url, saved, change)

    def _keep(self, url: httpx.URL, saved: Saved, change: str) -> None:
        self._manifest.pages[str(url)] = saved
        self._present.add(str(url))
        if saved.file:
            self._counts[change] += 1
            self._bodies.add(hashlib.sha256((self._folder / saved.file).read_bytes()).digest())
        self._add([httpx.URL(link) for link in saved.links])

    def _is_readable(self, found: Fetched, name: str, content: bytes) -> bool:
        """One scanned PDF must not stop the whole site from building."""
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch) / name).write_bytes(content)
            try:
                documents.read_document(path, name)
            except ChinwagError as error:
                self._notes.append(f"Left out: {str(error).replace(str(path), str(found.url))}")
                return False
        return True

    def _remove(self, url: str) -> None:
        if file := self._manifest.pages.pop(url).file:
            (self._folder / file).unlink(missing_ok=True)
            self._counts["removed"] += 1


def _page(found: Fetched) -> tuple[bytes, list[str], bool]:
    """The page in UTF-8, its links on the site, and whether it lets itself be indexed."""
    from bs4.dammit import UnicodeDammit

    declared = httpx.Response(200, headers={"content-type": found.headers.get("content-type", "")}).charset_encoding
    text = UnicodeDammit(found.content, [declared] if declared else [], is_html=True).unicode_markup or ""
    try:
        root = html.parse(text)
    except html.TooDeep:
        return text.encode(), [], True
    rules = f"{root.xpath('string(//meta[@name=$name]/@content)', name='robots')} {found.headers.get('x-robots-tag')}".lower()
    base = resolved(found.url, root.xpath("string(//base/@href)")) or found.url
    links = (resolved(base, link) for link in ([] if "nofollow" in rules else root.xpath("//a/@href")))
    own = dict.fromkeys(str(link) for link in links if link and link.host == found.url.host)
    return text.encode(), list(own), "noindex" not in rules
