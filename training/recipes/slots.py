"""The readers of slot values."""

import random
from pathlib import Path

from bot.understanding.marks import MARKS
from training import pair_readers
from training.recipes import fitting, slot_examples
from training.recipes.sources import Sources


def fit(sources: Sources, base: str, layers: int, path: Path, seed: int, rate: float) -> None:
    pairs = slot_examples.examples(sources, random.Random(seed), base == fitting.MULTILINGUAL_JUDGE)
    schedule, start = fitting.schedule(rate, path), path if seed else None
    reader = pair_readers.fit_reader(
        base, MARKS, pairs, schedule, epochs=1, tuned_layers=layers, batch_pieces=800, start=start
    )
    pair_readers.save_reader(reader, path, base, MARKS)


def build(sources: Sources, out: Path) -> str:
    multilingual = out.with_stem(f"{out.stem}-multilingual")
    for seed, rate in enumerate((2.5e-4, 1.2e-4)):  # the second pass has other composed lines
        fit(sources, fitting.JUDGE, 6, out, seed, rate)
    fit(sources, fitting.MULTILINGUAL_JUDGE, 5, multilingual, 0, 2.5e-4)
    return "measure them with `python -m benchmarks forms`"
