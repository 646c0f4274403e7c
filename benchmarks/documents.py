"""Answers from documents, through the server, on SQuAD 2.0 articles that nothing was trained or tuned on."""

import os
import re
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bs4 import BeautifulSoup

from benchmarks.harness import Context, Server, train
from benchmarks.topics import clinc


class Asked(NamedTuple):
    question: str
    answers: list[str]


def squad_bot(context: Context, folder: Path) -> list[Asked]:
    (folder / "docs").mkdir(parents=True, exist_ok=True)
    questions = []
    for path in context.sources.paths("qa/squad2-dev-html/*.html"):
        page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        paragraphs = [" ".join(block.text.split()) for block in page.select("pre")]
        (folder / "docs" / f"{path.stem}.md").write_text(
            "\n\n".join([f"# {path.stem.replace('_', ' ')}", *paragraphs]), "utf-8"
        )
        questions += [
            Asked(item.select("strong.question")[0].text, [a.text for a in item.select("span.answer")])
            for item in page.select("div.qa-wrap")
        ]
    return questions


def contains_answer(text: str, asked: Asked) -> bool:
    return any(" ".join(answer.lower().split()) in text.lower() for answer in asked.answers)


def found_share(server: Server, answerable: list[Asked]) -> float:
    return mean(contains_answer(server.say(asked.question)["text"], asked) for asked in answerable)


def answers(context: Context) -> None:
    questions = squad_bot(context, context.scratch)
    answerable, unanswerable = (
        context.some([q for q in questions if bool(q.answers) == kind], 1000) for kind in (True, False)
    )
    train(context.scratch)
    with Server(context.scratch) as server:
        replies = [server.say(asked.question) for asked in answerable]
        declined = mean(not server.say(asked.question)["sure"] for asked in unanswerable[: len(unanswerable) // 3])
        strangers = mean(
            server.say(text)["source"] == "unknown" for text, _ in context.some(clinc(context, "oos_test"))
        )
        memory = server.mebibytes
    given = [reply for reply in replies if reply["source"] == "document"]
    whole = mean(
        bool(re.fullmatch(r"[^a-z].*(?: \S+){3}[.!?][\"”')\]]*", re.sub(r"\[[^\]]*\]", "", reply["text"])))
        for reply in given
    )
    print(
        f"{len(answerable)} answerable: {mean(contains_answer(r['text'], q) for r, q in zip(replies, answerable, strict=True)):.1%} contain the answer; "
        f"{mean(len(reply['text'].split()) for reply in given):.1f} words; {whole:.1%} whole sentences; "
        f"{mean(reply['writer'] == 'transformer' for reply in given):.1%} by the transformer\n"
        f"{len(unanswerable) // 3} unanswerable: {declined:.1%} not sure. CLINC out-of-scope: {strangers:.1%} unknown. Memory: {memory:.0f} MiB"
    )


def precision(context: Context) -> None:
    answerable = context.some([asked for asked in squad_bot(context, context.scratch) if asked.answers], 500)
    train(context.scratch)
    for kernel in ("vnni", "float32"):
        os.environ["CHINWAG_KERNEL"] = kernel
        with Server(context.scratch) as server:
            print(
                f"{kernel}: {found_share(server, answerable):.1%} of {len(answerable)} contain the answer", flush=True
            )


PARTS = (answers, precision)
