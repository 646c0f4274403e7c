"""Kills real servers while clients talk, then checks that nothing was lost, doubled or reordered."""

import asyncio
import random
import signal
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from tqdm import tqdm

from benchmarks.harness import Context, Server, train, write_table
from benchmarks.postgres import Cluster
from chinwag_client import Client, Frame

_SKILL = 'examples = ["ring the bell"]\naction = "ring"\nreply = "Rung."\n'
_SETTINGS = {"store__lease_seconds": 1, "generator__backend": "off", "server__workers": 2}
_ACTION = """import os, time
def ring(slots, key):
    with open(os.path.join(os.path.dirname(__file__), "rung"), "a") as file:
        file.write(key + "\\n")
    time.sleep(0.01)
"""


async def _talk(
    url: str, name: int, count: int, on_replies: Callable[[int], Awaitable[None]]
) -> tuple[str, list[str], list[Frame]]:
    heard: list[Frame] = []
    texts = ["ring the bell" if number % 5 == 0 else f"when do you open? {name}-{number}" for number in range(count)]
    async with Client(url, on_event=heard.append, connect_timeout=120) as client:
        for start in range(0, count, 3):  # a few at once, so that some are queued when a kill comes
            await on_replies(len(await asyncio.gather(*map(client.ask, texts[start : start + 3]))))
    return str(client.token), texts, [frame for frame in heard if "seq" in frame]


async def _balance(servers: list[Server], chance: random.Random) -> asyncio.Server:
    """Sends each connection to any server, and now and then cuts one."""

    async def pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while (data := await reader.read(65536)) and chance.random() > 0.004:
                writer.write(data)
        writer.close()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):
            back_reader, back_writer = await asyncio.open_connection("127.0.0.1", chance.choice(servers).port)
            await asyncio.gather(pipe(reader, back_writer), pipe(back_reader, writer))
        writer.close()

    return await asyncio.start_server(connect, "127.0.0.1", 0)


async def _storm(
    servers: list[Server], messages: int, kills: int, seed: int
) -> tuple[list[tuple[str, list[str], list[Frame]]], int]:
    chance, killed = random.Random(seed), 0
    balancer = await _balance(servers, chance)
    url = f"http://127.0.0.1:{balancer.sockets[0].getsockname()[1]}"
    with tqdm(total=messages, unit="message", mininterval=5, disable=False) as progress:

        async def on_replies(count: int) -> None:
            progress.update(count)
            while killed < kills and progress.n > (killed + 1.5) * messages / (kills + 2):  # keep pace with the kills
                await asyncio.sleep(0.01)

        talks = asyncio.gather(*(_talk(url, name, messages // 8, on_replies) for name in range(8)))
        while not talks.done():
            await asyncio.sleep(0.005)
            if killed < kills and progress.n >= (killed + 1) * messages / (kills + 2):
                victim, killed = chance.choice(servers), killed + 1
                if killed % 5 in (1, 3):  # a pause that outlasts its leases, before two kills in five
                    victim.process.send_signal(signal.SIGSTOP)
                    await asyncio.sleep(1.5)
                    victim.process.send_signal(signal.SIGCONT)
                    await asyncio.sleep(0.2)
                victim.stop(signal.SIGKILL)
                victim.start()
                await asyncio.to_thread(victim.wait_for, "/healthz")
    balancer.close()
    return await talks, killed


def survive(folder: Path, store: str, nodes: int, messages: int, kills: int, seed: int = 0) -> str:
    """Raises AssertionError if a guarantee is broken."""
    write_table(folder / "faq/faq.csv", ("question", "answer"), [("When do you open?", "At nine.")])
    (folder / "skills").mkdir()
    (folder / "skills/ring.toml").write_text(_SKILL)
    (folder / "actions.py").write_text(_ACTION)
    train(folder)
    sources: Counter[str] = Counter()
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(folder, store__url=store, **_SETTINGS)) for _ in range(nodes)]
        talks, killed = asyncio.run(_storm(servers, messages, kills, seed))
        for token, texts, heard in talks:
            stored = servers[0].request("GET", "/v1/conversation", authorization=f"Bearer {token}")[1]["events"]
            assert [{key: value for key, value in event.items() if key != "at"} for event in stored] == heard
            assert [event["seq"] for event in heard] == list(range(1, 2 * len(texts) + 1))
            said, replies = ([event for event in heard if event["type"] == kind] for kind in ("user", "reply"))
            assert [event["text"] for event in said] == texts
            assert [event["to"] for event in replies] == [event["id"] for event in said]
            sources.update(reply["source"] for reply in replies)
    keys = (folder / "rung").read_text().split()
    assert killed == kills
    assert sources["skill"] <= len(keys) == len(set(keys)), "an action ran twice, or was reported without running"
    return f"{sources.total():,} messages, {killed} kills, two in five after a pause: none lost, doubled or reordered, and no action run twice. Replies: {dict(sources)}"


def sqlite(context: Context) -> None:
    print("SQLite, one server:", survive(context.scratch, "sqlite:///conversations.db", 1, 10_000, 50))


def postgresql(context: Context) -> None:
    with Cluster() as cluster:
        print("PostgreSQL, two servers:", survive(context.scratch, cluster.new_database(), 2, 10_000, 50))


PARTS = (sqlite, postgresql)
