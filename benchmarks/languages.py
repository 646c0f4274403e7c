"""Other languages: matching, translation and speech."""

import asyncio
import io
import subprocess
import wave
from pathlib import Path
from statistics import median

import httpx

from benchmarks.harness import Context, Server, timed, write_table
from benchmarks.topics import banking
from bot.content.settings import GeneratorSettings
from bot.tools.translation import Translator
from nlu.tokens import words

# Model-written; each takes espeak-ng about five seconds.
SPOKEN = [
    "I would like to book a table for four people on Friday evening, on the terrace if possible.",
    "Could you tell me what time you open on Sundays, and whether I can bring my dog with me?",
    "My order has not arrived yet, and I would like to know when I can expect it to come.",
]


def spoken(text: str, voice: str = "en-us") -> bytes:
    """A WAV file."""
    streamed = subprocess.run(["espeak-ng", "-v", voice, "--stdout", text], check=True, capture_output=True).stdout
    with wave.open(io.BytesIO(streamed)) as source, wave.open(whole := io.BytesIO(), "wb") as target:
        target.setparams(source.getparams()._replace(nframes=0))  # a stream does not know its length
        target.writeframes(source.readframes(10**7))
    return whole.getvalue()


def matching(context: Context) -> None:
    write_table(context.scratch / "skills/examples.csv", ("text", "intent"), banking(context, "train", 10))
    tests = [(" ".join(text.split()), label) for text, label in banking(context, "test")]
    sample, few = context.some(tests, 1000), tests[7::20]
    sets = {"es": (few, Path(__file__).with_name("banking_es.txt").read_text("utf-8").splitlines()[1:])}
    for code in ("fr", "de"):
        done = asyncio.run(Translator(GeneratorSettings()).translate([text for text, _ in sample], code, "en"))
        pairs = [(test, new.text) for test, new in zip(sample, done, strict=True) if not new.kept]
        sets[code] = [test for test, _ in pairs], [text for _, text in pairs]
    with Server(context.scratch, bot__languages="en,es,fr,de", generator__backend="off") as server:

        def right(texts: list[str], own: list[tuple[str, str]]) -> float:
            found = (server.post("/v1/analyze", text=text, parts=["intent"])["intent"] or {} for text in texts)
            return sum(intent.get("name") == label for intent, (_, label) in zip(found, own, strict=True)) / len(own)

        for code, (own, texts) in sets.items():
            english = right([text for text, _ in own], own)
            print(
                f"BANKING77, {len(own)} model-translated into {code}: {right(texts, own):.1%}; in English {english:.1%}"
            )


def translation(context: Context) -> None:
    from sacrebleu import corpus_chrf

    english, french = (
        context.sources.lines(f"langid/tatoeba/data/tatoeba/v1/tatoeba.fra-eng.{e}") for e in ("eng", "fra")
    )
    pairs, done = context.some(list(zip(english, french, strict=False))), []
    seconds = timed(
        lambda: done.extend(asyncio.run(Translator(GeneratorSettings()).translate([e for e, _ in pairs], "fr", "en")))
    )
    score = corpus_chrf([own.text for own in done], [[reference for _, reference in pairs]]).score
    kept = sum(bool(own.kept) for own in done)
    print(
        f"English to French: chrF {score:.1f} on {len(pairs)} lines, {kept} left in English; {len(pairs) / seconds:.0f} a second"
    )


def speech(context: Context) -> None:
    from rapidfuzz.distance import Levenshtein

    write_table(context.scratch / "faq/faq.csv", ("question", "answer"), [("When do you open?", "At nine.")])
    with Server(context.scratch, speech__enabled=True, generator__backend="off") as server:
        for text in SPOKEN:
            audio, heard = spoken(text), []
            with wave.open(io.BytesIO(audio)) as clip:
                length = clip.getnframes() / clip.getframerate()

            def send(audio: bytes = audio, heard: list[str] = heard) -> None:
                heard.append(httpx.post(f"{server.url}/v1/transcribe", content=audio, timeout=600).json()["text"])

            seconds = median([timed(send) for _ in range(6)][1:])
            errors = Levenshtein.distance(words(heard[0]), words(text))
            print(
                f"{length:.1f} s of speech in {seconds:.2f} s: {seconds / length:.2f} of its length; {errors} word errors"
            )


PARTS = (matching, translation, speech)
