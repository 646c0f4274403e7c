"""Polite requests to one site: within its robots.txt, at a limited rate, and never off it."""

import io
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import httpx
from lxml import etree
from protego import Protego

from models.errors import ChinwagError

AGENT = "chinwag"
MOST_BYTES = 20_000_000  # of one file
MOST_SECONDS = 60  # for one file
MOST_REDIRECTS, MOST_SITEMAPS, LONGEST_DELAY = 5, 50, 60
_TRACKING = re.compile(r"utm_\w+|fbclid|gclid")
_WANTED_TYPES = ("html", "pdf")


class Fetched(NamedTuple):
    url: httpx.URL
    status: int
    headers: httpx.Headers
    content: bytes


class Failed(Exception):
    """The page may still exist."""


class TooLarge(Failed):
    pass


def resolved(base: httpx.URL, link: str) -> httpx.URL | None:
    """Without its fragment and tracking marks."""
    try:
        url = base.join(link.strip())
        url = url.copy_with(fragment=None, path=url.path or "/") if url.host else url
        for name in filter(_TRACKING.fullmatch, list(url.params)):
            url = url.copy_remove_param(name)
    except (httpx.InvalidURL, ValueError):
        return None
    return url if url.scheme in ("http", "https") and url.host else None


class Site:
    def __init__(self, start: httpx.URL, client: httpx.Client, per_second: float) -> None:
        self.start, self._client = start, client
        self._pause, self._next_request = 1 / per_second, 0.0
        last = start.path.rpartition("/")[2]
        self._prefix = start.path.removesuffix(last) if "." in last else f"{start.path.rstrip('/')}/"
        self._robots = Protego.parse("")

    def read_robots(self) -> None:
        """As RFC 9309 has it: a missing file allows everything, and a failing server nothing."""
        try:
            found = self._followed(self.start.join("/robots.txt"))
        except Failed as error:
            raise ChinwagError(
                f"Cannot read {self.start.join('/robots.txt')}: {error}. Nothing was changed."
            ) from error
        if found and found.status == 200:
            self._robots = Protego.parse(found.content.decode("utf-8-sig", "replace"))
        self._pause = max(self._pause, min(self._robots.crawl_delay(AGENT) or 0, LONGEST_DELAY))

    def is_own(self, url: httpx.URL) -> bool:
        """The same host and port; http may become https."""
        return (url.host, url.port) == (self.start.host, self.start.port) and url.scheme in (self.start.scheme, "https")

    def covers(self, url: httpx.URL) -> bool:
        """A linked PDF may lie anywhere on the site."""
        is_under = f"{url.path}/".startswith(self._prefix) or url.path.lower().endswith(".pdf")
        return self.is_own(url) and is_under and self.allows(url)

    def allows(self, url: httpx.URL) -> bool:
        return bool(self._robots.can_fetch(str(url), AGENT))

    def listed(self) -> Iterator[httpx.URL]:
        """The pages in its sitemaps."""
        named = [*self._robots.sitemaps, "/sitemap.xml", f"{self._prefix}sitemap.xml"]
        sitemaps = list(dict.fromkeys(filter(None, (resolved(self.start, link) for link in named))))
        for number, sitemap in enumerate(sitemaps):  # an index adds to the list
            is_wanted = number < MOST_SITEMAPS and self.is_own(sitemap) and self.allows(sitemap)
            found = self._followed(sitemap) if is_wanted else None
            for kind, link in _locations(found.content) if found and found.status == 200 else ():
                if (url := resolved(sitemap, link)) and kind == "url":
                    yield url
                elif url and url not in sitemaps:
                    sitemaps.append(url)

    def _followed(self, url: httpx.URL) -> Fetched | None:
        for _ in range(MOST_REDIRECTS):
            found = self.get(url, {}, any_type=True)
            if "location" not in found.headers or found.status < 300:
                return found
            target = resolved(url, found.headers["location"])
            if not target or not self.is_own(target):
                break
            url = target
        return None

    def get(self, url: httpx.URL, headers: Mapping[str, str], any_type: bool = False) -> Fetched:
        """One request. The body of a file that cannot be read is not downloaded."""
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        self._next_request, deadline = time.monotonic() + self._pause, time.monotonic() + MOST_SECONDS
        body = io.BytesIO()
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                if response.status_code >= 500 or response.status_code in (408, 429):
                    raise Failed(f"the server answered {response.status_code}")
                kind = response.headers.get("content-type", "")
                is_wanted = any_type or any(own in kind for own in _WANTED_TYPES) or url.path.lower().endswith(".pdf")
                for chunk in response.iter_bytes() if is_wanted and response.status_code == 200 else ():
                    if body.write(chunk) and body.tell() > MOST_BYTES:
                        raise TooLarge(f"it is larger than {MOST_BYTES // 1_000_000} MB")
                    if time.monotonic() > deadline:
                        raise Failed(f"it took more than {MOST_SECONDS} seconds")
        except httpx.HTTPError as error:
            raise Failed(str(error) or type(error).__name__) from error
        return Fetched(url, response.status_code, response.headers, body.getvalue())


def _locations(sitemap: bytes) -> Iterator[tuple[str, str]]:
    """Each address, and whether it is of a `url` or of another `sitemap`."""
    try:
        if sitemap.startswith(b"\x1f\x8b"):
            sitemap = zlib.decompressobj(wbits=31).decompress(sitemap, 5 * MOST_BYTES)
        root = etree.fromstring(sitemap.strip(), etree.XMLParser(resolve_entities=False))
    except (zlib.error, etree.XMLSyntaxError):  # many sites answer every address with a page
        return
    for location in root.iter("{*}loc"):
        if (kind := etree.QName(location.getparent()).localname) in ("url", "sitemap"):
            yield kind, location.text or ""
