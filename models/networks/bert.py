"""The BERT encoder behind MiniLM, and the task branches that share its lower layers.

Shapes: B batch, L word pieces, D width.
"""

import copy
import functools
import json
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models import weights
from models.errors import ChinwagError
from models.hub import model_file
from models.networks.seq2seq import attend, load_weights, padding_bias, split_heads

SHARED_LAYERS = 2
CASINGS = 4


class Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, 1e-12)
        self.feed_in = nn.Linear(width, inner)
        self.feed_out = nn.Linear(inner, width)
        self.feed_norm = nn.LayerNorm(width, 1e-12)
        self.dropout = nn.Dropout(0.1)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        query, key, value = split_heads(self.qkv(x), self.heads, 3)
        x = self.attention_norm(x + self.dropout(self.attention_out(attend(query, key, value, bias))))
        fed: Tensor = self.feed_norm(x + self.dropout(self.feed_out(F.gelu(self.feed_in(x)))))
        return fed


def filled_from(stored: dict[str, Tensor], module: nn.Module, *names: str) -> nn.Module:
    """The module, with the checkpoint's parameters under those names, joined."""
    module.load_state_dict({key: torch.cat([stored[f"{name}.{key}"] for name in names]) for key in module.state_dict()})
    return module


def fill_after_attention(stored: dict[str, Tensor], layer: nn.Module, prefix: str) -> None:
    """BERT's and DeBERTa's checkpoints name these alike."""
    names = {
        "attention_out": "attention.output.dense",
        "attention_norm": "attention.output.LayerNorm",
        "feed_in": "intermediate.dense",
        "feed_out": "output.dense",
        "feed_norm": "output.LayerNorm",
    }
    for ours, theirs in names.items():
        filled_from(stored, layer.get_submodule(ours), prefix + theirs)


class Bert(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        config = json.loads(model_file(model, "config.json").read_text("utf-8"))
        if (kind := config.get("model_type")) not in ("bert", "roberta", "xlm-roberta"):
            raise ChinwagError(f"{model} is not a BERT model. Try sentence-transformers/all-MiniLM-L6-v2.")
        kind = kind.removeprefix("xlm-")
        stored = {k.removeprefix(f"{kind}."): v for k, v in load_weights(model).items()}
        if kind == "roberta":  # it counts positions from 2
            stored["embeddings.position_embeddings.weight"] = stored["embeddings.position_embeddings.weight"][2:]
        self.width, heads = config["hidden_size"], config["num_attention_heads"]

        filled = functools.partial(filled_from, stored)

        def table(name: str) -> nn.Module:
            return filled(nn.Embedding(*stored[f"embeddings.{name}.weight"].shape), f"embeddings.{name}")

        self.pieces = table("word_embeddings")
        self.positions = table("position_embeddings")
        self.segments = table("token_type_embeddings")
        self.norm = filled(nn.LayerNorm(self.width, 1e-12), "embeddings.LayerNorm")
        self.layers = nn.ModuleList()
        for index in range(config["num_hidden_layers"]):
            layer, prefix = Layer(self.width, config["intermediate_size"], heads), f"encoder.layer.{index}."
            for part in ("weight", "bias"):  # scaling the queries once saves doing it on every call
                stored[f"{prefix}attention.self.query.{part}"] *= (self.width // heads) ** -0.5
            filled(layer.qkv, *(f"{prefix}attention.self.{part}" for part in ("query", "key", "value")))
            fill_after_attention(stored, layer, prefix)
            self.layers.append(layer)
        self.projection: nn.Module = nn.Identity()
        self.eval()

    def shared(self, ids: Tensor, segments: Tensor | None = None) -> Tensor:
        """[B, L] -> [B, L, D]: the lower layers, which every branch starts from."""
        x = self.pieces(ids) + self.positions(torch.arange(ids.shape[1], device=ids.device))
        x = self.norm(x + self.segments(torch.zeros_like(ids) if segments is None else segments))
        return run(self.layers[:SHARED_LAYERS], x, ids)

    def forward(self, ids: Tensor) -> Tensor:
        return self.vectors(self.shared(ids), ids)

    def vectors(self, shared: Tensor, ids: Tensor) -> Tensor:
        """Unit sentence vectors [B, D]."""
        x = run(self.layers[SHARED_LAYERS:], shared, ids)
        return F.normalize(self.projection(F.normalize((x * is_text(ids)[..., None]).sum(dim=1))))


def is_text(ids: Tensor) -> Tensor:
    """Padding is 0. So is the opening piece in some vocabularies."""
    return (ids != 0) | (torch.arange(ids.shape[1], device=ids.device) == 0)


def run(layers: nn.Module, x: Tensor, ids: Tensor) -> Tensor:
    bias = padding_bias(is_text(ids).long())
    for layer in layers.children():
        x = layer(x, bias)
    return x


class Branch(nn.Module):
    """A task's own copy of the upper layers. It also sees letter case, which the pieces have lost."""

    def __init__(self, trunk: Bert, depth: int, outputs: int) -> None:
        super().__init__()
        self.casing = nn.Embedding(CASINGS, trunk.width)
        nn.init.zeros_(self.casing.weight)
        self.layers = copy.deepcopy(trunk.layers[SHARED_LAYERS : SHARED_LAYERS + depth])
        self.output = nn.Linear(trunk.width, outputs)
        self.requires_grad_(True)

    def forward(self, shared: Tensor, ids: Tensor, casing: Tensor) -> Tensor:  # -> [B, L, outputs]
        # The gain lets this new table learn faster than the pretrained layers.
        outputs: Tensor = self.output(run(self.layers, shared + 5 * self.casing(casing), ids))
        return outputs


def load_top(network: Bert, path: Path) -> None:
    """Tuned upper layers, and a projection of the sentence vector."""
    arrays = weights.expand(weights.load(path, "encoder top")[0])
    network.projection = nn.Linear(network.width, network.width, bias=False)
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, strict=False)


def load_branch(path: Path) -> Branch:
    arrays, details = weights.load(path, "head", "branch.")
    branch = Branch(Bert(details["encoder"]), details["depth"], len(arrays["branch.output.bias"]))
    branch.load_state_dict({k.removeprefix("branch."): torch.tensor(v) for k, v in weights.expand(arrays).items()})
    return branch.eval()
