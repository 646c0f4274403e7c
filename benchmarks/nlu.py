"""The NLU's speed beside its peers. Each recipe prints its own model's accuracy."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Context, timed, write_table
from benchmarks.topics import banking
from bot.content.settings import load_settings
from bot.runtime.assistant import Assistant
from nlu.analysis import language_identifier
from nlu.chart import ChartParser
from nlu.grammar import Grammar
from training.build import current_build
from training.recipes.language import tatoeba


def _compare(context: Context, peer: str, lines: list[str], work: Callable[[str], object], *more: Path) -> str:
    (context.scratch / "lines").write_text("\n".join(lines), "utf-8")
    command = [
        context.peers / "nlp/bin/python",
        "-P",
        Path(__file__).with_name("nlu_peers.py"),
        peer,
        context.scratch / "lines",
        *more,
    ]
    work(lines[0])
    rounds = [  # in turns; the best of each counts
        (
            float(subprocess.run(command, check=True, capture_output=True).stdout),
            timed(lambda: list(map(work, lines))) / len(lines),
        )
        for _ in range(3)
    ]
    theirs, ours = map(min, zip(*rounds, strict=True))
    return f"{ours * 1e3:.3f} ms; {peer} {theirs * 1e3:.3f} ms; {theirs / ours:.2f}x"


def language(context: Context) -> None:
    program = (
        "import psutil, nlu.language as l; i = l.LanguageIdentifier(); print(psutil.Process().memory_info().rss >> 20)"
    )
    memory = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.strip()
    lines = context.some([line for _, line in tatoeba(context.sources, held_out=True)])
    print(
        f"Language: {_compare(context, 'lingua', lines, language_identifier())}; the whole process takes {memory} MiB"
    )


def parsing(context: Context) -> None:
    grammar, sentences = (
        context.sources.path(f"treebank/commandtalk/large_grammars/commandtalk{end}")
        for end in (".cfg", "_sentences.txt")
    )
    parser = ChartParser(Grammar.read(grammar.read_text("latin-1")))
    expected = [line.split(":") for line in sentences.read_text("latin-1").splitlines() if line[:1].isdigit()]
    covered = [
        text for _, text in expected if parser.grammar.words.issuperset(text.split())
    ]  # NLTK raises on the others
    speed = _compare(context, "nltk", covered, lambda text: parser.parse(text.split()).count(), grammar)
    exact = sum(parser.parse(text.split()).count() == int(count) for count, text in expected)
    print(f"CommandTalk: {exact} of {len(expected)} counts exact; {speed}")


def message(context: Context) -> None:
    write_table(context.scratch / "skills/examples.csv", ("text", "intent"), banking(context, "train", 10))
    settings = load_settings(context.scratch)
    assistant = Assistant(context.scratch, settings, current_build(context.scratch, settings), None)
    lines = context.some([" ".join(text.split()) for text, _ in banking(context, "test")], 1000)
    parts = ["language", "intent", "entities", "sentiment"]
    print(
        "Language, intent, entities and sentiment:",
        _compare(context, "spacy", lines, lambda text: assistant.analyze(text, parts)),
    )


PARTS = (language, parsing, message)
