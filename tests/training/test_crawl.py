import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot.content.settings import load_settings
from models.errors import ChinwagError
from tests.helpers import assistant_of, conversation_with, local_site, run_command
from tests.training.test_documents import pdf
from training.build import current_build
from training.crawling import site as limits
from training.crawling.crawl import crawl

FURNITURE = (
    "<div>Winter sale now on</div><ul><li><a href=/help/>Home</a></ul>{}<div>Acme Ltd, all rights reserved</div>"
)


class Site:
    """A path gives a page's HTML, a file's bytes, a status, or a redirect's (target,)."""

    def __init__(self):
        self.requested, self.sent = [], []
        self.pages = {
            "/robots.txt": b"User-agent: *\nDisallow: /help/private",
            "/help/": "<h1>Help</h1><p>Read about <a href=returns#top>returns</a>, <a href=private>staff</a>, <a href=/shop>the shop</a>, <a href=old>hours</a> and <a href=/files/sizes.pdf>sizes</a>.",
            "/help/returns": "<h1>Returns</h1><h2 id=window>Time limit</h2><p>Items can be returned within 30 days.",
            "/help/old": ("/help/hours",),
            "/help/hours": "<h1>Hours</h1><p>We open at nine.",
            "/help/unlinked": "<h1>Repairs</h1><p>Repairs take a week.",
            "/help/private": "<p>The safe is behind the clock.",
            "/shop": "<p>Buy now.",
            "/files/sizes.pdf": pdf({(10, 10): "Our coats run one size large."}),
        }

    def respond(self, request):
        self.requested.append(request.path)
        page, headers = self.pages.get(request.path, 404), {}
        if isinstance(page, tuple):
            page, headers = 302, {"location": page[0]}
        body = FURNITURE.format(page).encode() if isinstance(page, str) else page if isinstance(page, bytes) else b""
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        status = page if isinstance(page, int) else 304 if request.headers["if-none-match"] == tag else 200
        request.send_response(status)
        kind = "text/html" if isinstance(page, str) else "application/octet-stream"
        for name, value in (headers | {"etag": tag, "content-type": kind}).items():
            request.send_header(name, value)
        request.end_headers()
        if status == 200:
            self.sent.append(request.path)
            request.wfile.write(body)


@pytest.fixture
def site():
    own = Site()
    handler = type(
        "Handler",
        (BaseHTTPRequestHandler,),
        {"do_GET": lambda request: own.respond(request), "log_message": lambda *_: None},
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        own.url = f"http://127.0.0.1:{server.server_port}"
        own.pages["/sitemap.xml"] = f"<urlset><url><loc>{own.url}/help/unlinked</loc></url></urlset>".encode()
        yield own
        server.shutdown()


def crawled(site, folder, most=100):
    report = "\n".join(crawl(f"{site.url}/help/", folder / "docs", most, 1000))
    return report, " ".join(passage.text for passage in current_build(folder, load_settings(folder)).content.passages)


async def test_one_command_makes_a_bot_whose_citations_link(site, tmp_path):
    result = run_command("crawl", f"{site.url}/help/", tmp_path / "new", "--rate", 1000)
    assert result.returncode == 0 and "5 new" in result.stdout
    reply = await conversation_with(assistant_of(tmp_path / "new")).say("How long do I have to return an item?")
    assert "30 days" in reply.text
    assert (reply.citations[0].title, reply.citations[0].url) == (
        "Returns – Time limit",
        f"{site.url}/help/returns#window",
    )


def test_it_keeps_to_the_address_and_the_rules_and_drops_the_furniture(site, tmp_path):
    with local_site(lambda _: (200, "text/html", [b"Elsewhere."])) as (other, strayed):
        site.pages["/help/away"] = (f"{other}/help/",)
        site.pages["/help/hours"] += f"<p>See <a href=away>this</a> or <a href={other}/help/a.pdf>that</a>."
        _, text = crawled(site, tmp_path)
    assert all(fact in text for fact in ("30 days", "at nine", "take a week", "one size large"))
    assert "sale" not in text and "reserved" not in text
    assert not strayed and not {"/help/private", "/shop"} & set(site.requested)


def test_a_second_run_fetches_what_changed_and_removes_what_has_gone(site, tmp_path):
    crawled(site, tmp_path)
    site.sent.clear()
    site.pages["/help/hours"] = "<h1>Hours</h1><p>We open at ten."
    del site.pages["/help/returns"]
    report, text = crawled(site, tmp_path)
    assert [path for path in site.sent if "." not in path[-4:]] == ["/help/hours"]
    assert "1 changed, 3 unchanged, 1 removed" in report
    assert "at ten" in text and "at nine" not in text and "30 days" not in text


@pytest.mark.parametrize("path", ["/help/", "/help/returns", "/sitemap.xml"])
def test_a_failing_server_loses_nothing(site, tmp_path, path):
    _, before = crawled(site, tmp_path)
    site.pages[path] = 503
    report, after = crawled(site, tmp_path)
    assert after == before and "answered 503" in report


def test_a_site_that_is_down_or_empty_changes_nothing(site, tmp_path):
    crawled(site, tmp_path)
    files = sorted((tmp_path / "docs").rglob("*"))
    for pages, message in (({}, "No page could be read"), ({"/robots.txt": 500}, "robots.txt")):
        site.pages = pages
        with pytest.raises(ChinwagError, match=message):
            crawled(site, tmp_path)
    assert sorted((tmp_path / "docs").rglob("*")) == files


def test_limits_and_a_scan_are_reported_and_the_rest_builds(site, tmp_path, monkeypatch):
    assert "Stopped at 2 pages" in crawled(site, tmp_path, most=2)[0]
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    site.pages |= {"/files/sizes.pdf": pdf(None), "/help/hours": "<p>" + "Long. " * 50_000}
    report, text = crawled(site, tmp_path)
    assert "sizes.pdf, page 1: a scan" in report and "hours was not read: it is larger" in report
    assert "30 days" in text


def test_a_maintenance_page_at_every_address_loses_no_other_page(site, tmp_path):
    crawled(site, tmp_path)
    site.pages = dict.fromkeys(site.pages, "<h1>Back soon</h1><p>We are doing some work on the site.")
    report, text = crawled(site, tmp_path)
    assert "earlier pages were kept" in report
    assert all(fact in text for fact in ("within 30 days", "open at nine", "take a week", "one size large"))


def test_it_keeps_to_the_delay_that_the_site_asks_for(site, tmp_path, monkeypatch):
    site.pages["/robots.txt"], pauses = b"User-agent: *\nCrawl-delay: 30", []
    monkeypatch.setattr(limits.time, "sleep", pauses.append)
    crawl(f"{site.url}/help/", tmp_path / "docs", 100, 1000)
    assert sum(pause > 10 for pause in pauses) == len(site.requested) - 2  # robots.txt, and the request after it
