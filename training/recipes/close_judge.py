"""The close judge, which reads the candidates that the small one leaves in doubt."""

import random
from pathlib import Path

from training.recipes import fitting, judge_examples
from training.recipes.sources import Sources


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    items = judge_examples.shortlists(sources, chance)
    pairs = [pair for _ in range(2) for pair in judge_examples.for_the_close_reader(items, chance)]
    return fitting.close_reader(pairs, judge_examples.held_out(items), out)
