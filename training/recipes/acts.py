"""The readers of dialogue acts."""

import random
from pathlib import Path

from training.recipes import act_examples, fitting
from training.recipes.sources import Sources
from training.recipes.subjects import written_subjects


def build(sources: Sources, out: Path) -> str:
    pairs = act_examples.examples(sources, written_subjects(sources), random.Random(0))
    return fitting.act_readers(act_examples.OUTPUTS, pairs, act_examples.held_out(), out)
