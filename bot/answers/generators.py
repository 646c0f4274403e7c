"""What a generator is, and the one that runs in this process."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Protocol

from bot.answers.grounding import objection
from bot.answers.shorten import shorten
from bot.content.material import Passage
from bot.content.prompts import NO_ANSWER, SEPARATOR, answer_prompt, chat_prompt, summary_prompt
from bot.content.settings import GeneratorSettings
from bot.dialogue.plans import Chat
from bot.dialogue.state import Writer
from models import runtime, weights
from models.drafting import NgramDrafter, PassageDrafter
from models.engine import Engine, Overloaded, Request
from models.hub import model_file
from models.ngram import NgramModel
from models.vocabulary import END, Codec, Vocabulary
from nlu.tokens import sentences, stems

MAX_PROMPT = 480
SHORT_ENOUGH = 20  # words
DECLINE_BIAS = -0.4  # on the first token of NO_ANSWER; set on SQuAD articles that the adapter never saw


class Unavailable(Exception):
    """The generator is loading, overloaded, past its deadline or broken."""


@dataclass(frozen=True)
class Question:
    text: str
    passage: Passage
    earlier: str = ""  # the question that it follows up


class Rejected(Exception):
    """What was written failed a check. `clue` holds its words, which point to the sentence to quote instead."""

    def __init__(self, reason: str, clue: str) -> None:
        super().__init__(reason)
        self.clue = clue


class Generator(Protocol):
    writer: Writer
    is_taught: bool  # it was tuned on this bot's dialogues

    def load(self) -> None: ...

    def answer(self, question: Question) -> AsyncGenerator[str, None]:
        """The text so far, each time that it grows; nothing if the passage has no answer."""

    def chat(self, chat: Chat, drafts: NgramModel) -> AsyncGenerator[str, None]: ...

    async def summary(self, text: str) -> str:
        """The main point, in a sentence."""


def model_and_adapters(model: str, own: Path | None) -> tuple[str, list[Path]]:
    """What to load, given the configured model and what `tuned` found. Adapters merge in this order."""
    model, stock = str(own) if own and own.is_dir() else model, weights.stock("adapter")
    adapters = [stock] if weights.details(stock, "adapter")["base"] == model else []
    return model, adapters + ([own] if own and own.is_file() else [])


def tuned(folder: Path) -> Path | None:
    """The bot's newest adapter, or the folder of its newest model trained from scratch."""
    versions = [path for path in (folder / "adapters").glob("[0-9]*") if path.suffix in ("", ".safetensors")]
    return max(versions, default=None)


