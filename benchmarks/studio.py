"""How long each of the studio's views takes to open in Chromium, with 100,000 conversations stored."""

import random
import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.harness import Context, Server, timed, train
from benchmarks.topics import banking
from bot.dialogue.events import ReplyEvent, UserEvent
from bot.runtime.store import schema, turns
from bot.runtime.store.connections import Sqlite
from chinwag.cli import STARTER

_OPEN = """async (view) => {
  const started = performance.now();
  await new Promise((resolve) => {
    const isOpen = () => document.querySelector(`[href="#/${view}"][aria-current=page]`) && !document.querySelector("[aria-busy]");
    new MutationObserver(() => isOpen() && resolve()).observe(document.body, { subtree: true, attributes: true });
    location.hash = `/${view}`;
  });
  return performance.now() - started;
}"""


def _fill(context: Context, count: int) -> None:
    texts, chance = [text for text, _ in banking(context, "train")], random.Random(0)
    sql = Sqlite(context.scratch / "conversations.db")
    sql("BEGIN")
    schema.migrate(sql)
    for conversation in (f"{chance.getrandbits(256):064x}" for _ in range(count)):
        turns.create(sql, conversation)
        for turn in range(2):
            source = "unknown" if chance.random() < 0.1 else "faq"
            turns.append(sql, conversation, 2 * turn + 1, UserEvent(id=str(turn), text=chance.choice(texts)), str(turn))
            turns.append(
                sql, conversation, 2 * turn + 2, ReplyEvent(to=str(turn), text="An answer.", source=source), str(turn)
            )
            if source == "unknown":
                turns.add_to_inbox(sql, conversation, str(turn))
    sql("COMMIT")
    sql.close()


def views(context: Context) -> None:
    shutil.copytree(STARTER, context.scratch, dirs_exist_ok=True)
    train(context.scratch)
    _fill(context, context.sample or 100_000)
    with Server(context.scratch, server__admin_token="admin") as server, sync_playwright() as playwright:
        cold = timed(lambda: server.request("GET", "/v1/studio/inbox", authorization="Bearer admin"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{server.url}/studio#admin")
        time.sleep(2)
        names = [link.get_attribute("href")[2:] for link in reversed(page.locator("nav a").all())]  # type: ignore[index]
        rounds = [[page.evaluate(_OPEN, name) for name in names] for _ in range(5)]
        search = timed(
            lambda: server.request("POST", "/v1/studio/search", {"text": "zebra"}, authorization="Bearer admin")
        )
    print(
        *(f"{name}: {median(times):.0f} ms" for name, times in zip(names, zip(*rounds, strict=True), strict=True)),
        sep="; ",
    )
    print(f"The inbox straight after a start: {cold:.1f} s. A search that finds nothing: {search:.2f} s")


PARTS = (views,)
