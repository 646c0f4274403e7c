"""Teaches the stock readers of dialogue acts the written lines that they get wrong, with claims and moods. It is quick enough for a CPU."""

import random
from pathlib import Path

from bot.understanding.acts import ActReader
from models import weights
from training import pair_readers
from training.recipes import act_examples, fitting
from training.recipes.sources import Sources
from training.recipes.subjects import written_subjects

_REPEATS = 3
_REHEARSED = 7000  # of all the other examples, so that they are not forgotten


def _is_learned(line: act_examples.Line, read: ActReader) -> bool:
    acts = read(line.asked, line.text)
    return all(abs(acts[act] - (act in line.acts)) < 0.15 for act in act_examples.ACTS)


def build(sources: Sources, out: Path) -> str:
    chance, outputs, scores = random.Random(0), act_examples.OUTPUTS, []
    known = act_examples.examples(sources, written_subjects(sources), chance)
    lines = [line for line in act_examples.written_lines() if not line.is_held_out]
    for is_multilingual, (base, layers, path) in enumerate(fitting.act_runs(out)):
        read = ActReader(bool(is_multilingual), None)
        missed = [line for line in lines if (is_multilingual or line.language == "en") and not _is_learned(line, read)]
        pairs = [act_examples.typed(line, line.asked, chance) for line in missed * _REPEATS]
        pairs += [*act_examples.claims(sources, chance), *(act_examples.moods() if is_multilingual else ())] * _REPEATS
        reader = pair_readers.fit_reader(
            base,
            outputs,
            pairs + chance.sample(known, _REHEARSED),
            fitting.schedule(1e-4, path),
            epochs=1,
            tuned_layers=layers,
            batch_pieces=1500,
            start=weights.stock(read.model_name),
        )
        pair_readers.save_reader(reader, path, base, outputs)
        scores.append(f"{path.stem}: {len(missed)} lines taught")
    return "; ".join(scores)
