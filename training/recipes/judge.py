"""The small judges, distilled from the stock adapter, and the passage encoder."""

import random
from pathlib import Path

from models import weights
from training.recipes import fitting, judge_examples
from training.recipes.sources import Sources


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    items = judge_examples.shortlists(sources, chance)
    fitting.passage_encoder(list(judge_examples.searches(items)), out.with_stem("passages"))
    english, others = judge_examples.for_the_student(items, chance)
    return fitting.judges(english, others, judge_examples.held_out(items), weights.stock("adapter"), out)
