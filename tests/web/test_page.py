"""The chat page and the widget, in Chromium. SCREENSHOTS=DIR keeps pictures of them."""

import signal

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import local_site, photograph, write


def say(page, text):
    page.get_by_label("Your message").fill(text)
    page.get_by_label("Your message").press("Enter")


def last_reply(page):
    return page.locator(".bot .bubble").last


@pytest.mark.parametrize(("scheme", "width"), [("light", 1000), ("dark", 380)])
def test_answers_citations_buttons_and_history(restaurant, page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(restaurant.url)
    page.get_by_role("button", name="What are your opening hours?").click()
    expect(last_reply(page)).to_contain_text("Tuesday to Saturday")
    say(page, "Who founded the restaurant?")
    page.get_by_text("Source: Our story").click()
    expect(page.locator("blockquote")).to_contain_text("tannery")
    say(page, "Who won the 1998 World Cup?")
    expect(last_reply(page)).to_contain_text("I don't know")
    photograph(page, scheme)
    assert Axe().run(page).response["violations"] == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    before = page.locator(".bubble").all_text_contents()
    page.reload()
    expect(page.locator(".bubble")).to_have_text(before)


def test_the_composer_and_the_tools(restaurant, page):
    page.goto(restaurant.url)
    box = page.get_by_label("Your message")
    box.fill("にほん")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(box).to_have_value("にほん")
    box.fill("are you ")
    page.get_by_role("button", name="open", exact=True).click()
    expect(box).to_have_value("are you open ")
    say(page, "أين أنتم؟")
    expect(page.locator(".user .bubble")).to_have_css("direction", "rtl")
    page.get_by_role("button", name="Not helpful").click()
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == last_reply(page).inner_text()
    page.get_by_label("Conversation menu").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert '"helpful":false' in download.value.path().read_text()
    page.get_by_label("Conversation menu").click()
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".user")).to_have_count(0)


def test_markup_stays_text(small_bot, page):
    answer = (
        "**Bold** <img src=x onerror=alert(1)> [bad](javascript:alert(1)) [good](https://example.com)\n- one\n- two"
    )
    with Server(write(small_bot, {"faq/more.csv": f'question,answer\n<b>Markup?</b>,"{answer}"'})) as server:
        page.goto(server.url)
        say(page, "<b>Markup?</b>")
        expect(last_reply(page).locator("strong, a, li")).to_have_text(["Bold", "good", "one", "two"])
        expect(page.locator("#log :is(img, b)")).to_have_count(0)


def test_the_outbox_survives_a_server_restart_and_a_reload(small_bot, page):
    with Server(small_bot) as server:
        page.goto(server.url)
        say(page, "when do you open?")
        expect(last_reply(page)).to_contain_text("nine")
        server.stop(signal.SIGKILL)
        expect(page.get_by_role("status")).to_contain_text("Offline")
        say(page, "where can I park?")
        expect(page.locator(".pending")).to_contain_text("Sending")
        server.start()
        expect(last_reply(page)).to_contain_text("Behind")
        server.stop()
        say(page, "thanks")
        page.goto("about:blank")
        server.start()
        server.wait_for("/readyz")
        page.goto(server.url)
        expect(last_reply(page)).to_contain_text("welcome")
        expect(page.locator(".user .bubble")).to_have_text(["when do you open?", "where can I park?", "thanks"])


def test_stop_and_retry(small_bot, page):
    with local_site(lambda _: (200, "text/event-stream", iter(lambda: b": thinking\n" * (not released), b""))) as (
        url,
        _,
    ):
        released = []
        with Server(
            small_bot, generator__backend="openai", generator__url=url, generator__deadline_seconds=60
        ) as server:
            page.goto(server.url)
            say(page, "I had a lovely weekend")
            page.get_by_role("button", name="Stop").click()
            expect(last_reply(page)).to_have_text("Stopped.")
            released.append(True)
            page.get_by_role("button", name="Retry").click()
            expect(last_reply(page)).to_contain_text("hear")


def test_the_widget_and_the_javascript_client_on_another_site(small_bot, page):
    def shop(_):
        tag = f'<script src="{server.url}/widget.js" data-color="#7a2e8e" defer></script>'
        return (
            200,
            "text/html",
            [f'<!doctype html><html lang="en"><title>Shop</title><main><h1>Shop</h1></main>{tag}'.encode()],
        )

    with local_site(shop) as (site, _), Server(small_bot, server__origins=site) as server:
        page.goto(site)
        page.get_by_role("button", name="Chat").click()
        frame = page.frame_locator("iframe")
        say(frame, "when do you open?")
        expect(last_reply(frame)).to_contain_text("nine")
        expect(frame.locator(".user .bubble")).to_have_css("background-color", "rgb(122, 46, 142)")
        photograph(page, "widget")
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="Chat")).to_be_focused()
        script = "async url => (await new (await import(url + '/static/client.js')).Client(url).ask('where can I park?')).text"
        assert page.evaluate(script, server.url) == "Behind the shop."
