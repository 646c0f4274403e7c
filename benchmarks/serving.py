"""The server beside Rasa 3.6, each with the bot that its `init` makes."""

import asyncio
import itertools
import json
import os
import resource
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

import psutil
import yaml
from websockets.asyncio.client import connect

from benchmarks.harness import Context, Process, Server, free_port, timed, train, write_table
from benchmarks.topics import banking
from chinwag.cli import STARTER

RASA_ENVIRONMENT = {"RASA_TELEMETRY_ENABLED": "false"}
_HOOK = "/webhooks/rest/webhook?token=key"
_OURS = [
    "hello there",
    "what time do you shut?",
    "is there anywhere to park",
    "I left my hat there",
    "can my dog come too?",
]
_FORM = ["book a table", "4 people", "next Friday", "7pm please", "on the terrace", "Smith", "yes"]
_THEIRS = ["hello there", "I feel wonderful", "are you a bot?", "see you later", "hey"]
_senders = itertools.count()


def run_rasa(context: Context, *arguments: str) -> None:
    subprocess.run(
        [context.peers / "rasa/bin/rasa", *arguments],
        cwd=context.scratch,
        env=os.environ | RASA_ENVIRONMENT,
        check=True,
        stdout=subprocess.DEVNULL,
    )


def _restaurant(context: Context) -> Server:
    folder = shutil.copytree(STARTER, context.scratch / "chinwag")
    train(folder)
    with Server(folder):  # converts the models, if that has never been done
        return Server(folder, server__api_key="key")


def _conversation(server: Process, script: list[str]) -> list[float]:
    """The script twice, through Rasa's REST route on both."""
    line, sender = Process([], server.port, server.folder, {}), f"user{next(_senders)}"

    def say(text: str) -> None:
        assert line.request("POST", _HOOK, {"sender": sender, "message": text})[0] == 200

    return [timed(lambda text=text: say(text)) for text in script * 2]  # type: ignore[misc]


def _rate(server: Process, script: list[str], conversations: int) -> float:
    with ThreadPoolExecutor(16) as senders:
        seconds = timed(lambda: list(senders.map(lambda _: _conversation(server, script), range(conversations))))
    return 2 * len(script) * conversations / seconds


def _measure(server: Process, script: list[str], ready: Callable[[], object]) -> dict[str, float]:
    started = time.perf_counter()
    server.start()
    server.wait_for(_HOOK, {"sender": "first", "message": script[1]})
    first = time.perf_counter() - started
    ready()
    found = {"first answer, s": first, "every model loaded, s": time.perf_counter() - started}
    found["one turn, ms"] = 1e3 * median(seconds for _ in range(20) for seconds in _conversation(server, script))
    found["16 senders, turns/s"] = _rate(server, script, 160)
    found["memory, MiB"] = server.mebibytes
    server.stop()
    return found


def turns(context: Context) -> None:
    run_rasa(context, "init", "--no-prompt")
    port = free_port()
    command = [str(context.peers / "rasa/bin/rasa"), "run", "-i", "127.0.0.1", "-p", str(port), "--connector", "rest"]
    theirs = _measure(Process(command, port, context.scratch, RASA_ENVIRONMENT), _THEIRS, lambda: None)
    server = _restaurant(context)
    for name, ours in _measure(server, _OURS, lambda: server.wait_for("/readyz")).items():
        print(
            f"{name}: {ours:.2f}; Rasa {theirs[name]:.2f}; {ours / theirs[name] if '/s' in name else theirs[name] / ours:.1f}x"
        )
    with server:
        form = 1e3 * median(seconds for _ in range(10) for seconds in _conversation(server, _FORM))
    print(f"A form's turn, ms: {form:.2f}; {theirs['one turn, ms'] / form:.1f}x against Rasa's turn above")


def workers(context: Context) -> None:
    """Memory counts a page that processes share once."""
    train(folder := shutil.copytree(STARTER, context.scratch / "chinwag"))
    for count in (1, 2):
        with Server(folder, server__api_key="key", server__workers=count) as server:
            _rate(server, _OURS, 48)
            rate, process = _rate(server, _OURS, 96), psutil.Process(server.process.pid)
            memory = sum(own.memory_full_info().pss for own in (process, *process.children())) / 2**20
        print(f"{count} processes: {rate:.0f} turns a second, {memory:.0f} MiB")


