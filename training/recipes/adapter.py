"""The stock adapter for flan-t5-base. It answers, chats and rewrites, and judges candidates and consent."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bot.content.prompts import judge_prompt
from training.recipes import (
    act_examples,
    answer_examples,
    chat_examples,
    fitting,
    judge_examples,
    rewrite_examples,
    short_sources,
    topping_up,
)
from training.recipes.judge_examples import Shortlisted
from training.recipes.sources import Sources
from training.seq2seq import Example
from training.verdicts import Verdict

_LONG_PROMPT = 550  # characters


class Task(NamedTuple):
    examples: list[Example] | list[Verdict]
    share: float  # of them that a top-up takes


def _tasks(sources: Sources, items: Sequence[Shortlisted], chance: random.Random) -> list[Task]:
    taught = [item for item in items if item.is_labelled and not item.subject.is_held_out]
    subjects = list({id(item.subject): item.subject for item in taught if judge_examples.is_written(item)}.values())
    subjects = [subject for subject in subjects if subject.name != short_sources.NAME]
    chats = [
        *chat_examples.model_written(chance, 3000),
        *chat_examples.chitchat_examples(sources, chance),
        *chat_examples.reactions(sources),
    ]
    pairs = judge_examples.for_the_teacher(items, chance)
    return [
        Task([*answer_examples.examples(taught, chance)], 0.5),
        Task([*rewrite_examples.examples(sources, subjects, chance)], 0.06),
        Task(chats, 0.15),
        Task([Verdict(judge_prompt(pair.first, pair.second), pair.labels[0]) for pair in pairs], 0.05),
        Task([*act_examples.consents(sources, chance)], 0.2),
    ]


def _parted(examples: Sequence[Example | Verdict]) -> tuple[list[Example], list[Verdict]]:
    return [own for own in examples if isinstance(own, Example)], [own for own in examples if isinstance(own, Verdict)]


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    items = judge_examples.shortlists(sources, chance)
    every = [own for task in _tasks(sources, items, chance) for own in task.examples]
    return fitting.adapter(*_parted(every), judge_examples.held_out(items), out)


def top_up(sources: Sources, minutes: float, out: Path) -> str:
    """Long prompts teach less for their time."""
    chance, taken = random.Random(0), []
    for examples, share in _tasks(sources, judge_examples.shortlists(sources, chance), chance):
        taken += [own for own in examples if chance.random() < share * (1 if len(own.prompt) < _LONG_PROMPT else 0.4)]
    topping_up.adapter(*_parted(taken), minutes, out)
    return "measure it with `python -m training.recipes calibration`"
