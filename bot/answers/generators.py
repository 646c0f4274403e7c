"""What a generator is, and the one that runs in this process."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Protocol

import numpy as np

from bot.content.prompts import answer_prompt, chat_prompt, summary_prompt
from bot.content.settings import GeneratorSettings
from bot.dialogue.plans import Chat
from bot.dialogue.state import Writer
from models import weights
from models.drafting import CopyingDrafter, NgramDrafter
from models.engine import Request
from models.network import TextNetwork, Unavailable, encoded_prompt
from models.ngram import NgramModel
from models.vocabulary import END, Codec
from nlu.tokens import sentences

STOCK_MODEL = "google/flan-t5-base"
STOCK_ADAPTER = 2  # its version, which a bot's own adapter records
_STOCK_ADAPTERS = {1: "adapter-1", 2: "adapter"}


@dataclass
class Question:
    text: str
    passage: str
    title: str = ""
    others: Sequence[str] = ()  # further passages and FAQ entries that may answer it
    history: Sequence[tuple[str, str]] = ()
    wants_verdict: bool = False  # it is a yes-or-no question
    # These two are filled in, by a generator that can.
    attention: list[tuple[str, float]] = field(default_factory=list)
    log_chance: float = 0.0  # of what it wrote

    @property
    def sources(self) -> list[str]:
        separator = " " if self.title.endswith("?") else ": "
        return [f"{self.title}{separator}{self.passage}" if self.title else self.passage, *self.others]


class Rejected(Exception):
    """What was written failed a check."""


class Generator(Protocol):
    writer: Writer
    is_taught: bool  # it was tuned on this bot's dialogues
    stock_network: TextNetwork  # which judges and rewrites, whatever writes

    def load(self) -> None:
        """What it writes with."""

    async def answer(self, question: Question) -> str:
        """NO_ANSWER if the passage has none, and empty if nothing whole was written."""

    def chat(self, chat: Chat, drafts: NgramModel) -> AsyncGenerator[str, None]:
        """The text so far, each time that it grows."""

    async def summary(self, text: str) -> str:
        """The main point, in a sentence."""


def stock_network(settings: GeneratorSettings) -> TextNetwork:
    return TextNetwork(
        STOCK_MODEL, [weights.stock(_STOCK_ADAPTERS[STOCK_ADAPTER])], settings.queue, settings.deadline_seconds
    )


def model_and_adapters(model: str, own: Path | None) -> tuple[str, list[Path]]:
    """What to load, given the configured model and what `tuned` found. Adapters merge in this order."""
    if own and own.is_dir():
        return str(own), []
    version = weights.details(own, "adapter").get("stock_adapter", 1) if own else STOCK_ADAPTER
    stock = [weights.stock(_STOCK_ADAPTERS[version])] if model == STOCK_MODEL else []
    return model, [*stock, own] if own else stock


def tuned(folder: Path) -> Path | None:
    """The bot's newest adapter, or the folder of its newest model trained from scratch."""
    versions = [path for path in (folder / "adapters").glob("[0-9]*") if path.suffix in ("", ".safetensors")]
    return max(versions, default=None)


class LocalGenerator:
    writer: Writer = "transformer"

    def __init__(self, settings: GeneratorSettings, own: Path | None = None) -> None:
        self.is_taught = own is not None
        self._can_answer = not (own and own.is_dir())
        self.stock_network = stock_network(settings)

        def network(model: str, adapters: list[Path]) -> TextNetwork:
            is_stock = (model, adapters) == (self.stock_network.model, self.stock_network.adapters)
            return (
                self.stock_network
                if is_stock
                else TextNetwork(model, adapters, settings.queue, settings.deadline_seconds)
            )

        self.chatting = network(*model_and_adapters(settings.model, own))
        # What was tuned on dialogues never writes from documents: it could only make that worse, or leak into it.
        self.network = network(*model_and_adapters(settings.model, None)) if own and self._can_answer else self.chatting

    def load(self) -> None:
        for network in (self.network, self.chatting):
            network.load()

    def answer_request(self, question: Question) -> tuple[Codec, Request]:
        prompt = answer_prompt(question.text[-400:], question.sources, question.wants_verdict)
        return self._copying_request(prompt, question.passage)

    def chat_request(self, chat: Chat, drafts: NgramModel) -> tuple[Codec, Request]:
        codec = self.chatting.codec()
        prompt = encoded_prompt(codec, chat_prompt(chat.message, chat.history, chat.name, chat.mood))
        return codec, Request(prompt, 48, drafter=NgramDrafter(drafts, codec))

    def _copying_request(self, prompt: str, source: str) -> tuple[Codec, Request]:
        if not self._can_answer:
            raise Unavailable("a model trained from scratch knows only its dialogues")
        codec = self.network.codec()
        drafter = CopyingDrafter([codec.encode(sentence.text) for sentence in sentences(source)])
        return codec, Request(encoded_prompt(codec, prompt), 90, drafter=drafter)

    async def _whole(self, codec: Codec, request: Request) -> str:
        tokens = await _finished(self.network.submit(request))
        return codec.decode(tokens).strip() if tokens[-1] == END else ""

    async def answer(self, question: Question) -> str:
        codec, request = self.answer_request(question)
        text = await self._whole(codec, request)
        question.log_chance = request.log_chance
        looks = np.max(request.attention, axis=0)[:-1]  # the end mark soaks up idle attention
        pieces = (codec.spell([token]) for token in request.prompt)
        question.attention.extend(zip(pieces, (looks / looks.max()).astype(float).round(2).tolist(), strict=False))
        return _respelled(text, question.passage, codec)

    async def chat(self, chat: Chat, drafts: NgramModel) -> AsyncGenerator[str, None]:
        codec, request = self.chat_request(chat, drafts)
        loop, updates = asyncio.get_running_loop(), asyncio.Queue[Sequence[int] | None]()

        def post(tokens: Sequence[int] | None) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(updates.put_nowait, tokens)

        request.on_tokens = post
        result = self.chatting.submit(request)
        result.add_done_callback(lambda _: post(None))
        try:
            while tokens := await updates.get():
                yield codec.decode(tokens)
            yield codec.decode(await _finished(result))
        finally:
            result.cancel()

    async def summary(self, text: str) -> str:
        return await self._whole(*self._copying_request(summary_prompt(text), text))


async def _finished(result: Future[list[int]]) -> list[int]:
    try:
        return await asyncio.wrap_future(result)
    except Exception as error:
        raise Unavailable(type(error).__name__) from error


def _respelled(sentence: str, passage: str, codec: Codec) -> str:
    """Puts back the passage's spelling of words with rare characters, where the sentence garbled them."""
    written, source = sentence.split(), passage.split()
    for kind, start, end, first, last in reversed(SequenceMatcher(None, written, source, autojunk=False).get_opcodes()):
        # At either end of the sentence, the stretch of passage runs on into its neighbours.
        meant = source[last - (end - start) : last] if start == 0 else source[first : first + end - start]
        if kind == "replace" and end - start == len(meant) <= 4 and all(map(codec.is_rare, meant)):
            written[start:end] = meant
    return " ".join(written)
