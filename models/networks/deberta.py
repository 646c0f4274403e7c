"""DeBERTa-v3. Its attention weighs a piece's content against each other piece's content and distance.

Shapes: B batch, H heads, L word pieces, D width, d a head's width.
"""

import functools
import json
import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.hub import model_file
from models.networks.bert import fill_after_attention, filled_from, is_text
from models.networks.seq2seq import load_weights, padding_bias, split_heads

LONGEST = 384  # pieces


def _buckets(distances: Tensor, count: int, longest: int) -> Tensor:
    """Near distances have a row each, and far ones share rows."""
    near, size = count // 2, distances.abs()
    far = torch.ceil(torch.log(size.clamp(min=near) / near) / math.log((longest - 1) / near) * (near - 1)) + near
    return torch.where(size <= near, distances, far.long() * distances.sign()) + count


def _by_position(scores: Tensor) -> Tensor:
    """[B, H, L, 2L] by distance -> [B, H, L, L] by position. Rows are shifted by reading them one column short."""
    batch, heads, length, _ = scores.shape
    shifted = scores.flatten(2)[:, :, length - 1 : -1]
    return shifted.view(batch, heads, length, 2 * length - 1)[..., :length]


class Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.distances = nn.Embedding(2 * LONGEST, 2 * width)  # a key for each distance, and a query for its opposite
        self.attention_out = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, 1e-7)
        self.feed_in = nn.Linear(width, inner)
        self.feed_out = nn.Linear(inner, width)
        self.feed_norm = nn.LayerNorm(width, 1e-7)

    def forward(self, x: Tensor, rows: Tensor, bias: Tensor) -> Tensor:
        query, key, value = split_heads(self.qkv(x), self.heads, 3)
        distance_key, distance_query = split_heads(self.distances(rows)[None], self.heads, 2)  # [1, H, 2L, d]
        scores = query @ key.transpose(2, 3) + bias
        scores = scores + _by_position(query @ distance_key.transpose(2, 3))
        scores = scores + _by_position(key @ distance_query.transpose(2, 3)).transpose(2, 3)
        attended = (scores.softmax(dim=-1) @ value).transpose(1, 2).flatten(2)
        x = self.attention_norm(x + self.attention_out(attended))
        fed: Tensor = self.feed_norm(x + self.feed_out(F.gelu(self.feed_in(x))))
        return fed


class Deberta(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        config = json.loads(model_file(model, "config.json").read_text("utf-8"))
        stored = {name.removeprefix("deberta."): own.float() for name, own in load_weights(model).items()}
        self.width, heads = config["hidden_size"], config["num_attention_heads"]

        filled = functools.partial(filled_from, stored)

        self.pieces = nn.Embedding.from_pretrained(stored["embeddings.word_embeddings.weight"])  # type: ignore[no-untyped-call]
        self.norm = filled(nn.LayerNorm(self.width, 1e-7), "embeddings.LayerNorm")
        relative = filled(nn.LayerNorm(self.width, 1e-7), "encoder.LayerNorm")(stored["encoder.rel_embeddings.weight"])
        distances = torch.arange(LONGEST - 1, -LONGEST - 1, -1)
        ahead, behind = (
            relative[_buckets(own, config["position_buckets"], config["max_position_embeddings"])]
            for own in (distances, -distances)
        )
        self.layers = nn.ModuleList()
        for index in range(config["num_hidden_layers"]):
            layer, prefix = Layer(self.width, config["intermediate_size"], heads), f"encoder.layer.{index}."
            for part in ("weight", "bias"):  # scaling the queries once saves doing it on every call
                stored[f"{prefix}attention.self.query_proj.{part}"] *= (3 * self.width // heads) ** -0.5
            filled(layer.qkv, *(f"{prefix}attention.self.{part}_proj" for part in ("query", "key", "value")))
            # Worked out once, so tuning leaves them as they are.
            keys, queries = layer.qkv(ahead).chunk(3, dim=1)[1], layer.qkv(behind).chunk(3, dim=1)[0]
            layer.distances.load_state_dict({"weight": torch.cat([keys, queries], dim=1)})
            fill_after_attention(stored, layer, prefix)
            self.layers.append(layer)
        self.pooler = filled(nn.Linear(self.width, self.width), "pooler.dense")
        classes = stored["classifier.weight"]  # of relevance, or of entailment among others
        self.verdict = classes[0] if len(classes) == 1 else classes[config["label2id"]["entailment"]] - classes.mean(0)
        self.eval()

    def forward(self, ids: Tensor) -> Tensor:  # [B, L] -> [B, L, D]
        x, length = self.norm(self.pieces(ids)), ids.shape[1]
        rows = torch.arange(2 * length, device=ids.device) + (LONGEST - length)
        bias = padding_bias(is_text(ids).long()).to(x.dtype)
        for layer in self.layers:
            x = layer(x, rows, bias)
        pooled: Tensor = F.gelu(self.pooler(x))
        return pooled
