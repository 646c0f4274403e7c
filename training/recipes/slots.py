"""The readers of slot values."""

import random
from pathlib import Path

from bot.understanding.marks import MARKS
from training.pair_readers import Pair
from training.recipes import fitting, slot_examples, topping_up
from training.recipes.sources import Sources

PASSES = 3  # each has other composed lines


def examples(sources: Sources, is_multilingual: bool) -> list[Pair]:
    passes = (slot_examples.examples(sources, random.Random(seed), is_multilingual) for seed in range(PASSES))
    return [pair for own in passes for pair in own]


def build(sources: Sources, out: Path) -> str:
    fitting.slot_readers(MARKS, examples(sources, False), examples(sources, True), out)
    return "measure them with `python -m benchmarks forms`"


def top_up(sources: Sources, minutes: float, out: Path) -> str:
    english, mixed = (slot_examples.examples(sources, random.Random(0), own) for own in (False, True))
    runs = (("slots", english, out), ("slots-multilingual", mixed, out.with_stem(f"{out.stem}-multilingual")))
    return "; ".join(topping_up.reader(name, pairs, minutes / 2, path) for name, pairs, path in runs)
