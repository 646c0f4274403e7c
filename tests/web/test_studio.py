"""The studio, in Chromium. SCREENSHOTS=DIR keeps pictures of it."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import local_site, logs, photograph, write

ADMIN = {"authorization": "Bearer admin"}
VIEWS = ("inbox", "answers", "documents", "skills", "dialogues", "language", "try", "conversations", "desk", "charts")
PIZZA = """# Ask Ann before changing this.
examples = ["order a pizza"]
[slots.size]
type = "choice"
choices = ["small", "large"]
ask = "Which size?"
"""


def visit(page, server, view):
    page.goto(f"{server.url}/studio#admin")
    page.get_by_role("link", name=view).click()
    expect(page.get_by_role("link", name=view)).to_have_attribute("aria-current", "page")
    expect(page.locator("[aria-busy]")).to_have_count(0)


def press(scope, page, name, outcome):
    scope.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#notice")).to_contain_text(outcome)


def test_a_trainer_finds_a_miss_teaches_it_and_sees_it_improve(small_bot, page):
    # By default, the entry on parking already answers the motorbike.
    with Server(small_bot, understanding__min_confidence=0.9) as server:
        for text in [
            "do you sell gift cards?",
            "do you sell a gift card, I'm Ann Lee",
            "=gift cards for sale?",
            "is there a space for my motorbike",
        ]:
            assert server.say(text)["sure"] is False, text
        assert server.request("GET", "/v1/studio/inbox")[0] == 401
        page.goto(re.search(r"http\S+/studio#\S+", server.log.read_text())[0])
        groups = page.locator(".card")
        expect(groups.locator("h2")).to_have_text([re.compile(r"gift.*\(3\)"), re.compile(r"motorbike.*\(1\)")])
        expect(groups.first).to_contain_text("The bot had no answer.")
        photograph(page, "inbox")
        groups.first.get_by_text("Write a new answer").click()
        groups.first.get_by_label("The question, as customers should see it").fill("Are gift cards available?")
        groups.first.get_by_label("The new answer").fill("Gift cards are sold at the till.")
        groups.first.get_by_label("Also make a test").check()
        with page.expect_event("dialog", lambda dialog: dialog.dismiss() or "Ann Lee" in dialog.message):
            groups.first.get_by_role("button", name="Save the new answer").click()
        groups.first.locator(".line:has(input[value*=Ann])").get_by_role("checkbox").uncheck()
        press(groups.first, page, "Save the new answer", "the bot now gives that reply")
        expect(page.locator("#notice")).to_contain_text("2 of 2 tests pass")
        expect(groups.locator("h2")).to_have_text([re.compile(r"\(1\)")] * 2)
        assert server.say("got any gift cards?")["text"] == "Gift cards are sold at the till."
        motorbike = groups.filter(has_text="motorbike")
        motorbike.get_by_label("An existing answer").fill("Where can I park?")
        motorbike.get_by_role("button", name="Use this answer").click()
        expect(motorbike).to_have_count(0)
        assert server.say("any space for a motorbike?")["text"] == "Behind the shop."
        assert server.post("/v1/suggest", text="space for my ")["words"].count("motorbike") == 0
    assert not re.search("Ann|=", (small_bot / "skills/studio.csv").read_text())
    assert "Bot: Gift cards are sold at the till." in (small_bot / "tests/studio.txt").read_text()


def test_an_owner_fills_an_empty_bot_and_undoes_a_change(tmp_path, page):
    help_page = "<title>Help</title><h1>Returns</h1><p>You can return any item within 30 days for a refund.</p>"
    with (
        local_site(
            lambda request: (
                (200, "text/html", [help_page.encode()]) if request.path == "/help/" else (404, "text/plain", [])
            )
        ) as (site, _),
        Server(tmp_path, server__admin_token="admin", generator__backend="off") as server,
    ):
        page.goto(f"{server.url}/studio#admin")
        expect(page.get_by_text("Your bot knows nothing yet")).to_be_visible()
        photograph(page, "empty")
        page.get_by_label("Questions, one to a line").fill("When do you open?")
        page.get_by_role("textbox", name=re.compile("^Answer")).fill("At nine.")
        press(page, page, "Add", "Added.")
        page.get_by_text("When do you open?").click()
        page.get_by_role("textbox", name=re.compile("^Answer")).fill("At ten.")
        press(page, page, "Save", "Saved.")
        assert server.say("When do you open?")["text"] == "At ten."
        press(page, page, "Undo", "Undone.")
        assert server.say("When do you open?")["text"] == "At nine."
        visit(page, server, "Documents")
        page.get_by_label("Upload PDF").set_input_files(
            {"name": "wifi.md", "mimeType": "text/plain", "buffer": b"# Wi-Fi\n\n1. Join Guest.\n2. Accept the terms."}
        )
        page.get_by_text("wifi.md", exact=True).click()
        expect(page.locator(".passage li")).to_have_count(2)
        page.get_by_label("The address of your help pages").fill(f"{site}/help/")
        press(page, page, "Crawl", "1 new")
        assert "30 days" in server.say("how long do I have to return an item?")["text"]
        page.get_by_text("wifi.md", exact=True).click()
        photograph(page, "documents")
        press(page, page, "Remove", "Removed docs/wifi.md")
        visit(page, server, "Skills")
        page.get_by_text("Add a skill or a flow").click()
        good = page.get_by_label("Its file").input_value()
        page.get_by_label("Its file").fill(good.replace('no = "plug"', 'no = "plg"'))
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("steps.light: there is no step or skill plg")
        photograph(page, "skills")
        assert not list(tmp_path.glob("skills/*.toml"))
        page.get_by_label("Its file").fill(good)
        press(page, page, "Add", "Saved skills/new_skill.toml")
        assert server.say("my router is not working")["text"] == "Is its light on?"
        for name in ("actions.py", "skills/../actions.py", "/etc/hosts"):
            assert server.request("PUT", f"/v1/studio/file?name={name}", "x", **ADMIN)[0] == 400


def test_correcting_a_transcript_approving_a_reply_and_adding_a_synonym(small_bot, page):
    files = {
        "skills/pizza.toml": PIZZA,
        "dialogues/a.jsonl": logs(["what's the wifi called?", "The network is called Guest."]),
    }
    with Server(write(small_bot, files), server__admin_token="admin") as server:
        token = server.say("order a pizza")["token"]
        assert [server.say(text, token)["asking"] for text in ("jumbo", "large")] == ["size", None]
        server.say("Where can I park?")
        visit(page, server, "Conversations")
        page.get_by_label("Words to search for").fill("SHOP párk")
        page.keyboard.press("Enter")
        expect(page.locator("summary")).to_have_count(1)
        page.locator("summary").click()
        page.get_by_role("button", name="Correct this reply").click()
        photograph(page, "conversations")
        press(page, page, "There is no answer", "the bot now gives that reply")
        assert server.say("Where can I park?")["source"] == "unknown"
        visit(page, server, "Language")
        press(page, page, "Add it", "Added.")
        assert server.say("order a jumbo pizza")["slots"] == {"size": "large"}
        assert (small_bot / "skills/pizza.toml").read_text().startswith("# Ask Ann")
        visit(page, server, "Dialogues")
        page.get_by_text("The network is called Guest.").click()
        press(page, page, "Approve", "Approved.")
        assert server.say("what's the wifi called?")["text"] == "The network is called Guest."


def test_search_export_and_figures_on_both_stores(small_bot, store_url):
    with Server(small_bot, server__admin_token="admin", store__url=store_url) as server:

        def found(**wanted):
            return server.request("POST", "/v1/studio/search", wanted, **ADMIN)[1]

        for text in ["=HYPERLINK(1) 100% Zébra", *["when do you open?"] * 59]:
            server.say(text)
        assert [len(found(text=text)) for text in ("zebra 0%", "%", "_", "reply", "")] == [1, 1, 0, 0, 50]
        assert len(found(after=[found()[-1]["at"], found()[-1]["conversation"]])) == 10
        assert [len(found(**own)) for own in ({"source": "unknown"}, {"thumbs": "down"}, {"until": 1})] == [1, 0, 0]
        exported = server.request("POST", "/v1/studio/export", {}, **ADMIN)[1]
        assert ",user,,'=HYPERLINK" in exported and len(exported.splitlines()) == 121
        day = server.request("GET", "/v1/studio/figures", **ADMIN)[1][-1]
        assert (day["messages"], day["answered"]) == (60, 98)


def test_of_two_servers_on_postgresql_only_the_editor_edits(small_bot, cluster):
    shared = {"server__admin_token": "admin", "store__url": cluster.new_database()}
    with Server(small_bot, **shared) as plain, Server(small_bot, server__editor=True, **shared) as editor:
        plain.say("do you sell gift cards?")
        [group] = editor.request("GET", "/v1/studio/inbox", **ADMIN)[1]["groups"]
        lesson = {
            "do": "write",
            "question": "Gift cards?",
            "answer": "At the till.",
            "texts": ["do you sell gift cards?"],
            "keys": [group["messages"][0]["key"]],
        }
        assert plain.request("POST", "/v1/studio/teach", lesson, **ADMIN)[0] == 403
        assert editor.request("POST", "/v1/studio/teach", lesson, **ADMIN) == (200, {"missed": []})
        assert plain.request("GET", "/v1/studio/inbox", **ADMIN)[1]["groups"] == []


def test_trying_a_message_and_signing_in_again(restaurant, page):
    page.goto(f"{restaurant.url}/studio#/try")
    page.get_by_label("Admin token").fill("admin")
    page.keyboard.press("Enter")
    page.get_by_label("A message to try").fill("What is the restaurant named after?")
    page.keyboard.press("Enter")
    expect(page.locator(".attention")).to_contain_text("found under the floor")
    expect(page.get_by_text("Source: document; writer: transformer. The best candidate is")).to_be_visible()
    expect(page.get_by_role("img", name="Parse tree")).to_contain_text("NP")
    photograph(page, "trial")
    page.evaluate("sessionStorage['chinwag admin token'] = 'expired'")
    expect(page.get_by_label("Admin token")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 380)])
def test_every_view_fits_and_is_accessible(restaurant, page, scheme, width):
    restaurant.say("do you sell tractors?")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{restaurant.url}/studio#admin")
    for view in VIEWS:
        page.locator(f"nav a[href='#/{view}']").click()
        expect(page.locator(f"nav a[href='#/{view}']")).to_have_attribute("aria-current", "page")
        expect(page.locator("[aria-busy]")).to_have_count(0)
        photograph(page, f"studio-{view}-{scheme}")
        assert Axe().run(page).response["violations"] == [], view
        assert page.evaluate("document.documentElement.scrollWidth") == width, view
