"""The widget on other sites. `localhost` and 127.0.0.1 are two sites to a browser."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import last_reply, local_site, photograph, required, say, write

HOSTILE = "iframe{height:auto!important} button{display:none!important} *{color:red!important} body{transform:scale(.5);height:3000px}"


@pytest.fixture
def sites(small_bot):
    """The bot, and a shop's address. The shop has the Content-Security-Policy that the docs give."""
    server = Server(small_bot, handoff__enabled=True, server__api_key="k")

    def shop(_):
        policy = f"default-src 'none'; style-src-elem 'unsafe-inline'; script-src {server.url}; frame-src {server.url}; connect-src {server.url} {server.url.replace('http', 'ws')}"
        head = f'<!doctype html><html lang="en"><meta http-equiv="Content-Security-Policy" content="{policy}"><title>Shop</title><style>{HOSTILE}</style>'
        return (
            200,
            "text/html",
            [f'{head}<h1>Shop</h1><script src="{server.url}/widget.js" data-color="#7a2e8e" defer></script>'.encode()],
        )

    with local_site(shop) as (site, _), server:
        yield server, site.replace("127.0.0.1", "localhost")


def allow(server, site):
    write(server.folder, {"config.toml": f'[generator]\nbackend = "off"\n[server]\norigins = ["{site}"]'})


def test_it_says_what_to_add_withstands_the_page_stays_open_and_shows_unread_replies(sites, page):
    server, site = sites
    page.goto(site)
    page.get_by_role("button", name="Chat").click()
    expect(page.get_by_role("status")).to_contain_text(f'Add "{site}" to [server] origins')
    allow(server, site)
    frame = page.frame_locator("iframe")
    say(frame, "when do you open?")
    expect(last_reply(frame)).to_contain_text("nine")
    expect(frame.locator(".user .bubble")).to_have_css("background-color", "rgb(122, 46, 142)")
    assert page.locator("iframe").bounding_box() == {"x": 874, "y": 24, "width": 390, "height": 620}
    photograph(page, "widget")
    frame.get_by_role("button", name="Copy").click()
    page.goto(f"{site}/next")
    expect(last_reply(frame)).to_contain_text("nine")
    say(frame, "talk to a person")
    expect(frame.get_by_text("Waiting for a person")).to_be_visible()
    frame.get_by_label("Your message").dispatch_event("keydown", {"key": "Escape", "isComposing": True})
    expect(page.get_by_role("button", name="Close")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Chat", exact=True)).to_be_focused()
    [note] = server.request("GET", "/v1/handoffs", authorization="Bearer k")[1]
    server.request(
        "POST",
        f"/v1/handoffs/{note['conversation']}/messages",
        {"text": "Line.\n\n" * 30 + "Last."},
        authorization="Bearer k",
    )
    page.get_by_role("button", name="1 new").click()
    expect(frame.get_by_text("Last.")).to_be_in_viewport()
    script = (
        "async url => (await new (await import(url + '/static/client.js')).Client(url).ask('where can I park?')).text"
    )
    assert page.evaluate(script, server.url) == "Behind the shop."


def test_it_recovers_when_the_bot_was_down_and_keeps_its_conversation_without_storage(sites, page):
    server, site = sites
    allow(server, site)
    page.add_init_script(
        "if (parent !== window) Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"
    )
    page.goto(site)
    server.stop()
    page.get_by_role("button", name="Chat").click()
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    server.start()
    frame = page.frame_locator("iframe")
    say(frame, "when do you open?")
    expect(last_reply(frame)).to_contain_text("nine")
    page.reload()
    expect(last_reply(frame)).to_contain_text("nine")


def test_with_storage_partitioned_each_site_has_its_own_conversation(sites, browser):
    server, site = sites
    allow(server, site)
    # Playwright turns partitioning off among its default arguments.
    context = browser.browser_type.launch_persistent_context(
        server.folder / ".profile", executable_path=required("chromium"), args=["--disable-features=Translate"]
    )
    page = context.new_page()
    page.goto(server.url)
    say(page, "where can I park?")
    expect(last_reply(page)).to_contain_text("Behind")
    page.goto(site)
    page.get_by_role("button", name="Chat").click()
    say(frame := page.frame_locator("iframe"), "when do you open?")
    expect(last_reply(frame)).to_contain_text("nine")
    page.reload()
    expect(frame.locator(".user .bubble")).to_have_text(["when do you open?"])
    context.close()
