"""Large bots, rebuilds, and a simulated trainer."""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import mean, median

from benchmarks.harness import CHINWAG, Context, Server, timed, train, write_table
from benchmarks.topics import banking

_MEASURED = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


def _faq(context: Context, folder: Path, size: int) -> list[tuple[str, str]]:
    """Real questions and answers about businesses, repeated for as many made-up branches as it takes."""
    real = [
        (d["title"], d["body"])
        for domain in context.sources.json("qa/dstc9-faq/data/knowledge.json").values()
        for b in domain.values()
        for d in b["docs"].values()
    ]
    rows = [(f"{real[n % len(real)][0]} (branch {n})", f"Branch {n}: {real[n % len(real)][1]}") for n in range(size)]
    write_table(folder / "faq/faq.csv", ("question", "answer"), rows)
    return rows


def rebuild(context: Context) -> None:
    rows = _faq(context, context.scratch, 5000)
    full = train(context.scratch)
    write_table(
        context.scratch / "faq/faq.csv", ("question", "answer"), [*rows[1:], ("Is there a cloakroom?", "By the door.")]
    )
    again = train(context.scratch)
    print(f"5,000 entries: {full:.1f} s in full, {again:.2f} s after one edit; {again / full:.0%}")


def growth(context: Context) -> None:
    for size in (100, 10_000, 100_000):
        folder = context.scratch / str(size)
        rows = _faq(context, folder, size)
        peak: list[str] = []
        command = [sys.executable, "-c", _MEASURED, *CHINWAG, "train", str(folder)]
        seconds = timed(
            lambda command=command, peak=peak: peak.extend(subprocess.check_output(command, text=True).split())
        )  # type: ignore[misc]
        with Server(folder, generator__backend="off") as server:
            token, asked = server.say("hi")["token"], random.Random(0).choices(rows, k=300)
            turn = median(timed(lambda q=q, s=server, t=token: s.say(f"Tell me: {q}", t)) for q, _ in asked)  # type: ignore[misc]
        print(
            f"{size:,} entries: built in {seconds:.1f} s and {int(peak[-1]) >> 10} MiB; a turn takes {turn * 1e3:.2f} ms",
            flush=True,
        )


def trainer(context: Context) -> None:
    """The trainer reads each group, keeps the lines that belong to its commonest intent, and adds them to it."""
    seeds, tests = banking(context, "train", 2), context.some(banking(context, "test"))
    write_table(context.scratch / "skills/examples.csv", ("text", "intent"), seeds)
    truth = {text: intent for text, intent in banking(context, "train") if (text, intent) not in seeds}
    with Server(context.scratch, generator__backend="off", server__admin_token="admin") as server:

        def accuracy() -> float:
            return mean(
                (server.post("/v1/analyze", text=text, parts=["intent"])["intent"] or {}).get("name") == intent
                for text, intent in tests
            )

        before, added = accuracy(), 0
        for text in context.some(list(truth), 5000):
            server.say(text)
        pages = [
            server.request("GET", f"/v1/studio/inbox?start={at}", authorization="Bearer admin")[1]
            for at in range(0, 50, 15)
        ]
        for group in [group for page in pages for group in page["groups"]][:50]:
            texts = [message["question"] for message in group["messages"] if message["question"] in truth]
            for intent, _ in Counter(map(truth.get, texts)).most_common(1):
                lesson = {"do": "pick", "topic": intent, "texts": [text for text in texts if truth[text] == intent]}
                assert server.request("POST", "/v1/studio/teach", lesson, authorization="Bearer admin")[0] == 200
                added += len(lesson["texts"])
        print(f"A simulated trainer: {before:.1%} right before, {accuracy():.1%} after 50 groups ({added} examples)")


PARTS = (rebuild, growth, trainer)
