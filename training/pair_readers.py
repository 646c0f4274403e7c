"""Training the cross-encoders, and the upper layers of the passage encoder."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn import functional as F

from models import weights
from models.encoder import MAX_PIECES, PieceTokenizer
from models.networks import lora
from models.networks.bert import SHARED_LAYERS, Bert
from models.networks.readers import BertReader, PairReader, new_reader
from models.unigram import Pieces
from training import loop

UNKNOWN = -1.0  # a label that teaches nothing
ADAPTER_RANK = 24
_SHRUNK_FROM = 9000  # values in a matrix, which takes in the adapters


class Pair(NamedTuple):
    first: str
    second: str
    labels: tuple[float, ...]  # for the first piece's outputs
    marks: tuple[tuple[tuple[int, int], ...], ...] = ()  # for each of the last outputs, the ranges of `second` to mark


def piece_labels(encoding: Encoding | Pieces, ranges: Sequence[tuple[int, int]]) -> list[int]:
    """Whether each piece of the second text is within the ranges; -1 for any other piece."""
    placed = zip(encoding.offsets, encoding.sequence_ids, strict=True)
    return [
        any(begin < last and first < end for begin, end in ranges) if text == 1 else -1
        for (first, last), text in placed
    ]


def fit_reader(
    base: str,
    outputs: Sequence[str],
    pairs: Sequence[Pair],
    schedule: loop.Schedule,
    *,
    epochs: int,
    tuned_layers: int,
    batch_pieces: int,
    start: Path | None = None,
) -> PairReader:
    torch.manual_seed(0)
    reader = new_reader(base, len(outputs)).requires_grad_(False)
    if isinstance(reader, BertReader):
        reader.bert.layers[-tuned_layers:].requires_grad_(True)
    else:
        reader.deberta.to(torch.bfloat16 if loop.BFLOAT16 else torch.float32)  # or each step would convert it
        lora.adapt(reader.deberta.layers[-tuned_layers:], ADAPTER_RANK)
    reader.output.requires_grad_(True)
    if start:
        arrays = weights.expand(weights.load(start, "pair reader")[0])
        reader.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, strict=False)
    reader.to(loop.DEVICE)
    encodings = PieceTokenizer(base, MAX_PIECES).each([(pair.first, pair.second) for pair in pairs])
    ids, segments = [own.ids for own in encodings], [own.type_ids for own in encodings]
    labels = torch.tensor([pair.labels for pair in pairs], dtype=torch.float, device=loop.DEVICE)
    marked = {
        at: [piece_labels(encodings[at], ranges) for ranges in pair.marks]
        for at, pair in enumerate(pairs)
        if pair.marks
    }

    def loss(rows: list[int]) -> Tensor:
        logits = reader(loop.padded([ids[at] for at in rows]), loop.padded([segments[at] for at in rows])).float()
        total = _masked_loss(logits[:, 0, : labels.shape[1]], labels[rows]).sum() / len(rows)
        shown = [place for place, at in enumerate(rows) if at in marked]
        by_output = list(zip(*(marked[rows[place]] for place in shown), strict=True))
        for output, own in enumerate(by_output, -len(by_output)):
            wanted = loop.padded(own, -1).float()
            total = total + 0.5 * _masked_loss(logits[shown, : wanted.shape[1], output], wanted).mean()
        return total

    rows = range(len(pairs))
    batches = [own for seed in range(epochs) for own in loop.batched(rows, lambda at: len(ids[at]), batch_pieces, seed)]
    loop.fit(reader, batches, loss, schedule, "Training")
    return reader


def _masked_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, wanted.clamp(min=0), reduction="none") * (wanted >= 0)


@torch.no_grad()
def first_outputs(reader: PairReader, base: str, pairs: Sequence[Pair]) -> Tensor:
    encodings = PieceTokenizer(base, MAX_PIECES).each([(pair.first, pair.second) for pair in pairs])
    found = torch.zeros(len(pairs), reader.output.out_features)
    for rows in loop.batched(range(len(pairs)), lambda at: len(encodings[at].ids), 3000):
        ids, segments = [encodings[at].ids for at in rows], [encodings[at].type_ids for at in rows]
        with loop.mixed_precision():
            found[rows] = reader(loop.padded(ids), loop.padded(segments))[:, 0].float().cpu()
    return found


def _tuned(network: nn.Module) -> dict[str, weights.Array]:
    named = network.named_parameters()
    return weights.shrink({name: own.detach().cpu().numpy() for name, own in named if own.requires_grad}, _SHRUNK_FROM)


def save_reader(reader: PairReader, path: Path, base: str, outputs: Sequence[str]) -> None:
    weights.save(path, "pair reader", _tuned(reader), base=base, outputs=list(outputs))


class Search(NamedTuple):
    question: str
    passages: tuple[str, ...]  # one that answers it, then near ones that do not


def fit_passage_encoder(base: str, searches: Sequence[Search], schedule: loop.Schedule, epochs: int, out: Path) -> None:
    """The lower layers stay as they are, since the heads share them."""
    torch.manual_seed(0)
    network = Bert(base).requires_grad_(False)
    network.projection = nn.Linear(network.width, network.width, bias=False)
    nn.init.eye_(network.projection.weight)
    network.layers[SHARED_LAYERS:].requires_grad_(True)
    network.to(loop.DEVICE)
    pieces, chance = PieceTokenizer(base), random.Random(0)
    ids = {text: pieces(text).ids for own in searches for text in (own.question, *own.passages)}
    order = [own for _ in range(epochs) for own in chance.sample(list(searches), len(searches))]

    def loss(batch: list[Search]) -> Tensor:
        near = [text for own in batch for text in chance.sample(own.passages[1:], min(2, len(own.passages) - 1))]
        texts = list(dict.fromkeys([*(own.passages[0] for own in batch), *near]))
        questions = network(loop.padded([ids[own.question] for own in batch]))
        cosines = questions.float() @ network(loop.padded([ids[text] for text in texts])).float().T
        wanted = np.array([texts.index(own.passages[0]) for own in batch])
        return F.cross_entropy(20 * cosines.float(), torch.tensor(wanted, device=loop.DEVICE))

    loop.fit(network, [order[at : at + 64] for at in range(0, len(order), 64)], loss, schedule, "Training")
    weights.save(out, "encoder top", _tuned(network), encoder=base)
