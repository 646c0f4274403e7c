"""Which of the replies in a bot's dialogues follows a conversation so far."""

import random
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bot.content.material import HELD_BACK, Content, with_stand_ins
from models.perceptron import Perceptron
from models.weights import Array
from nlu.tokens import words

REMEMBERED_TURNS = 16
_MOST_GROUPS = 400  # rarer ones, which the author wrote, are found by their prompts alone
_MOST_TURNS = 40_000
_ASTRAY = 0.4  # the share of earlier replies that are swapped for others, in training
_WORD_PLACES = 256


def _held_words(text: str) -> Array:
    """Which words it has, hashed. A figure counts by its length, which tells a PIN from an account number."""
    held = np.zeros(_WORD_PLACES, np.float32)
    held[[zlib.crc32(re.sub(r"\d", "0", word).encode()) % _WORD_PLACES for word in words(text)]] = 1
    return held


def _features(messages: Array, held: Array, groups: Sequence[int], count: int) -> Array:
    """Of the vectors and words of the messages so far, the last of which is to be answered, and each reply's group."""
    last, before, said = np.zeros((3, count + 1), np.float32)
    known = [group if 0 <= group < count else count for group in groups[-REMEMBERED_TURNS:]]
    last[known[-1:]], before[known[-2:-1]], said[known] = 1, 1, 1
    previous = messages[-2] if len(messages) > 1 else 0 * messages[-1]
    so_far = messages[-REMEMBERED_TURNS - 1 :].sum(axis=0)
    meanings = [3 * messages[-1], 1.5 * previous, 3 * so_far / max(np.linalg.norm(so_far), 1e-6)]
    wording = [held[-1] / 2, held[-REMEMBERED_TURNS - 1 :].max(axis=0) / 3]
    history: list[Array] = [last, before / 2, said / 2, np.array([len(known) == 0, len(known) / 8])]
    return np.concatenate([*meanings, *wording, *history], dtype=np.float32)


@dataclass(frozen=True)
class NextReplies:
    network: Perceptron
    prompts: Array  # the vector of each of `content.exchanges`' messages
    groups: Array  # of each one's reply
    wordings: Array  # the vector of each group's usual wording

    @classmethod
    def fit(cls, content: Content, encode: Callable[[Sequence[str]], Array]) -> Self:
        count = min(len(content.reply_groups), _MOST_GROUPS)
        turns = [turn for dialogue in content.dialogues for turn in dialogue]
        messages = [with_stand_ins(turn.message) for turn in turns]
        vectors, held = encode(messages), np.array([*map(_held_words, messages)])
        rows, labels, start, chance = list[Array](), [], 0, random.Random(0)
        for dialogue in content.dialogues:
            groups = [turn.group for turn in dialogue]
            for at, group in enumerate(groups):
                if 0 <= group < count and len(rows) < _MOST_TURNS:
                    # The bot's own replies will not always be the agent's, so it also learns from histories with others.
                    astray = [chance.choice(turns).group if chance.random() < _ASTRAY else own for own in groups[:at]]
                    so_far = slice(start, start + at + 1)
                    rows += [_features(vectors[so_far], held[so_far], own, count) for own in (groups[:at], astray)]
                    labels += [group, group]
            start += len(dialogue)
        network = Perceptron.fit(
            np.array(rows, np.float32, ndmin=2)[: len(rows)], np.array(labels), max(count, 1), epochs=8
        )
        taught = [at for at, turn in enumerate(turns) if turn.group != HELD_BACK]
        groups_taught = np.array([turns[at].group for at in taught], np.int32)
        return cls(network, vectors[taught], groups_taught, encode([own.text for own in content.reply_groups]))

    def chances(self, messages: Sequence[str], vectors: Array, groups: Sequence[int]) -> Array:
        """Of each group. The messages have stand-ins for the customer's details, as those in the logs had."""
        count, held = len(self.network.output_bias), np.array([*map(_held_words, messages)])
        return np.pad(self.network(_features(vectors, held, groups, count)), (0, len(self.wordings) - count))
