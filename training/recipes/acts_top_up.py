"""Teaches the stock readers of dialogue acts what they get wrong, with claims and moods. It is quick enough for a CPU."""

import random
from collections.abc import Sequence
from pathlib import Path

from bot.understanding.acts import ActReader
from models import weights
from training import pair_readers
from training.pair_readers import Pair
from training.recipes import act_examples, fitting
from training.recipes.sources import Sources
from training.recipes.subjects import written_subjects

_REPEATS = 3
_ALARMS = ("crisis", "person", "chat")
_REHEARSED = 7000  # of all the other examples, so that they are not forgotten


def _is_learned(line: act_examples.Line, read: ActReader) -> bool:
    acts = read(line.asked, line.text)
    return all(abs(acts[act] - (act in line.acts)) < 0.15 for act in act_examples.ACTS)


def _false_alarms(pairs: Sequence[Pair], read: ActReader) -> list[Pair]:
    """Ordinary messages that would be kept from their answers."""
    found = []
    for pair in pairs:
        labels = dict(zip(act_examples.OUTPUTS, pair.labels, strict=True))
        acts = read(pair.first, pair.second)
        if any(labels[act] == 0 and acts[act] > 0.1 for act in _ALARMS):
            found.append(pair)
    return found


def build(sources: Sources, out: Path) -> str:
    chance, outputs, scores = random.Random(0), act_examples.OUTPUTS, []
    known = act_examples.examples(sources, written_subjects(sources), chance)
    lines = [line for line in act_examples.written_lines() if not line.is_held_out]
    for is_multilingual, (base, layers, path) in enumerate(fitting.act_runs(out)):
        read = ActReader(bool(is_multilingual), None)
        missed = [line for line in lines if (is_multilingual or line.language == "en") and not _is_learned(line, read)]
        pairs = [act_examples.typed(line, line.asked, chance) for line in missed * _REPEATS]
        openings = [pair for pair in known if not pair.first and (is_multilingual or pair.second.isascii())]
        pairs += _false_alarms(openings, read) * _REPEATS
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
