"""Summaries of any length of text. Each sentence is checked against its source, or else is one of the source's own."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bot.answers import grounding
from bot.answers.generators import Generator
from bot.answers.verifier import objection
from bot.content.passages import Passage
from bot.dialogue.state import Writer
from models.encoder import MULTILINGUAL_ENCODER, STOCK_ENCODER, sentence_encoder
from models.engine import MAX_BATCH
from models.network import Unavailable
from nlu.analysis import is_english
from nlu.tokens import sentences, stems, words

MOST_WEIGHED = 2000  # sentences; from a longer text, this many are taken at even steps
_LEANS_ON_ANOTHER = set(
    "it its they their he she his her this that these those but however also then there so and".split()
)


class Summary(NamedTuple):
    sentences: list[str]
    sources: list[Passage]
    writer: Writer


class _Sentence(NamedTuple):
    text: str
    passage: Passage
    lead: float  # how much its place speaks for it
    following: str


async def summarise(passages: Sequence[Passage], generator: Generator | None, most: int) -> Summary:
    chosen = await asyncio.to_thread(_key_sentences, passages, most)
    room = asyncio.Semaphore(MAX_BATCH)

    async def rewritten(key: _Sentence) -> str | None:
        source = f"{key.text} {key.following}".strip()
        if generator and (generator.writer == "remote" or is_english(source)):
            with suppress(Unavailable):
                async with room:
                    text = await generator.summary(source)
                whole = (
                    4 < len(text.split()) <= len(key.text.split()) + 5
                    and text.endswith(".")
                    and len(sentences(text)) == 1
                )
                if whole and _keeps_the_point(text, key):
                    return None if await asyncio.to_thread(objection, "", text, [source]) else text
        return None

    written = await asyncio.gather(*map(rewritten, chosen))
    texts = dict.fromkeys(text or key.text for text, key in zip(written, chosen, strict=True))
    sources = list({id(key.passage): key.passage for key in chosen}.values())
    return Summary(list(texts), sources, generator.writer if generator and any(written) else "quote")


def _keeps_the_point(text: str, key: _Sentence) -> bool:
    said = set(stems(text))
    return len(said.intersection(stems(key.text))) >= len(said) / 2 and not _leans(text)


def _leans(text: str) -> bool:
    return not _LEANS_ON_ANOTHER.isdisjoint(words(text)[:1])


def _lead(opens_text: bool, opens_section: bool, opens_paragraph: bool) -> float:
    """How much more a sentence counts for where it stands."""
    if opens_text:
        return 2.5
    if opens_section:
        return 1.7
    return 1.2 if opens_paragraph else 1


def _key_sentences(passages: Sequence[Passage], most: int) -> list[_Sentence]:
    found: dict[str, _Sentence] = {}
    title = None
    for passage in passages:
        for paragraph in grounding.without_instructions(passage).split("\n"):
            own = [sentence.text[:1200] for sentence in sentences(paragraph)]
            for place, text in enumerate(own):
                lead = _lead(not found, passage.title != title, not place)
                found.setdefault(text, _Sentence(text, passage, lead, "".join(own[place + 1 : place + 2])))
                title = passage.title if _is_prose(text) else title
    prose = [option for option in found.values() if _is_prose(option.text)] or list(found.values())
    options = prose[:: len(prose) // MOST_WEIGHED + 1]
    count = min(most, math.ceil(len(options) * 0.6))
    return [options[at] for at in central([o.text for o in options], count, [o.lead for o in options])]


def _is_prose(text: str) -> bool:
    """Not a heading, a line of code or the introduction to a list."""
    return len(words(text)) > 3 and text[-1] in '.!。"”)' and not text[0].islower()


def central(texts: Sequence[str], count: int, leads: Sequence[float] = ()) -> list[int]:
    """The positions, in order, of the texts that together stand best for all of them."""
    if len(texts) <= count:
        return list(range(len(texts)))
    vectors = sentence_encoder(STOCK_ENCODER if is_english(" ".join(texts[:20])) else MULTILINGUAL_ENCODER).vectors(
        texts
    )
    near = (vectors @ vectors.T).clip(0)
    lengths = np.array([len(words(text)) for text in texts])
    # A good one stands alone, is neither a scrap nor a ramble, and tends to come first.
    merit = (
        np.minimum(lengths / 7, 1)
        * np.minimum(45 / lengths.clip(1), 1)
        * [0.6 if _leans(text) else 1 for text in texts]
    )
    merit *= leads or [1.5, *[1] * (len(texts) - 1)]
    covered, chosen = np.zeros(len(texts), np.float32), []
    for _ in range(count):
        gains = (near - covered).clip(0).sum(axis=1) * merit
        chosen.append(best := int(gains.argmax()))
        covered, merit[best] = np.maximum(covered, near[best]), -1
    return sorted(set(chosen))
