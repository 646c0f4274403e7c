"""Low-rank adapters: attach for training, save, and merge for serving."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models import weights
from models.errors import ChinwagError
from models.networks.seq2seq import Seq2Seq

SHRUNK_FROM = 35_000  # values in a matrix; only the stock adapter's are so large


class LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        base: Tensor = self.frozen(x)
        return base + F.linear(F.linear(x, self.down), self.up)


def attach(network: Seq2Seq, rank: int, encoder_layers: int) -> None:
    """Freezes the network, then adapts the decoder and the top `encoder_layers` of the encoder."""
    network.requires_grad_(False)
    adapt([*network.encoder[len(network.encoder) - encoder_layers :], *network.decoder], rank)


def adapt(layers: Iterable[nn.Module], rank: int) -> None:
    for layer in layers:
        for name, child in list(layer.named_children()):
            if isinstance(child, nn.Linear):
                setattr(layer, name, LowRank(child, rank))


def save(network: Seq2Seq, path: Path, base: str, **details: Any) -> None:
    trained = {n: p.detach().cpu().half().numpy() for n, p in network.named_parameters() if p.requires_grad}
    weights.save(path, "adapter", weights.shrink(trained, SHRUNK_FROM), base=base, **details)


def merge(network: Seq2Seq, path: Path, base: str) -> None:
    arrays, details = weights.load(path, "adapter")
    arrays = weights.expand(arrays)
    if details["base"] != base:
        raise ChinwagError(
            f"{path} was tuned for {details['base']}, not {base}. Set [generator] model back, or run "
            "`chinwag train --generator` again."
        )
    fold_in(network, arrays)


@torch.no_grad()
def fold_in(network: nn.Module, arrays: Mapping[str, weights.Array]) -> None:
    for name in (name.removesuffix(".up") for name in arrays if name.endswith(".up")):
        up, down = (torch.from_numpy(arrays[f"{name}.{part}"]).float() for part in ("up", "down"))
        network.get_parameter(f"{name}.weight").add_(up @ down)
