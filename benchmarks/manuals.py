"""Questions that people asked of real manuals, through the server, beside plain retrieval. Nothing was tuned on them."""

import csv
import random
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import psutil

from benchmarks.harness import CHINWAG, Context, Process, Server, timed, train
from benchmarks.plain_retrieval import PlainRetrieval
from models.encoder import STOCK_ENCODER
from nlu.tokens import words
from training.recipes.subjects import WRITTEN, fields_of

Bot = Server | PlainRetrieval


def _compare(context: Context, score: Callable[[Bot], str]) -> None:
    train(context.scratch)
    with Server(context.scratch) as server:
        print(f"  chinwag: {score(server)}", flush=True)
    if not context.alone:
        print(f"  plain retrieval: {score(PlainRetrieval(context.scratch))}", flush=True)


def _is_sure(reply: dict[str, Any]) -> bool:
    return bool(reply.get("sure", True)) and reply["source"] == "document"


def _copy(context: Context, folder: str) -> None:
    context.sources.paths(f"{folder}/*.md")
    shutil.copytree(
        context.sources.folder / folder, context.scratch / "docs", ignore=shutil.ignore_patterns("*.csv", "LICENSE*")
    )
    for path in (context.scratch / "docs", *(context.scratch / "docs").rglob("*")):
        path.chmod(0o700)


def phone_manual(context: Context) -> None:
    (context.scratch / "docs").mkdir()
    for name, section in context.sources.json("qa/phone-manual/s10_manual_corpus.json").items():
        page = f"<title>{section['title']}</title>{''.join(section['html'])}"
        (context.scratch / f"docs/{name}.html").write_text(page, "utf-8")
    asked = list(context.sources.table("qa/phone-manual/s10_50_questions.csv"))

    def score(bot: Bot) -> str:
        replies = [bot.say(row["question"])["text"] for row in asked]
        marked = [words(row["answer"]) for row in asked]
        held = [
            mean(word in set(words(reply)) for word in own) >= 0.5 for reply, own in zip(replies, marked, strict=True)
        ]
        return f"{mean(held):.0%} hold half of the marked answer, in {mean(len(r.split()) for r in replies):.0f} words"

    print(f"Phone manual, {len(asked)} questions")
    _compare(context, score)


def aws_docs(context: Context) -> None:
    _copy(context, "qa/aws-docs")
    pages = {
        path.relative_to(context.scratch / "docs").as_posix().replace("doc_source/", "")
        for path in context.scratch.rglob("*.md")
    }
    with context.sources.path("qa/aws-docs/QA_true.csv").open(encoding="utf-8-sig") as file:
        asked = [row for row in csv.DictReader(file) if row["Document_True"].strip() in pages]

    def score(bot: Bot) -> str:
        cited = [
            [own["file"].replace("doc_source/", "") for own in bot.say(row["Question"])["citations"]] for row in asked
        ]
        right = mean(f"docs/{row['Document_True'].strip()}" in own for row, own in zip(asked, cited, strict=True))
        return f"{right:.0%} cite the right page"

    print(f"AWS guides, {len(asked)} questions")
    _compare(context, score)


def mtrag(context: Context) -> None:
    """The user's last two turns are sent, so a follow-up follows the bot's own reply."""
    tasks = [
        task for task in context.sources.json_lines("qa/mtrag-un/reference.jsonl") if task["Collection"] == "ibmcloud"
    ]
    (context.scratch / "docs").mkdir()
    for own in (own for task in tasks for own in task["contexts"]):
        (context.scratch / f"docs/{own['document_id']}.md").write_text(own["text"], "utf-8")
    answerable, unanswerable = (
        [t for t in tasks if t["answerability"] == [kind]] for kind in ("ANSWERABLE", "UNANSWERABLE")
    )

    def last_reply(bot: Bot, task: Any) -> Any:
        reply = {"token": None}
        for turn in [turn for turn in task["input"] if turn["speaker"] == "user"][-2:]:
            reply = bot.say(turn["text"], reply["token"])
        return reply

    def is_marked(task: Any, reply: Any) -> bool:
        return not {Path(own["file"]).stem for own in reply["citations"]}.isdisjoint(
            own["document_id"] for own in task["contexts"]
        )

    def score(bot: Bot) -> str:
        marked = mean(is_marked(task, last_reply(bot, task)) for task in answerable)
        unsure = mean(not _is_sure(last_reply(bot, task)) for task in unanswerable)
        return f"{marked:.0%} from a marked passage; {unsure:.0%} of the unanswerable not sure"

    print(f"MTRAG-UN ibmcloud, {len(answerable)} answerable and {len(unanswerable)} not")
    _compare(context, score)


