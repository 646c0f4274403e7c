"""The `transcribe`, `translate` and `summarize` commands."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from models.errors import ChinwagError

app = typer.Typer()
Bot = Annotated[Path, typer.Option("--bot", metavar="DIR", help="The bot whose settings choose the models.")]
LONGEST_RECORDING = 3600


@app.command()
def transcribe(
    audio: Annotated[Path, typer.Argument(help="A recording of up to an hour.")],
    language: Annotated[str, typer.Option(help="Its language's code; by default, it is detected.")] = "",
    folder: Bot = Path(),
) -> None:
    """Write down what a recording says."""
    from bot.content.settings import load_settings
    from models import speech

    speech.require_speech()
    samples = speech.decoded(audio.read_bytes(), LONGEST_RECORDING)
    print(speech.Transcriber(load_settings(folder).speech.model)(samples, [language]))


@app.command()
def translate(
    to: Annotated[str, typer.Option(help="The language's code: fr or de, or any with the openai back end.")],
    text: Annotated[str | None, typer.Argument(help="By default, standard input.")] = None,
    source: Annotated[str, typer.Option("--from", help="By default, it is detected.")] = "",
    draft: Annotated[bool, typer.Option("--draft", help="Draft the bot's content instead, for you to review.")] = False,
    folder: Bot = Path(),
) -> None:
    """Translate text, or draft a bot's content in another language."""
    import asyncio

    from bot.content.settings import load_settings
    from bot.tools.translation import Translator
    from chinwag.terminal import lines
    from training import drafts

    settings = load_settings(folder)
    translator = Translator(settings.generator)
    if draft:
        if text:
            raise ChinwagError("--draft takes no text. Name the bot's folder with --bot DIR.")
        return print(asyncio.run(drafts.draft(folder / settings.content.dir, translator, to)))
    for translation in asyncio.run(translator.translate(list(lines()) if text is None else [text], to, source)):
        print(translation.text)
        for sentence in translation.kept:
            print(f"Left in the original, as its translation failed a check: {sentence}", file=sys.stderr)
    return None


@app.command()
def summarize(
    file: Annotated[
        Path | None, typer.Argument(help="A document or conversations; by default, standard input.")
    ] = None,
    sentences: Annotated[int, typer.Option(min=1, max=50, help="The most sentences, for a document.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="JSON Lines, with a conversation's facts.")] = False,
    folder: Bot = Path(),
) -> None:
    """Summarise a document or a conversation."""
    import asyncio
    import tempfile

    from bot.content.settings import load_settings
    from training.summarising import summaries_of

    with tempfile.TemporaryDirectory() as scratch:
        if not file:
            (file := Path(scratch) / "input.txt").write_bytes(sys.stdin.buffer.read())
        for found in asyncio.run(summaries_of(file, folder, load_settings(folder), sentences)):
            print(json.dumps(found, ensure_ascii=False) if as_json else found["summary"])