class LocalGenerator:
    writer: Writer = "transformer"

    def __init__(self, settings: GeneratorSettings, own: Path | None = None, kernel: str | None = None) -> None:
        self._settings, self._kernel = settings, kernel
        self.is_taught = own is not None
        self._model, self._adapters = model_and_adapters(settings.model, own)
        self._can_answer = not (own and own.is_dir())
        self._loaded: tuple[Vocabulary, Engine] | None = None

    def load(self) -> None:
        if not self._loaded:
            vocabulary = Vocabulary(model_file(self._model, "spiece.model"))
            graphs = runtime.converted("generator", self._model, self._adapters, self._kernel)
            self._loaded = vocabulary, Engine(graphs, self._settings.queue)

    @property
    def _parts(self) -> tuple[Vocabulary, Engine]:
        if not self._loaded:
            raise Unavailable("still loading")
        return self._loaded

    @property
    def engine(self) -> Engine:
        return self._parts[1]

    def answer_request(self, question: Question) -> tuple[Codec, Request]:
        codec, passage = self._parts[0].codec(), question.passage
        refusal = codec.encode(NO_ANSWER)
        drafter = PassageDrafter(
            [codec.encode(s.text) for s in sentences(passage.text)], codec.encode(SEPARATOR), refusal
        )
        prompt = _prompt(codec, answer_prompt(question.text[:400], passage.text, passage.title, question.earlier))
        # A year or a figure that the passage lacks is a sign of a false premise.
        doubt = 2.5 * any(figure not in passage.text for figure in re.findall(r"\d{3,}", question.text))
        return codec, Request(prompt, 110, drafter=drafter, opening_bias={refusal[0]: DECLINE_BIAS + doubt})

    def chat_request(self, chat: Chat, drafts: NgramModel) -> tuple[Codec, Request]:
        codec = self._parts[0].codec()
        prompt = _prompt(codec, chat_prompt(chat.message, chat.history, chat.name, chat.mood))
        return codec, Request(prompt, 48, drafter=NgramDrafter(drafts, codec))

    async def answer(self, question: Question) -> AsyncGenerator[str, None]:
        if not self._can_answer:
            raise Unavailable("a model trained from scratch knows only its dialogues")
        codec, request = self.answer_request(question)
        # An answer is one sentence, so there is nothing to show before its end.
        tokens = await self._finished(self._submit(request))
        if (text := codec.decode(tokens)) != NO_ANSWER:
            span, sentence = text.partition(SEPARATOR)[0].strip(), text.split(SEPARATOR, 1)[-1].strip()
            sentence = _respelled(sentence, question.passage.text, codec)
            holders = [s.text for s in sentences(question.passage.text) if span.lower() in s.text.lower()]
            if holders and (tokens[-1] != END or span.lower() not in sentence.lower()):
                wanted = set(stems(f"{sentence} {question.text}"))
                source = max(holders, key=lambda holder: len(wanted.intersection(stems(holder))))
                raise Rejected("the sentence leaves out the answer", _trimmed(source, span, question))
            if tokens[-1] != END:
                raise Rejected("unfinished", sentence)
            yield _trimmed(sentence, span, question)

    async def chat(self, chat: Chat, drafts: NgramModel) -> AsyncGenerator[str, None]:
        codec, request = self.chat_request(chat, drafts)
        loop, updates = asyncio.get_running_loop(), asyncio.Queue[Sequence[int] | None]()

        def post(tokens: Sequence[int] | None) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(updates.put_nowait, tokens)

        request.on_tokens = post
        result = self._submit(request)
        result.add_done_callback(lambda _: post(None))
        try:
            while tokens := await updates.get():
                yield codec.decode(tokens)
            yield codec.decode(await self._finished(result))
        finally:
            result.cancel()

    async def summary(self, text: str) -> str:
        if not self._can_answer:
            raise Unavailable("a model trained from scratch knows only its dialogues")
        codec = self._parts[0].codec()
        drafter = PassageDrafter([codec.encode(s.text) for s in sentences(text)], codec.encode(SEPARATOR), [])
        tokens = await self._finished(self._submit(Request(_prompt(codec, summary_prompt(text)), 70, drafter=drafter)))
        return codec.decode(tokens).split(SEPARATOR)[-1].strip() if tokens[-1] == END else ""

    def _submit(self, request: Request) -> Future[list[int]]:
        request.deadline = time.monotonic() + self._settings.deadline_seconds
        try:
            return self.engine.submit(request)
        except Overloaded as error:
            raise Unavailable("overloaded") from error

    @staticmethod
    async def _finished(result: Future[list[int]]) -> list[int]:
        try:
            return await asyncio.wrap_future(result)
        except Exception as error:
            raise Unavailable(type(error).__name__) from error


def _prompt(codec: Codec, text: str) -> list[int]:
    """If it is too long, the start goes: the question is at the end."""
    return [*codec.encode(text)[-MAX_PROMPT:], END]


def _trimmed(sentence: str, span: str, question: Question) -> str:
    """The model leaves many a long sentence whole. Clauses that the question does not need are cut."""
    if len(sentence.split()) <= SHORT_ENOUGH or span not in sentence:
        return sentence
    shorter = shorten(sentence, question.text, span)
    return sentence if objection(shorter, question.passage.titled(question.passage.text)) else shorter


def _respelled(sentence: str, passage: str, codec: Codec) -> str:
    """Puts back the passage's spelling of words with rare characters, where the sentence garbled them."""
    written, source = sentence.split(), passage.split()
    for kind, start, end, first, last in reversed(SequenceMatcher(None, written, source, autojunk=False).get_opcodes()):
        # At either end of the sentence, the stretch of passage runs on into its neighbours.
        meant = source[last - (end - start) : last] if start == 0 else source[first : first + end - start]
        if kind == "replace" and end - start == len(meant) <= 4 and all(map(codec.is_rare, meant)):
            written[start:end] = meant
    return " ".join(written)
