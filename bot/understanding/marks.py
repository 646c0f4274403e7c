"""Reads what each stretch of a message says of one slot. The marks are defined in training/recipes/written/README.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from bot.content.prompts import slot_prompt
from bot.content.skills import Slot
from bot.understanding.mentions import mentions
from models.pairs import Reading, pair_model, sigmoid
from models.weights import Array
from nlu.analysis import Analysis

Mark = Literal["value", "rejected", "any", "part", "more", "fewer"]
MARKS: tuple[Mark, ...] = get_args(Mark)
# Where the slot stands in its form when the message arrives.
Moment = Literal["start", "asked", "later", "earlier", "previous", "confirm"]
LIKELY = 0.5
_CHARACTERS = 600


class Stretch(NamedTuple):
    start: int
    end: int
    mark: Mark
    chance: float


@dataclass(frozen=True)
class Marks:
    words: list[tuple[int, int]]
    chances: Array  # [words, marks]

    def of(self, start: int, end: int, least: float = LIKELY) -> Stretch | None:
        """What is said with a stretch that was found by other means, if anything."""
        chances = self._within(start, end)
        *_, second, best = chances.argsort()
        is_clear = chances[best] >= max(least, 2 * chances[second])  # it may be wanted or refused: in doubt, neither
        return Stretch(start, end, MARKS[best], float(chances[best])) if is_clear else None

    def is_silent_on(self, start: int, end: int) -> bool:
        return bool(self._within(start, end).max() < LIKELY / 2)

    def _within(self, start: int, end: int) -> Array:
        within = [at for at, (first, last) in enumerate(self.words) if first < end and start < last]
        return self.chances[within].max(axis=0) if within else np.zeros(len(MARKS), np.float32)

    def stretches(self) -> list[Stretch]:
        """Runs of words with one mark."""
        found: list[Stretch] = []
        previous = None
        for start, end in self.words:
            word = self.of(start, end)
            if word and previous and word.mark == previous.mark:
                found[-1] = found[-1]._replace(end=end, chance=max(found[-1].chance, word.chance))
            elif word:
                found.append(word)
            previous = word
        return found


class SlotReader:
    def __init__(self, is_multilingual: bool) -> None:
        self.model_name = "slots-multilingual" if is_multilingual else "slots"

    def __call__(self, slots: Sequence[tuple[str, Slot, Moment]], message: Analysis) -> list[Marks]:
        prompts = [prompt_for(*own, message) for own in slots]
        readings = iter(
            pair_model(self.model_name).read_each([(own, message.text[:_CHARACTERS]) for own in prompts if own])
        )
        return [_by_word(next(readings)) if own else Marks([], np.zeros(0)) for own in prompts]


def prompt_for(name: str, slot: Slot, moment: Moment, message: Analysis) -> str | None:
    """None where the message cannot be about the slot, so that it need not be read."""
    found = [message.text[own.start : own.end] for own in mentions(name, slot, message)]
    if slot.type in ("person", "place"):
        found = [own.text for own in message.names]
    is_found_by_rule = slot.type not in ("person", "place", "text", "choice", "yes_no", "number")
    if is_found_by_rule and not (found or slot.optional or slot.default is not None):
        return None
    return slot_prompt(name, slot, moment, found)


def _by_word(reading: Reading) -> Marks:
    pieces, chances = reading.pieces, sigmoid(reading.logits)
    words: dict[int, list[int]] = {}
    for at, (text, word) in enumerate(zip(pieces.sequence_ids, pieces.word_ids, strict=True)):
        if text == 1 and word is not None:
            words.setdefault(word, []).append(at)
    offsets = pieces.offsets
    return Marks(
        [(offsets[own[0]][0], offsets[own[-1]][1]) for own in words.values()],
        np.array([chances[own].mean(axis=0) for own in words.values()]),
    )
