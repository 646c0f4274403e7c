"""The readers of slot values."""

import random
from pathlib import Path

from bot.understanding.marks import MARKS
from training import pair_readers
from training.recipes import fitting, slot_examples
from training.recipes.sources import Sources


def build(sources: Sources, out: Path) -> str:
    runs = ((fitting.JUDGE, 6, out), (fitting.MULTILINGUAL_JUDGE, 5, out.with_stem(f"{out.stem}-multilingual")))
    for base, layers, path in runs:
        pairs = slot_examples.examples(sources, random.Random(0), path != out)
        reader = pair_readers.fit_reader(
            base, MARKS, pairs, fitting.schedule(2.5e-4, path), epochs=1, tuned_layers=layers, batch_pieces=800
        )
        pair_readers.save_reader(reader, path, base, MARKS)
    return "measure them with `python -m benchmarks forms`"