def _help_centre(context: Context, questions: int) -> list[str]:
    """Builds login.gov's, and returns questions about it."""
    _copy(context, "help/login-gov/_en")
    train(context.scratch)
    lines = fields_of("\n".join(path.read_text("utf-8") for path in WRITTEN.glob("help/login-gov-[0-9].txt")))
    return context.some([fields[2] for fields in lines if len(fields) > 2], questions)


def senders(context: Context) -> None:
    asked = _help_centre(context, 192)
    with Server(context.scratch) as server, ThreadPoolExecutor(16) as pool:

        def ask(text: str) -> None:
            status, _ = Process([], server.port, server.folder, {}).request("POST", "/v1/messages", {"text": text})
            assert status == 200

        ours = len(asked) / timed(lambda: list(pool.map(ask, asked)))
    peer = PlainRetrieval(context.scratch)
    theirs = max(16 / timed(partial(peer.score_together, asked[:16], batch)) for batch in (4, 16, 64))
    print(
        f"16 senders: {ours:.1f} turns a second; plain retrieval at its best batching {theirs:.1f}; {ours / theirs:.1f}x"
    )


def turn_time(context: Context) -> None:
    asked = _help_centre(context, 100)
    peer, choosing, whole, theirs = PlainRetrieval(context.scratch), [], [], []
    with Server(context.scratch, server__admin_token="token") as server:
        for text in asked:
            _, trial = server.request("POST", "/v1/studio/try", {"text": text}, authorization="Bearer token")
            spent = trial["timings"]
            whole.append(spent["the whole turn"])
            choosing.append(spent["the whole turn"] - spent.get("write", 0) - spent.get("verify", 0))
            theirs.append(1000 * timed(lambda text=text: peer.say(text)))  # type: ignore[misc]
        memory = server.mebibytes
    print(
        f"Up to the choice of source: {mean(choosing):.0f} ms; plain retrieval {mean(theirs):.0f} ms; "
        f"{mean(theirs) / mean(choosing):.2f}x. The whole turn: {mean(whole):.0f} ms. Memory: {memory:.0f} MiB"
    )


def indexing(context: Context) -> None:
    """The peer encodes a random tenth of the pieces, and its time is scaled up."""
    from sentence_transformers import SentenceTransformer

    _copy(context, "qa/aws-docs")
    texts = [path.read_text("utf-8").split() for path in context.scratch.rglob("*.md")]
    pieces = [" ".join(own[at : at + 100]) for own in texts for at in range(0, len(own), 100)]
    peak = 0

    def build() -> None:
        nonlocal peak
        process = psutil.Popen([*CHINWAG, "train", str(context.scratch)], stderr=subprocess.DEVNULL)
        while psutil.wait_procs([process], 0.2)[1]:
            peak = max(peak, process.memory_info().rss)

    ours, encoder = timed(build), SentenceTransformer(STOCK_ENCODER, device="cpu")
    theirs = 10 * timed(lambda: encoder.encode(random.Random(0).sample(pieces, len(pieces) // 10)))
    print(
        f"Indexing {sum(map(len, texts))} words: {ours:.0f} s in {peak / 2**20:.0f} MiB; the peer {theirs:.0f} s; {theirs / ours:.1f}x"
    )


PARTS = (phone_manual, aws_docs, mtrag, turn_time, senders, indexing)
