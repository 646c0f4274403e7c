"""What the recipes for the encoder's heads have in common."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from models import weights
from models.encoder import STOCK_ENCODER, PieceTokenizer, casing, pooling
from models.networks.bert import Bert, Branch
from models.weights import Array
from training import loop

Spans = list[tuple[int, int]]
_CLITIC = re.compile(r"(?i)(n't|'(s|m|d|re|ve|ll))$")


def joined(words: Sequence[str]) -> tuple[str, Spans]:
    """Running text from a corpus's tokens, and where each token lies in it."""
    text, spans = "", []
    for word in words:
        text += " " if text and not _CLITIC.match(word) else ""
        spans.append((len(text), len(text) + len(word)))
        text += word
    return text, spans


@dataclass
class Sample:
    ids: list[int]
    casing: list[int]
    pooling: Array  # [spans, pieces]
    target: Any


class HeadTrainer(nn.Module):
    """A branch on the frozen encoder. `extra` holds a task's other trained parts."""

    def __init__(self, depth: int, outputs: int, extra: Callable[[], nn.Module] = nn.Identity) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.depth = depth
        self.pieces = PieceTokenizer(STOCK_ENCODER)
        self.trunk = Bert(STOCK_ENCODER).requires_grad_(False)
        self.branch = Branch(self.trunk, depth, outputs)
        self.extra = extra()
        self.to(loop.DEVICE)

    def sample(self, text: str, spans: Spans, target: Any) -> Sample:
        pieces = self.pieces(text)
        return Sample(pieces.ids, casing(text, pieces.offsets), pooling(pieces.offsets, spans), target)

    def forward(self, batch: Sequence[Sample]) -> Tensor:
        """Outputs for every span of every sample, one after another."""
        ids = loop.padded([sample.ids for sample in batch])
        self.trunk.eval()
        outputs = self.branch(self.trunk.shared(ids), ids, loop.padded([sample.casing for sample in batch]))
        with torch.autocast(loop.DEVICE.type, enabled=False):
            rows = zip(batch, outputs.float(), strict=True)
            return torch.cat([torch.from_numpy(s.pooling).to(loop.DEVICE) @ row[: len(s.ids)] for s, row in rows])

    def fit(
        self, epochs: Sequence[Sequence[Sample]], loss: Callable[[list[Sample]], Tensor], rate: float, label: str
    ) -> None:
        batches = [b for seed, epoch in enumerate(epochs) for b in loop.batched(epoch, lambda s: len(s.ids), 900, seed)]
        loop.fit(self, batches, loss, loop.Schedule(rate), label)

    def save(self, path: Path, tables: Mapping[str, Array] | None = None, **details: Any) -> None:
        arrays = weights.shrink({f"branch.{k}": v.cpu().numpy() for k, v in self.branch.state_dict().items()})
        arrays |= {f"table.{name}": np.asarray(table) for name, table in (tables or {}).items()}
        weights.save(path, "head", arrays, encoder=STOCK_ENCODER, depth=self.depth, **details)


def f1(found: set[Any], expected: set[Any]) -> float:
    return 2 * len(found & expected) / max(1, len(found) + len(expected))
