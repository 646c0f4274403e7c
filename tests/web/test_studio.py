import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import photograph, write

ADMIN = {"authorization": "Bearer admin"}


def test_a_trainer_finds_a_miss_teaches_it_and_sees_it_improve(small_bot, page):
    with Server(small_bot) as server:
        for text in [
            "do you sell gift cards?",
            "do you sell a gift card, I'm Ann",
            "=gift cards for sale?",
            "is there a space for my motorbike",
        ]:
            reply = server.say(text)
            assert reply["source"] == "unknown" or reply["sure"] is False
        assert server.request("GET", "/v1/studio/inbox")[0] == 401
        page.goto(re.search(r"http\S+/studio#\S+", server.log.read_text())[0])
        groups = page.locator(".card")
        expect(groups.locator("h2")).to_have_text([re.compile(r"gift.*\(3\)"), re.compile(r"motorbike.*\(1\)")])
        photograph(page, "inbox")
        assert Axe().run(page).response["violations"] == []
        words = groups.first.get_by_label("What customers wrote")
        words.fill(words.input_value().replace(", I'm Ann", ""))
        groups.first.get_by_label("Or a new answer").fill("Gift cards are sold at the till.")
        groups.first.get_by_role("button", name="Make a new answer").click()
        expect(groups).to_have_count(1)
        assert server.say("got any gift cards?")["text"] == "Gift cards are sold at the till."
        groups.get_by_label("An existing answer").fill("Where can I park?")
        groups.get_by_role("button", name="Make a test").click()
        expect(page.get_by_role("status")).to_contain_text("tests/studio.txt")
        groups.get_by_role("button", name="Add to this answer").click()
        expect(groups).to_have_count(0)
        assert server.say("any space for a motorbike?")["text"] == "Behind the shop."
        page.reload()
        expect(groups).to_contain_text("The inbox is empty")
    assert not re.search("Ann|=", (small_bot / "faq/studio.csv").read_text())
    assert (
        "User: is there a space for my motorbike\nBot: Behind the shop." in (small_bot / "tests/studio.txt").read_text()
    )


def test_an_edit_that_does_not_build_is_undone(small_bot):
    with Server(small_bot, server__admin_token="admin", server__watch=False) as server:
        write(small_bot, {"faq/broken.csv": "question\n"})
        status, error = server.request(
            "POST", "/v1/studio/teach", {"do": "answer", "texts": ["a"], "answer": "b"}, **ADMIN
        )
    assert (status, "broken.csv" in error["message"], (small_bot / "faq/studio.csv").exists()) == (400, True, False)


def test_search_export_and_figures_on_both_stores_and_editing_only_on_one_server(small_bot, store_url):
    with Server(small_bot, server__admin_token="admin", store__url=store_url) as server:
        for text in ["=HYPERLINK(1) 100% Zebra", "when do you open?"]:
            server.say(text)
        found = [
            len(server.request("POST", "/v1/studio/search", {"text": text}, **ADMIN)[1])
            for text in ("0% zeb", "%", "_", "reply", "")
        ]
        assert found == [1, 1, 0, 0, 2]
        assert ",user,,'=HYPERLINK" in server.request("POST", "/v1/studio/export", {"text": ""}, **ADMIN)[1]
        [day] = server.request("GET", "/v1/studio/figures", **ADMIN)[1]
        assert (day["messages"], day["answered"]) == (2, 50)
        assert server.request("GET", "/v1/studio/inbox", **ADMIN)[1]["groups"][0]["size"] == 1
        taught = server.request("POST", "/v1/studio/teach", {"do": "answer", "texts": ["a"], "answer": "b"}, **ADMIN)
        assert taught[0] == (204 if store_url.startswith("sqlite") else 403)


def test_trying_a_message_answering_a_hand_off_and_the_charts(restaurant, page):
    token = restaurant.say("I'd like to speak to a human")["token"]
    page.goto(f"{restaurant.url}/studio")
    page.get_by_label("Admin token").fill("admin")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Try it").click()
    page.get_by_label("A message to try").fill("What is the restaurant named after?")
    page.keyboard.press("Enter")
    expect(page.locator(".attention")).to_contain_text("found under the floor")
    expect(page.get_by_text("Source: document; writer: transformer. The best candidate is")).to_be_visible()
    expect(page.get_by_role("img", name="Parse tree")).to_contain_text("NP")
    photograph(page, "trial")
    assert Axe().run(page).response["violations"] == []
    page.get_by_role("button", name="Hand-offs").click()
    page.get_by_label("Your answer").fill("Hello, Tom speaking.")
    page.keyboard.press("Enter")
    expect(page.locator(".said")).to_contain_text("Tom speaking")
    photograph(page, "handoffs")
    page.get_by_role("button", name="Hand back").click()
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
    assert restaurant.say("where can I park?", token)["source"] == "faq"
    page.get_by_role("button", name="Conversations").click()
    page.get_by_label("Words to search for").fill("tom speaking")
    page.keyboard.press("Enter")
    expect(page.locator("summary")).to_have_count(1)
    page.locator("summary").click()
    expect(page.locator("details")).to_contain_text("speak to a human")
    page.get_by_role("button", name="Charts").click()
    expect(page.locator(".bar")).not_to_have_count(0)
    photograph(page, "charts")
