"""The command line. Each command imports what it needs, so that --help is instant."""

import atexit
import gc
import shutil
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chinwag import learning, texts
from models.errors import ChinwagError

if TYPE_CHECKING:
    from bot.runtime.assistant import Assistant

STARTER = Path(__file__).parent / "starter"
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The bot's folder.")]
app = typer.Typer(
    help="A self-hosted chat assistant.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(texts.app)
app.add_typer(learning.grammar, name="grammar")
app.add_typer(learning.vectors, name="vectors")


def _assistant(folder: Path, may_be_empty: bool = False) -> "Assistant":
    from bot.content.settings import load_settings
    from bot.runtime.assistant import Assistant, make_generator
    from training.build import current_build

    settings = load_settings(folder)
    return Assistant(folder, settings, current_build(folder, settings, may_be_empty), make_generator(folder, settings))


@app.command()
def init(folder: Folder = Path()) -> None:
    """Copy the starter bot into DIR."""
    if taken := [path.name for path in sorted(STARTER.iterdir()) if (folder / path.name).exists()]:
        raise ChinwagError(f"{folder} already has {', '.join(taken)}. Choose a new folder; nothing was changed.")
    shutil.copytree(
        STARTER,
        folder,
        ignore=shutil.ignore_patterns("__pycache__", ".chinwag", "conversations.db*"),
        dirs_exist_ok=True,
    )
    print(f"The starter bot is in {folder}. Talk to it with: chinwag serve {folder}")


@app.command()
def train(
    folder: Folder = Path(),
    generator: Annotated[
        bool, typer.Option("--generator", help="Also tune the transformer on the bot's dialogues.")
    ] = False,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Train a small transformer on the dialogues alone.")
    ] = False,
    minutes: Annotated[float, typer.Option(min=0.01, help="The time budget for the transformer.")] = 10,
) -> None:
    """Build the bot."""
    from bot.content.settings import load_settings
    from training.build import build

    started, settings = time.monotonic(), load_settings(folder)
    knowledge, notes = build(folder, settings)
    content = knowledge.content
    counts = f"{len(content.skills)} skills, {len(content.faq)} FAQ entries, {len(content.passages)} passages and {len(content.exchanges)} exchanges"
    print(*notes, f"Built {counts} in {time.monotonic() - started:.1f} s.", sep="\n")
    if generator or from_scratch:
        from training import tuning

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a checkpoint is saved
        tuning.teach(folder, settings, content, minutes, from_scratch)


@app.command()
def crawl(
    url: Annotated[str, typer.Argument(metavar="URL", help="The pages under this address are saved.")],
    folder: Folder = Path(),
    max_pages: Annotated[int, typer.Option(min=1, help="Stop after requesting this many.")] = 2000,
    rate: Annotated[float, typer.Option(min=0.01, help="Requests a second, at most.")] = 5,
) -> None:
    """Save a help site into the bot, or bring it up to date, and build."""
    from bot.content.settings import load_settings
    from training.crawling import crawl

    root = folder / load_settings(folder).content.dir if folder.exists() else folder
    print(*crawl.crawl(url, root / "docs", max_pages, rate), sep="\n")
    train(folder)


@app.command()
def serve(
    folder: Folder = Path(),
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="8000 unless the settings say otherwise.")] = None,
    host: Annotated[str | None, typer.Option(help="127.0.0.1 unless the settings say otherwise.")] = None,
) -> None:
    """Build if the content has changed, then serve the chat page and the API."""
    from bot.content.settings import load_settings
    from models import runtime
    from web import server

    runtime.share_one_heap()
    settings = load_settings(folder).server
    with server.listen(host or settings.host, settings.port if port is None else port) as listener:
        server.serve(_assistant(folder, may_be_empty=True), listener)


@app.command()
def chat(folder: Folder = Path()) -> None:
    """Talk to the bot in the terminal."""
    from chinwag import terminal

    terminal.chat(_assistant(folder))


@app.command("test")
def check(
    folder: Folder = Path(),
    run_actions: Annotated[
        bool, typer.Option("--run-actions", help="Really run actions, which are otherwise pretended.")
    ] = False,
    min_accuracy: Annotated[float, typer.Option(min=0, max=1, help="Fail below this cross-validated accuracy.")] = 0,
) -> None:
    """Run the bot's conversation tests and score its topics."""
    from bot.content.settings import load_settings
    from training import assessment, report
    from training.build import build, is_current

    if not is_current(folder, load_settings(folder)):  # a broken change must fail, not test the build before it
        build(folder, load_settings(folder))
    found = assessment.assess(_assistant(folder), run_actions)
    print(report.summary(found), f"The full report is {report.write_page(found, folder)}", sep="\n")
    raise typer.Exit(int(bool(found.failures) or (found.accuracy or 0) < min_accuracy))


@app.command("import")
def import_project(
    project: Annotated[Path, typer.Argument(metavar="PATH", help="A Rasa 2 or 3 project.")], folder: Folder = Path()
) -> None:
    """Convert a Rasa project into a bot folder, and build it."""
    from training.rasa.convert import convert

    print(convert(project, folder))
    train(folder)


@app.command()
def analyze(parts: Annotated[str, typer.Option(help="Only these, as in language,entities.")] = "") -> None:
    """Analyse each line of standard input."""
    from chinwag import terminal

    terminal.analyze(parts.split(",") if parts else [])


@app.command()
def parse(
    grammar: Annotated[
        Path | None, typer.Option(help="A grammar in NLTK's syntax; by default, the stock English one.")
    ] = None,
    count: Annotated[bool, typer.Option("--count", help="Print the number of parses instead.")] = False,
    trees: Annotated[
        int | None, typer.Option(min=1, help="The most trees to show: 10, or 2 with the stock grammar.")
    ] = None,
    svg: Annotated[Path | None, typer.Option(help="Also draw each tree into this folder.")] = None,
) -> None:
    """Parse each line of standard input."""
    from chinwag import parsing

    parsing.parse_lines(grammar, count, trees, svg)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # start-up makes many objects and little garbage
    atexit.register(gc.freeze)  # and collecting them all at the end only delays it
    try:
        app()
    except ChinwagError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename or 'chinwag'}: {error.strerror or error}.")
