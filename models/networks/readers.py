"""Cross-encoders: they read two texts together. The first piece's outputs speak for the pair."""

import json
from pathlib import Path

import torch
from torch import Tensor, nn

from models import weights
from models.hub import model_file
from models.networks import lora
from models.networks.bert import SHARED_LAYERS, Bert, run
from models.networks.deberta import Deberta


class BertReader(nn.Module):
    """Quick. Its upper layers are tuned whole."""

    def __init__(self, base: str, outputs: int) -> None:
        super().__init__()
        self.bert = Bert(base)
        self.output = nn.Linear(self.bert.width, outputs)
        nn.init.constant_(self.output.bias, -2.0)  # most labels are 0

    def forward(self, ids: Tensor, segments: Tensor) -> Tensor:  # -> [B, L, outputs]
        outputs: Tensor = self.output(run(self.bert.layers[SHARED_LAYERS:], self.bert.shared(ids, segments), ids))
        return outputs


class DebertaReader(nn.Module):
    """Slower and more careful. It is tuned through adapters, and each output starts as its base's own verdict."""

    def __init__(self, base: str, outputs: int) -> None:
        super().__init__()
        self.deberta = Deberta(base)
        self.output = nn.Linear(self.deberta.width, outputs)
        self.output.load_state_dict({"weight": self.deberta.verdict.repeat(outputs, 1), "bias": torch.zeros(outputs)})

    def forward(self, ids: Tensor, segments: Tensor) -> Tensor:  # -> [B, L, outputs]
        outputs: Tensor = self.output(self.deberta(ids))
        return outputs


PairReader = BertReader | DebertaReader


def new_reader(base: str, outputs: int) -> PairReader:
    kind = json.loads(model_file(base, "config.json").read_text("utf-8"))["model_type"]
    return (DebertaReader if kind == "deberta-v2" else BertReader)(base, outputs)


def load_pair_reader(base: str, path: Path) -> PairReader:
    """The file holds the layers that were tuned, or their adapters, and `base` the rest."""
    arrays = weights.expand(weights.load(path, "pair reader")[0])
    reader = new_reader(base, len(arrays["output.bias"]))
    reader.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, strict=False)
    lora.fold_in(reader, arrays)
    return reader.eval()
