import itertools
import tomllib

from playwright.sync_api import expect

from benchmarks.harness import Server
from tests.helpers import photograph

ADMIN = {"authorization": "Bearer admin"}


def test_the_job_suggests_choices_and_synonyms_from_customers_messages(small_bot, page):
    sizes, toppings = ["large", "big", "small", "medium"], ["nduja", "friarielli", "burrata"]
    with Server(small_bot, server__admin_token="admin") as server:
        for size, topping in itertools.product(sizes, toppings):
            server.say(f"i want a {size} pizza with {topping} on it. Mail ann{size}@example.com")
        assert server.request("POST", "/v1/learning")[0] == 401
        assert server.request("GET", "/v1/learning/report", **ADMIN)[0] == 400
        page.goto(f"{server.url}/studio#admin")
        page.get_by_role("link", name="Language").click()
        with page.expect_response(lambda response: response.status == 202):
            page.get_by_role("button", name="Learn").click()
        assert server.request("POST", "/v1/learning", **ADMIN)[1]["code"] == "busy"
        assert server.say("When do you open?")["source"] == "faq"
        expect(page.locator("pre")).to_contain_text("friarielli", timeout=120_000)
        photograph(page, "language")
        slots = tomllib.loads(server.request("GET", "/v1/learning", **ADMIN)[1]["suggestions"])["slots"].values()
        assert sorted(toppings) in [sorted(slot["choices"]) for slot in slots]
        assert any(slot.get("synonyms") in ({"large": ["big"]}, {"big": ["large"]}) for slot in slots)
        report = server.request("GET", "/v1/learning/report", **ADMIN)[1]
        assert "burrata" in report and "example.com" not in report
        server.request("DELETE", "/v1/learning", **ADMIN)
        assert server.request("GET", "/v1/learning", **ADMIN)[1]["status"] == "idle"


def test_a_deletion_on_another_server_ends_the_job(small_bot, cluster):
    settings = {"store__url": cluster.new_database(), "server__admin_token": "admin"}
    with Server(small_bot, **settings) as learning, Server(small_bot, **settings) as other:
        token = other.say("my zebra is called Quagmire")["token"]
        assert learning.request("POST", "/v1/learning", **ADMIN)[0] == 202
        assert learning.request("GET", "/v1/learning", **ADMIN)[1]["status"] != "idle"
        other.request("DELETE", "/v1/conversation", authorization=f"Bearer {token}")
        assert learning.request("GET", "/v1/learning", **ADMIN)[1]["status"] == "idle"
