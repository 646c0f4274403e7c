"""Every feature through each interface that users call, on a small input and on one ten times larger."""

import asyncio
import json
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import httpx
from playwright.sync_api import Page, sync_playwright
from websockets.sync.client import connect

from benchmarks import generator, induction, nlu, serving
from benchmarks.harness import CHINWAG, Context, Server, timed, train, write_table
from benchmarks.languages import SPOKEN, spoken
from chinwag.cli import STARTER
from chinwag_client import Client
from nlu.tokens import sentences

SIZES = (1, 10)
_ADMIN = {"authorization": "Bearer admin"}
_IN_PAGE = """async (text) => {
  const replies = () => document.querySelectorAll(".tools").length, before = replies();
  const shown = new Promise((done) => new MutationObserver((_, watch) => replies() > before && done(watch.disconnect()))
    .observe(document.getElementById("log"), { childList: true }));
  const started = performance.now();
  document.getElementById("text").value = text;
  document.getElementById("composer").requestSubmit();
  await shown;
  return (performance.now() - started) / 1000;
}"""
_IN_CLIENT = """async (text) => {
  window.bot ??= new (await import("./static/client.js")).Client(location.href);
  const started = performance.now();
  await bot.ask(text);
  return (performance.now() - started) / 1000;
}"""
Timer = Callable[[str], float]


def _row(name: str, small: float, large: float) -> None:
    print(f"| {name} | {small * 1e3:,.1f} | {large * 1e3:,.1f} | {large / small:.1f}x |", flush=True)


def _stories(context: Context, count: int) -> list[str]:
    """Sections of fairy tales, which no model or threshold has seen."""
    paths = context.sources.paths("qa/fairytaleqa/*-story.csv")
    rows = (row for path in paths for row in context.sources.table(str(path.relative_to(context.sources.folder))))
    return [" ".join(row["text"].split()) for row, _ in zip(rows, range(count), strict=False)]


def _bot(context: Context, size: int) -> Path:
    """The starter bot, with 200 FAQ entries and 40 sections of text for each step of size."""
    folder = shutil.copytree(STARTER, context.scratch / f"bot{size}")
    businesses = [
        b for kind in context.sources.json("qa/dstc11-reviews/data/knowledge.json").values() for b in kind.values()
    ]
    rows = [(f"{b['name']}: {faq['question']}", faq["answer"]) for b in businesses for faq in b["faqs"].values()]
    write_table(folder / "faq/more.csv", ("question", "answer"), rows[: 200 * size])
    (folder / "docs/stories.md").write_text("\n\n".join(_stories(context, 40 * size)), "utf-8")
    return folder


@contextmanager
def _ways_in(server: Server, page: Page) -> Iterator[dict[str, Timer]]:
    """For each interface, a function that sends a message and gives the seconds until its reply."""
    with ExitStack() as stack:
        token, ids = server.say("hi")["token"], iter(range(10**9))
        socket = stack.enter_context(connect(f"ws://127.0.0.1:{server.port}/v1/ws"))
        socket.send('{"type": "hello", "protocol": 1}')
        beside, loop = (
            stack.enter_context(ThreadPoolExecutor(1)),
            asyncio.new_event_loop(),
        )  # Playwright has this thread's loop
        client = beside.submit(loop.run_until_complete, Client(server.url).__aenter__()).result()
        stack.callback(lambda: beside.submit(loop.run_until_complete, client.__aexit__()).result())
        terminal = subprocess.Popen([*CHINWAG, "chat", server.folder], stdin=-1, stdout=-1, text=True, bufsize=1)
        stack.enter_context(terminal)
        page.goto(server.url)
        page.get_by_text("Online").wait_for()

        def over_socket(text: str) -> None:
            socket.send(json.dumps({"type": "message", "id": str(next(ids)), "text": text}))
            while json.loads(socket.recv())["type"] != "reply":
                pass

        def typed(text: str) -> None:
            terminal.stdin.write(text + "\n")
            while not terminal.stdout.readline().startswith("Bot:"):
                pass

        yield {
            "HTTP": lambda text: timed(lambda: server.say(text, token)),
            "websocket": lambda text: timed(lambda: over_socket(text)),
            "Python client": lambda text: beside.submit(
                timed, lambda: loop.run_until_complete(client.ask(text))
            ).result(),
            "JavaScript client": lambda text: page.evaluate(_IN_CLIENT, text),
            "chat page": lambda text: page.evaluate(_IN_PAGE, text),
            "`chinwag chat`": lambda text: timed(lambda: typed(text)),
        }


