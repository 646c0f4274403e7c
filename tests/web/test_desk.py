"""A hand-off, with the visitor and the operator each in a browser."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import eventually, last_reply, local_site, photograph, say, write

CONFIG = '[generator]\nbackend = "off"\n[handoff]\nenabled = true\noperators = { Tom = "tom", Eve = "eve" }\n'
PAY = 'examples = ["pay my bill"]\nconfirm = "Pay it now?"\naction = "pay"\nreply = "Paid."'


@pytest.fixture
def shop(small_bot):
    return write(small_bot, {"config.toml": CONFIG, "skills/wait.toml": PAY, "actions.py": "def pay(slots):\n    pass"})


def test_an_operator_takes_a_chat_and_hands_it_back(shop, page):
    with Server(shop) as server:
        desk = page.context.new_page()
        desk.goto(f"{server.url}/studio#tom")
        expect(desk.get_by_role("link")).to_have_count(1)
        assert server.request("GET", "/v1/studio/answers", authorization="Bearer tom")[0] == 401
        page.goto(server.url)
        say(page, "pay my bill")
        say(page, "talk to a person")
        expect(page.get_by_text("Waiting for a person")).to_be_visible()
        expect(desk.locator(".badge")).to_have_text("1")
        expect(desk.locator(".summary")).to_contain_text("left open")
        desk.get_by_role("button", name="Take this chat").click()
        expect(page.get_by_text("Tom has joined the chat.")).to_be_visible()
        [note] = server.request("GET", "/v1/handoffs", authorization="Bearer eve")[1]
        assert (
            server.request(
                "POST", f"/v1/handoffs/{note['conversation']}/messages", {"text": "hi"}, authorization="Bearer eve"
            )[0]
            == 409
        )
        transcript = f"/v1/handoffs/{note['conversation']}"
        assert server.request("GET", transcript, authorization="Bearer eve")[0] == 200
        desk.get_by_label("Your answer").fill("Shall I cancel your plan?")
        desk.reload()
        desk.get_by_role("button", name="Send").dblclick()
        expect(page.locator(".operator .bubble")).to_have_text(["Shall I cancel your plan?"])
        for text in ("yes, cancel it", "cancel"):
            say(page, text)
        expect(desk.locator(".said .user").last).to_have_text("Customercancel")
        expect(page.get_by_text("You are talking to Tom.")).to_be_visible()
        photograph(desk, "desk")
        photograph(page, "handed-off")
        desk.get_by_role("button", name="Hand back").click()
        expect(last_reply(page)).to_contain_text("back with the bot")
        say(page, "yes")
        expect(last_reply(page)).to_have_text("Pay it now?")
        say(page, "talk to a person")
        page.get_by_role("button", name="Go back to the bot").click()
        expect(last_reply(page)).to_contain_text("back with the bot")
        expect(desk.get_by_text("Nobody is waiting")).to_be_visible()
        assert server.request("GET", transcript, authorization="Bearer eve")[1]["code"] == "not_handed_off"


def test_when_nobody_comes_the_bot_takes_a_message_and_the_webhook_hears_of_both(shop, page):
    with (
        local_site(lambda _: (200, "text/plain", [])) as (url, requests),
        Server(shop, handoff__wait_seconds=1, handoff__webhook=url) as server,
    ):
        page.goto(server.url)
        say(page, "talk to a person")
        expect(last_reply(page)).to_contain_text("nobody is free")
        say(page, "my parcel came broken, please get back to me")
        expect(last_reply(page)).to_contain_text("How can they reach you?")
        say(page, "ann@example.com")
        expect(last_reply(page)).to_contain_text("they will reply to ann@example.com")
        say(page, "when do you open?")
        expect(last_reply(page)).to_contain_text("nine")
        eventually(lambda: len(requests) == 2)
        assert requests[1].body["left"] == {
            "message": "my parcel came broken, please get back to me",
            "contact": "ann@example.com",
        }
        page.goto(f"{server.url}/studio#eve")
        expect(page.get_by_text("Reply to: ann@example.com")).to_be_visible()
        page.get_by_role("button", name="Dealt with").click()
        expect(page.locator(".badge")).to_be_hidden()
