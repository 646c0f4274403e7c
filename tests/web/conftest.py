import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import Server
from tests.helpers import FAQ, required, starter_copy, write

SLOW_SKILL = {
    "skills/wait.toml": 'examples = ["ring the bell"]\naction = "wait"\nreply = "Rung."',
    "actions.py": "import pathlib, time\ndef wait(slots):\n    while not pathlib.Path(__file__).with_name('go').exists():\n        time.sleep(0.02)\n",
}


@pytest.fixture(scope="package")
def restaurant(tmp_path_factory, generator):
    """The starter bot with every real model, and an API key."""
    with Server(
        starter_copy(tmp_path_factory.mktemp("restaurant")),
        server__api_key="sesame",
        server__admin_token="admin",
        handoff__enabled=True,
        generator__deadline_seconds=120,
    ) as server:
        yield server


@pytest.fixture
def small_bot(tmp_path):
    return write(
        tmp_path,
        {"faq/faq.csv": FAQ, "config.toml": '[generator]\nbackend = "off"\n[store]\nlease_seconds = 1', **SLOW_SKILL},
    )


expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=required("chromium"))


@pytest.fixture
def page(browser):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield page
    context.close()
    assert errors == []