def turns(context: Context) -> None:
    scripts = {
        "FAQ": ["what time do you shut?", "is there anywhere to park", "can my dog come too?"],
        "Form": ["I'd like a table for two", "on Friday", "at 7pm", "cancel"],
        "Document": ["who founded the restaurant?", "What is the restaurant named after?"],
        "Small talk": ["I had a lovely walk today", "I'm so tired"],
        "Summary": ["summarise the menu"],
    }
    found: dict[str, list[float]] = {}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        for size in SIZES:
            with Server(_bot(context, size)) as server, _ways_in(server, browser.new_page()) as ways:
                for seconds in ways.values():  # nothing is timed while another way is still loading
                    seconds("Who founded the restaurant?")
                for way, seconds in ways.items():
                    for feature, script in scripts.items():
                        rounds = [sum(map(seconds, script)) / len(script) for _ in range(5)]
                        found.setdefault(f"{feature}, {way}", []).append(median(rounds))
    for name in sorted(found, key=lambda name: list(scripts).index(name.partition(",")[0])):
        _row(name, *found[name])


def requests(context: Context) -> None:
    said = [s.text for text in _stories(context, 60) for s in sentences(text) if 40 < len(s.text) < 130]
    with Server(_bot(context, 1), speech__enabled=True, server__admin_token="admin") as server:
        client = httpx.Client(base_url=server.url, headers=_ADMIN, timeout=600)

        def measure(name: str, send: Callable[[int], httpx.Response], between: Callable[[int], object] = int) -> None:
            def seconds(size: int) -> float:
                between(size)
                return median([timed(lambda: send(size).raise_for_status()) for _ in range(4)][1:])

            _row(name, *map(seconds, SIZES))

        def texts(path: str, count: int, **more: str) -> Callable[[int], httpx.Response]:
            return lambda size: client.post(path, json={"text": " ".join(said[: count * size]), **more})

        def missed(size: int) -> None:
            for text in random.Random(size).sample(said, 10) * size:
                server.say(f"Why? {text}")

        measure("`/v1/messages`, 2 and 20 sentences", texts("/v1/messages", 2))
        measure("`/v1/analyze`, 2 and 20 sentences", texts("/v1/analyze", 2))
        measure("`/v1/suggest`", texts("/v1/suggest", 1))
        measure("`/v1/translate`, 2 and 20 sentences", texts("/v1/translate", 2, to="fr"))
        measure("`/v1/summarize`, 15 and 150 sentences", texts("/v1/summarize", 15))
        clips = {1: spoken("When do you open on Sundays, please?"), 10: spoken(" ".join(SPOKEN + SPOKEN[:1]))}
        measure("`/v1/transcribe`, 2 and 20 seconds", lambda size: client.post("/v1/transcribe", content=clips[size]))
        measure("Studio: try it", texts("/v1/studio/try", 1))
        measure("Studio: inbox", lambda _: client.get("/v1/studio/inbox"), missed)
        measure("Studio: search", lambda _: client.post("/v1/studio/search", json={"text": "the"}), missed)
        measure("Studio: export", lambda _: client.post("/v1/studio/export", json={"text": ""}), missed)
        measure("Studio: charts", lambda _: client.get("/v1/studio/figures"), missed)


def commands(context: Context) -> None:
    said = [s.text for text in _stories(context, 1500) for s in sentences(text) if 20 < len(s.text) < 130]
    scratch, bots = context.scratch, {size: _bot(context, size) for size in SIZES}

    def measure(name: str, arguments: Callable[[int], Sequence[object]], lines: int = 0) -> None:
        def seconds(size: int) -> float:
            (scratch / "input.txt").write_text(text := "\n".join(said[: lines * size]), "utf-8")
            command = [*CHINWAG, *map(str, arguments(size))]
            return timed(lambda: subprocess.run(command, input=text, text=True, check=True, capture_output=True))

        _row(f"`{name}`" + f", {lines:,} and {10 * lines:,} sentences" * bool(lines), *map(seconds, SIZES))

    train(shutil.copytree(STARTER, scratch / "starter"))  # so that no conversion is timed
    measure("--help", lambda _: ["--help"])
    measure("train", lambda size: ["train", bots[size]])
    measure("test", lambda size: ["test", bots[size]])
    measure("analyze", lambda _: ["analyze"], 50)
    measure("parse", lambda _: ["parse"], 20)
    measure("translate", lambda _: ["translate", "--to", "de"], 10)
    measure("summarize", lambda _: ["summarize"], 300)
    measure("grammar learn", lambda _: ["grammar", "learn", scratch / "input.txt", "--out", scratch / "grammar"], 300)
    measure("grammar test", lambda _: ["grammar", "test", scratch / "grammar", scratch / "input.txt"], 300)
    measure("vectors learn", lambda _: ["vectors", "learn", scratch / "input.txt", "--out", scratch / "vectors"], 300)


def peers(context: Context) -> None:
    """Each comparison that the other benchmarks make, in one run."""
    for number, part in enumerate((serving.turns, serving.training, *nlu.PARTS, *generator.PARTS, induction.vectors)):
        (scratch := context.scratch / str(number)).mkdir()
        part(Context(context.sources, context.peers, scratch, context.sample))


PARTS = (turns, requests, commands, peers)
