"""The chat page, in Chromium. SCREENSHOTS=DIR keeps pictures of it."""

import signal

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import eventually, last_reply, local_site, photograph, say, write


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
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".user")).to_have_count(0)


def test_markup_stays_text(small_bot, page):
    answer = "**Bold** <img src=x onerror=alert(1)> [bad](javascript:alert(1)) [good](https://example.com)\n- one\n- two\n\n| Size | Price |\n|---|---|\n| S | 3 |"
    with Server(write(small_bot, {"faq/more.csv": f'question,answer\n<b>Markup?</b>,"{answer}"'})) as server:
        page.goto(server.url)
        say(page, "<b>Markup?</b>")
        expect(last_reply(page).locator("strong, a, li, td")).to_have_text(["Bold", "good", "one", "two", "S", "3"])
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


def choose(page, name):
    page.get_by_label("Conversation menu").click()
    page.get_by_role("button", name=name).click()


def test_two_tabs_stay_together_and_failures_are_told(small_bot, page):
    with Server(small_bot) as server:
        other = page.context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        refusals = [1]
        page.route("**/v1/bot?*", lambda route: route.abort() if refusals and refusals.pop() else route.continue_())
        for tab in (page, other):
            tab.goto(server.url)
        for name in ("Delete", "New conversation"):
            say(page, "when do you open?")
            expect(last_reply(other)).to_contain_text("nine")
            choose(page, name)
            expect(other.locator(".user")).to_have_count(0)
            say(other, "where can I park?")
            expect(last_reply(page)).to_contain_text("Behind")
        say(page, "a" * 4001)
        expect(page.get_by_label("Your message")).to_have_value("a" * 4001)
        server.stop()
        for name, failure in (("Download", "could not be downloaded"), ("Delete", "was not deleted")):
            choose(page, name)
            expect(page.locator("#hearing")).to_contain_text(failure)
        page.get_by_role("button", name="Not helpful").click()
        for tab in (page, other):
            tab.goto("about:blank")
        server.start()
        server.wait_for("/readyz")
        page.goto(server.url)
        expect(page.get_by_role("button", name="Not helpful")).to_have_attribute("aria-pressed", "true")
        token = page.evaluate("Object.entries(localStorage).find(([key]) => key.endsWith('token'))[1]")
        eventually(
            lambda: (
                server.request("GET", "/v1/conversation", authorization=f"Bearer {token}")[1]["events"][-1].get(
                    "helpful"
                )
                is False
            )
        )


def test_it_works_with_storage_off_and_greets_in_the_browsers_language(small_bot, browser):
    with Server(small_bot, bot__languages="en,es") as server:
        page = browser.new_page(locale="es-MX")
        page.add_init_script("Object.defineProperty(window, 'localStorage', { value: null })")
        page.goto(server.url)
        expect(last_reply(page)).to_contain_text("Hola")
        say(page, "When do you open?")
        expect(last_reply(page)).to_contain_text("nine")
        page.close()
