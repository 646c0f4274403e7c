"""The close judge, which reads the candidates that the small one leaves in doubt."""

import random
from pathlib import Path

from bot.retrieval.judge import CLOSE_JUDGE
from training.recipes import fitting, judge_examples, topping_up
from training.recipes.sources import Sources


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    items = judge_examples.shortlists(sources, chance)
    pairs = [pair for _ in range(2) for pair in judge_examples.for_the_close_reader(items, chance)]
    return fitting.close_reader(pairs, judge_examples.held_out(items), out)


def top_up(sources: Sources, minutes: float, out: Path) -> str:
    chance = random.Random(1)  # other wrong candidates than `build` drew
    items = judge_examples.shortlists(sources, chance)
    reader = topping_up.adapted_reader(CLOSE_JUDGE, judge_examples.for_the_close_reader(items, chance), minutes, out)
    return fitting.close_readers_score(reader, judge_examples.held_out(items))
