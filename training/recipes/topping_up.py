"""Goes on training stock weights for a set time. Unlike a run from the base model, it is quick enough for a CPU."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from models import weights
from models.hub import model_file
from models.networks import lora
from models.networks.readers import PairReader
from models.networks.seq2seq import load_pretrained
from models.pairs import Reading, pair_model, sigmoid
from models.vocabulary import Vocabulary
from training import pair_readers, seq2seq, verdicts
from training.pair_readers import UNKNOWN, Pair
from training.recipes import fitting

_MISSED = 0.25  # the error from which an example has not been learned
_RESTING_LAYERS = 5  # of the generator's encoder; no gradient need go through them


def _error(pair: Pair, reading: Reading) -> float:
    chances = sigmoid(reading.logits)
    errors = [abs(chances[0, at] - label) for at, label in enumerate(pair.labels) if label != UNKNOWN]
    for output, ranges in enumerate(pair.marks, -len(pair.marks)):
        wanted = np.array(pair_readers.piece_labels(reading.pieces, ranges))
        errors += np.abs(chances[:, output] - wanted)[wanted >= 0].tolist()
    return float(max(errors, default=0.0))


def reader(name: str, pairs: Sequence[Pair], minutes: float, out: Path) -> str:
    """Each pass has the examples that it gets wrong, and twice as many others, so that those are not forgotten."""
    model, missed, chance = pair_model(name), [], random.Random(0)
    for start in tqdm(range(0, len(pairs), 1000), "Finding mistakes"):
        some = pairs[start : start + 1000]
        readings = model.read_each([(pair.first, pair.second) for pair in some])
        missed += [pair for pair, own in zip(some, readings, strict=True) if _error(pair, own) > _MISSED]
    arrays, details = weights.load(weights.stock(name), "pair reader")
    tuned = pair_readers.fit_reader(
        details["base"],
        model.outputs,
        [pair for _ in range(3) for pair in (*missed, *chance.choices(pairs, k=2 * len(missed)))],
        fitting.schedule(8e-5, out, minutes),
        epochs=1,
        tuned_layers=sum(key.endswith("feed_norm.bias") for key in arrays),
        batch_pieces=1500,
        start=weights.stock(name),
    )
    pair_readers.save_reader(tuned, out, details["base"], model.outputs)
    return f"{name}: {len(missed)} of {len(pairs)} examples were not yet learned"


def adapted_reader(name: str, pairs: Sequence[Pair], minutes: float, out: Path) -> PairReader:
    """For the close judge and the checker, which are too slow to look for their mistakes first."""
    details = weights.load(weights.stock(name), "pair reader")[1]
    tuned = pair_readers.fit_reader(
        details["base"],
        details["outputs"],
        pairs,
        fitting.schedule(3e-4, out, minutes),
        epochs=1,
        tuned_layers=fitting.ADAPTED_LAYERS,
        batch_pieces=2400,
        start=weights.stock(name),
    )
    pair_readers.save_reader(tuned, out, details["base"], details["outputs"])
    return tuned


def adapter(examples: Sequence[seq2seq.Example], judged: Sequence[verdicts.Verdict], minutes: float, out: Path) -> None:
    torch.manual_seed(0)
    network = load_pretrained(fitting.GENERATOR)
    vocabulary = Vocabulary(model_file(fitting.GENERATOR, "spiece.model"))
    lora.attach(network, fitting.ADAPTER_RANK, len(network.encoder))
    arrays = weights.expand(weights.load(weights.stock("adapter"), "adapter")[0])
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, strict=False)
    seq2seq.prepare(network)
    resting = [own for own in network.encoder[:_RESTING_LAYERS].parameters() if own.requires_grad]
    for parameter in resting:
        parameter.requires_grad_(False)
    verdicts.fit(network, vocabulary, examples, judged, fitting.schedule(2.5e-4, out, minutes))
    for parameter in resting:  # only what is trainable is saved
        parameter.requires_grad_(True)
    lora.save(network, out, fitting.GENERATOR)
