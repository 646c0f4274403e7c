"""The readers of dialogue acts."""

import random
from pathlib import Path

from training.recipes import act_examples, fitting, topping_up
from training.recipes.sources import Sources
from training.recipes.subjects import written_subjects


def build(sources: Sources, out: Path) -> str:
    pairs = act_examples.examples(sources, written_subjects(sources), random.Random(0))
    return fitting.act_readers(act_examples.OUTPUTS, pairs, act_examples.held_out(), out)


def top_up(sources: Sources, minutes: float, out: Path) -> str:
    chance = random.Random(0)
    pairs = act_examples.examples(sources, written_subjects(sources), chance)
    # The multilingual one reads half as fast, so it rehearses less English.
    mixed = [pair for pair in pairs if not pair.second.isascii() or chance.random() < 0.4]
    english = topping_up.reader("acts", pairs, minutes / 2, out)
    return f"{english}; {topping_up.reader('acts-multilingual', mixed, minutes / 2, out.with_stem(f'{out.stem}-multilingual'))}"
