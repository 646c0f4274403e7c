"""What a request for a word's meaning, or for a summary, is about."""

import functools
from pathlib import PurePosixPath

from bot.content.passages import Passage
from bot.dialogue.evidence import Heard
from bot.dialogue.state import State
from bot.retrieval.judge import NEAREST, Judged
from nlu.analysis import Analysis
from nlu.tokens import stems

_BARE_REQUEST = 2  # telling words, as in "short version"; more must name a subject


def meaning(message: Analysis, state: State) -> tuple[str, str] | None:
    """The first of its words that was used before, or is used again in it, and the sense that it has there."""
    earlier = [message.of(text) for turn in reversed(state.history) for text in reversed(turn)]
    for asked in message.senses:
        wanted = stems(message.text[asked.start : asked.end])
        for context in (message, *earlier):
            for sense in context.senses if wanted and set(wanted).issubset(stems(context.text)) else ():
                word = context.text[sense.start : sense.end]
                if stems(word) == wanted and (context is not message or sense.start > asked.start):
                    return word, sense.gloss
    return None


def to_summarise(heard: Heard, state: State, passages: list[Passage], judged: list[Judged]) -> list[int]:
    """The document or section that it names, the likeliest sections, or else those that were just cited."""
    said = set(stems(heard.text))

    @functools.cache
    def is_named(name: str) -> bool:
        return bool(own := stems(name)) and said.issuperset(own)

    # "The refund policy" names a file and a section of it, and means the section.
    counts = [
        sum(map(is_named, {PurePosixPath(own.file).stem.replace("_", " "), own.page, *own.headings}))
        for own in passages
    ]
    if most := max(counts, default=0):
        return [at for at, count in enumerate(counts) if count == most]
    likely = [own for own in judged if own.chance >= NEAREST and isinstance(own.candidate.source, Passage)]
    cited = {citation.text for citation in state.last.citations} if state.last else set()
    if cited and len(said) <= _BARE_REQUEST:
        return [number for number, passage in enumerate(passages) if passage.text in cited]
    return sorted(own.candidate.number for own in likely)
