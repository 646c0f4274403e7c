"""What the recipes for the encoder's heads have in common."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from models import weights
from models.cache import cache_folder
from models.encoder import STOCK_ENCODER, PieceTokenizer, casing, pooling
from models.networks.bert import Bert, Branch
from models.weights import Array
from training import loop

T = TypeVar("T")
Spans = list[tuple[int, int]]
Taught = list[tuple[str, Tensor]]  # texts, with the odds of each label for each span
TEACHER = "FacebookAI/roberta-base"
_CLITIC = re.compile(r"(?i)(n't|'(s|m|d|re|ve|ll))$")


def checkpoints() -> Path:
    return cache_folder() / "recipe-checkpoints"


def remembered(name: str, compute: Callable[[], T]) -> T:
    """A long stage's result, kept until its recipe ends, so that an interrupt does not lose it."""
    path = checkpoints() / f"{name}.pt"
    if not path.exists():
        found = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(found, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    loaded: T = torch.load(path, weights_only=True)
    return loaded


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

    def __init__(
        self, depth: int, outputs: int, extra: Callable[[], nn.Module] = nn.Identity, encoder: str = STOCK_ENCODER
    ) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.depth = depth
        self.pieces = PieceTokenizer(encoder)
        self.trunk = Bert(encoder).requires_grad_(False)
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
        self,
        epochs: Sequence[Sequence[Sample]],
        loss: Callable[[list[Sample]], Tensor],
        rate: float,
        label: str,
        tokens: int = 900,
    ) -> None:
        batches = [b for i, epoch in enumerate(epochs) for b in loop.batched(epoch, lambda s: len(s.ids), tokens, i)]
        loop.fit(self, batches, loss, loop.Schedule(rate, checkpoint=checkpoints() / f"{label}.pt"), label)

    @torch.no_grad()
    def predict(self, samples: Sequence[Sample], label: str) -> list[Tensor]:
        """Each sample's outputs, [spans, outputs]."""
        found: dict[int, Tensor] = {}
        for batch in tqdm(loop.batched(range(len(samples)), lambda i: len(samples[i].ids), 1500), label, mininterval=2):
            with loop.mixed_precision():
                outputs = self([samples[index] for index in batch])
            found.update(zip(batch, outputs.cpu().split([len(samples[i].pooling) for i in batch]), strict=True))
        return [found[index] for index in range(len(samples))]

    def save(self, path: Path, tables: Mapping[str, Array] | None = None, **details: Any) -> None:
        arrays = weights.shrink({f"branch.{k}": v.cpu().numpy() for k, v in self.branch.state_dict().items()})
        arrays |= {f"table.{name}": np.asarray(table) for name, table in (tables or {}).items()}
        weights.save(path, "head", arrays, encoder=STOCK_ENCODER, depth=self.depth, **details)


def f1(found: set[Any], expected: set[Any]) -> float:
    return 2 * len(found & expected) / max(1, len(found) + len(expected))