def training(context: Context) -> None:
    examples = banking(context, "train", 10)
    intents = {
        intent: "".join(f"- {' '.join(text.split())}\n" for text, own in examples if own == intent)
        for _, intent in examples
    }
    nlu = [{"intent": intent, "examples": listed} for intent, listed in intents.items()]
    (context.scratch / "nlu.yml").write_text(yaml.safe_dump({"version": "3.1", "nlu": nlu}))
    (context.scratch / "config.yml").write_text("recipe: default.v1\nlanguage: en\npipeline:\n")
    theirs = timed(lambda: run_rasa(context, "train", "nlu", "--nlu", "nlu.yml"))
    assert list(context.scratch.glob("models/*.tar.gz")), "Rasa trained nothing"
    write_table(context.scratch / "bot/skills/examples.csv", ("text", "intent"), examples)
    ours = train(context.scratch / "bot")
    print(f"Training BANKING77 with 10 examples: {ours:.1f} s; Rasa {theirs:.0f} s; {theirs / ours:.0f}x")


def _idle_and_busy(measure: Callable[[], float], load: Callable[[], object], warm_up: float) -> tuple[float, float]:
    """The measure alone, and while eight others repeat `load`."""
    done = threading.Event()

    def keep_loading() -> None:
        while not done.is_set():
            load()

    idle = measure()
    with ThreadPoolExecutor(8) as others:
        for _ in range(8):
            others.submit(keep_loading)
        time.sleep(warm_up)
        busy = measure()
        done.set()
    return idle, busy


def under_load(context: Context) -> None:
    with _restaurant(context) as server:

        def ask() -> None:
            _conversation(server, ["who founded the restaurant?"])

        def slow_turn() -> float:
            return 1e3 * quantiles([seconds for _ in range(50) for seconds in _conversation(server, _OURS)], n=20)[-1]

        idle, busy = _idle_and_busy(slow_turn, ask, warm_up=1)
    print(
        f"FAQ turn, 95th percentile: {idle:.1f} ms idle, {busy:.1f} ms while 8 wait on the generator; {busy / idle:.1f}x"
    )


def fairness(context: Context) -> None:
    rambles = " ".join(text for text, _ in banking(context, "train"))
    with _restaurant(context) as server:
        starts = itertools.count(0, 4000)

        def ramble() -> None:
            start = next(starts) % (len(rambles) - 4000)
            Process([], server.port, server.folder, {}).request(
                "POST", "/v1/messages", {"text": rambles[start : start + 4000]}
            )

        def short_turn() -> float:
            return 1e3 * median(seconds for _ in range(4) for seconds in _conversation(server, _OURS))

        idle, busy = _idle_and_busy(short_turn, ramble, warm_up=2)
    print(
        f"A short turn, median: {idle:.1f} ms idle, {busy:.1f} ms beside 8 senders of the longest messages; {busy / idle:.1f}x"
    )


def idle_sockets(context: Context) -> None:
    async def hold(server: Server) -> None:
        before, sockets = server.mebibytes, []
        for _ in range(5000):
            sockets.append(await connect(f"ws://127.0.0.1:{server.port}/v1/ws"))
            await sockets[-1].send('{"type": "hello", "protocol": 1}')
            await sockets[-1].recv()
        await asyncio.sleep(3)
        await sockets[0].send('{"type": "message", "id": "m", "text": "hi"}')
        assert json.loads(await sockets[0].recv())["seq"] == 1
        print(f"5,000 idle websockets: {(server.mebibytes - before) * 2**20 / 5000 / 1000:.0f} kB each")
        await asyncio.gather(*(socket.close() for socket in sockets))

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with _restaurant(context) as server:
        asyncio.run(hold(server))


def swaps(context: Context) -> None:
    with _restaurant(context) as server:
        token, memory, slowest = server.say("hi")["token"], [], 0.0
        for number in range(21):
            write_table(
                server.folder / "faq/today.csv",
                ("question", "answer"),
                [("What is the word of the day?", f"It is {number}.")],
            )
            answer = ""
            while answer != f"It is {number}.":
                started, answer = time.perf_counter(), server.say("What is the word of the day?", token)["text"]
                slowest = max(slowest, time.perf_counter() - started if number else 0)
                time.sleep(0.02)
            memory.append(server.mebibytes)
    print(f"20 swaps: {memory[0]:.0f} MiB before, {memory[-1]:.0f} after; the slowest turn took {slowest * 1e3:.0f} ms")


PARTS = (turns, workers, training, under_load, fairness, idle_sockets, swaps)
