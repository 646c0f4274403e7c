"""The T5 encoder-decoder, which FLAN-T5's weights fit too.

Shapes: B batch, L prompt length, T new tokens, S cached tokens, H heads, K head size, D width.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from models.errors import ChinwagError
from models.hub import checked_files, model_file
from models.vocabulary import END, PAD

MASKED = -1e9
_T5_KINDS = {("t5", "gated-gelu"), ("t5", "relu")}
FORMAT = 1  # of a model that chinwag trained from scratch


@dataclass(frozen=True)
class Config:
    vocab_size: int
    d_model: int
    d_kv: int
    d_ff: int
    num_heads: int
    num_layers: int
    num_decoder_layers: int
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    feed_forward_proj: str = "gated-gelu"  # "relu" in the first T5


class Norm(nn.Module):
    """Root-mean-square norm, spelled in the steps that ONNX Runtime fuses into one."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.epsilon = config.layer_norm_epsilon
        self.weight = nn.Parameter(torch.ones(config.d_model))

    def forward(self, x: Tensor) -> Tensor:
        return self.weight * (x / torch.sqrt(x.pow(2).mean(-1, keepdim=True) + self.epsilon))


class PositionBias(nn.Module):
    """A learned bias for each head and each bucket of distance between a query and a key."""

    buckets: Tensor

    def __init__(self, config: Config, causal: bool) -> None:
        super().__init__()
        self.reach = config.relative_attention_max_distance
        count = config.relative_attention_num_buckets
        self.table = nn.Embedding(count, config.num_heads)
        offset = torch.arange(-self.reach, self.reach + 1, device="cpu")  # key minus query
        per_side = count if causal else count // 2
        exact = per_side // 2
        distance = (-offset).clamp(min=0) if causal else offset.abs()
        far = torch.log(distance.clamp(min=1) / exact) / math.log(self.reach / exact)
        far = (exact + (far * (per_side - exact)).long()).clamp(max=per_side - 1)
        side = 0 if causal else (offset > 0) * per_side
        buckets = torch.where(distance < exact, distance, far) + side
        self.register_buffer("buckets", buckets, persistent=False)

    def forward(self, offset: Tensor) -> Tensor:  # [B, T, S] -> [B, H, T, S]
        by_offset = self.table(self.buckets)
        bias = F.embedding(offset.clamp(-self.reach, self.reach) + self.reach, by_offset)
        return bias.permute(0, 3, 1, 2)


def split_heads(x: Tensor, heads: int, parts: int) -> list[Tensor]:
    """[B, T, parts * H * K] -> parts of [B, H, T, K]"""
    return list(torch.split(x.reshape(*x.shape[:2], parts * heads, -1).transpose(1, 2), heads, dim=1))


def attention(query: Tensor, key: Tensor, bias: Tensor) -> Tensor:  # -> [B, H, T, S]
    return torch.softmax(query @ key.transpose(2, 3) + bias, dim=-1)


def mix(weights: Tensor, value: Tensor) -> Tensor:  # -> [B, T, H * K]
    return (weights @ value).transpose(1, 2).flatten(2)


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    return mix(attention(query, key, bias), value)


class Layer(nn.Module):
    """An encoder layer: self-attention, then a gated feed-forward network."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, inner = config.d_model, config.num_heads * config.d_kv
        self.heads, self.hidden, self.is_gated = config.num_heads, config.d_ff, config.feed_forward_proj != "relu"
        self.attention_norm = Norm(config)
        self.qkv = nn.Linear(width, 3 * inner, bias=False)
        self.attention_out = nn.Linear(inner, width, bias=False)
        self.feed_norm = Norm(config)
        self.feed_in = nn.Linear(width, (1 + self.is_gated) * config.d_ff, bias=False)
        self.feed_out = nn.Linear(config.d_ff, width, bias=False)

    def feed(self, x: Tensor) -> Tensor:
        inner = self.feed_in(self.feed_norm(x))
        if self.is_gated:
            gate, signal = inner.split(self.hidden, dim=-1)
        fed: Tensor = self.feed_out(F.gelu(gate, approximate="tanh") * signal if self.is_gated else F.relu(inner))
        return x + fed

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        query, key, value = split_heads(self.qkv(self.attention_norm(x)), self.heads, 3)
        return self.feed(x + self.attention_out(attend(query, key, value, bias)))


class DecoderLayer(Layer):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        width, inner = config.d_model, config.num_heads * config.d_kv
        self.cross_norm = Norm(config)
        self.cross_q = nn.Linear(width, inner, bias=False)
        self.cross_kv = nn.Linear(width, 2 * inner, bias=False)
        self.cross_out = nn.Linear(inner, width, bias=False)

    def step(
        self, x: Tensor, bias: Tensor, past: Sequence[Tensor], memory: Sequence[Tensor], padding: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        query, key, value = split_heads(self.qkv(self.attention_norm(x)), self.heads, 3)
        keys, values = torch.cat([past[0], key], dim=2), torch.cat([past[1], value], dim=2)
        x = x + self.attention_out(attend(query, keys, values, bias))
        query = self.cross_q(self.cross_norm(x)).reshape(*x.shape[:2], self.heads, -1).transpose(1, 2)
        looks = attention(query, memory[0], padding)
        return self.feed(x + self.cross_out(mix(looks, memory[1]))), key, value, looks


class Seq2Seq(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocab_size, config.d_model)
        self.encoder_bias = PositionBias(config, causal=False)
        self.encoder = nn.ModuleList(Layer(config) for _ in range(config.num_layers))
        self.encoder_norm = Norm(config)
        self.decoder_bias = PositionBias(config, causal=True)
        self._decoder = [DecoderLayer(config) for _ in range(config.num_decoder_layers)]
        self.decoder = nn.ModuleList(self._decoder)
        self.decoder_norm = Norm(config)
        self.output = nn.Linear(config.d_model, config.vocab_size, bias=False)

    def encode(self, prompt: Tensor) -> list[Tensor]:
        """[B, L] -> the memory: a key and a value [B, H, L, K] for each decoder layer."""
        position = torch.arange(prompt.shape[1], device=prompt.device)
        bias = self.encoder_bias((position[None, :] - position[:, None])[None]) + padding_bias(prompt)
        x = self.embedding(prompt)
        for layer in self.encoder:
            x = layer(x, bias)
        x = self.encoder_norm(x)
        heads = self.config.num_heads
        return [part for layer in self._decoder for part in split_heads(layer.cross_kv(x), heads, 2)]

    def decode(
        self, tokens: Tensor, filled: Tensor, prompt: Tensor, memory: Sequence[Tensor], cache: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Logits [B, T, vocabulary] for `tokens` [B, T], the last layer's attention over the prompt
        [B, T, L], and the tokens' keys and values [B, H, T, K].

        `cache` holds a key and a value [B, H, S, K] for each layer; row b uses `filled[b]` of S.
        """
        new = filled[:, None] + torch.arange(tokens.shape[1], device=tokens.device)  # [B, T]
        old = torch.arange(cache[0].shape[2], device=tokens.device)[None]
        old = torch.where(old < filled[:, None], old, 1 << 20)  # unused cells lie in the future
        offset = torch.cat([old, new], dim=1)[:, None, :] - new[:, :, None]  # [B, T, S + T]
        bias = self.decoder_bias(offset) + (offset > 0)[:, None] * MASKED
        padding = padding_bias(prompt)
        x = self.embedding(tokens)
        fresh: list[Tensor] = []
        for index, layer in enumerate(self._decoder):
            own = slice(2 * index, 2 * index + 2)
            x, key, value, looks = layer.step(x, bias, cache[own], memory[own], padding)
            fresh += [key, value]
        return self.output(self.decoder_norm(x)), looks.mean(dim=1), fresh

    def forward(self, prompt: Tensor, reply: Tensor) -> Tensor:
        """Logits for each token of `reply` [B, T], given the tokens before it."""
        memory = self.encode(prompt)
        shifted = F.pad(reply[:, :-1], (1, 0), value=PAD)
        empty = [part[:, :, :0] for part in memory]
        return self.decode(shifted, torch.zeros_like(reply[:, 0]), prompt, memory, empty)[0]

    @torch.no_grad()
    def greedy(self, prompt: Tensor, limit: int) -> list[list[int]]:
        """Plain greedy decoding, for training-time samples. Serving uses `models.engine`."""
        memory = self.encode(prompt)
        cache = [part[:, :, :0] for part in memory]
        tokens = torch.full_like(prompt[:, :1], PAD)
        while tokens.shape[1] <= limit and not (tokens == END).any(dim=1).all():
            filled = torch.full_like(prompt[:, 0], tokens.shape[1] - 1)
            logits, _, fresh = self.decode(tokens[:, -1:], filled, prompt, memory, cache)
            cache = [torch.cat(pair, dim=2) for pair in zip(cache, fresh, strict=True)]
            tokens = torch.cat([tokens, logits.argmax(-1)], dim=1)
        return [row[1 : row.index(END)] if END in row else row[1:] for row in tokens.tolist()]


def padding_bias(prompt: Tensor) -> Tensor:  # [B, L] -> [B, 1, 1, L]
    return (prompt == PAD)[:, None, None, :] * MASKED


def load_weights(model: str) -> dict[str, Tensor]:
    return {name: tensor for file in checked_files(model) for name, tensor in load_file(file).items()}


def load_pretrained(model: str) -> Seq2Seq:
    """Loads a checkpoint in Hugging Face's T5 layout, or one that chinwag trained from scratch."""
    stored = json.loads(model_file(model, "config.json").read_text("utf-8"))
    ours = stored.get("model_type") == "chinwag"
    if ours and stored["format"] != FORMAT:
        raise ChinwagError(
            f"{model} is in format {stored['format']}; this chinwag reads format {FORMAT}. Upgrade chinwag."
        )
    if not ours and (stored.get("model_type"), stored.setdefault("feed_forward_proj", "relu")) not in _T5_KINDS:
        raise ChinwagError(f"{model} is not a T5 or FLAN-T5 model. Try google/flan-t5-base.")
    stored.setdefault("num_decoder_layers", stored["num_layers"])
    config = Config(**{f.name: stored[f.name] for f in fields(Config) if f.name in stored})
    weights = load_weights(model)
    with torch.device("meta"):
        network = Seq2Seq(config)
    if not ours:
        weights.setdefault("lm_head.weight", weights["shared.weight"] * config.d_model**-0.5)  # tied in the first T5
        weights = {
            name: torch.cat([weights[part] for part in parts]) for name, parts in checkpoint_names(config).items()
        }
    network.load_state_dict(weights, assign=True)
    return network.float().eval()


def checkpoint_names(config: Config) -> dict[str, list[str]]:
    """Hugging Face's names for each of our weights. Matrices that share an input are fused into one."""
    feed = {
        "feed_norm": ["{last}.layer_norm"],
        "feed_in": [
            f"{{last}}.DenseReluDense.wi{n}" for n in ([""] if config.feed_forward_proj == "relu" else ["_0", "_1"])
        ],
        "feed_out": ["{last}.DenseReluDense.wo"],
        "attention_norm": ["0.layer_norm"],
        "qkv": [f"0.SelfAttention.{part}" for part in "qkv"],
        "attention_out": ["0.SelfAttention.o"],
    }
    cross = {
        "cross_norm": ["1.layer_norm"],
        "cross_q": ["1.EncDecAttention.q"],
        "cross_kv": ["1.EncDecAttention.k", "1.EncDecAttention.v"],
        "cross_out": ["1.EncDecAttention.o"],
    }
    names = {"embedding": ["shared"], "output": ["lm_head"]}
    for stack, depth, parts, last in (
        ("encoder", config.num_layers, feed, 1),
        ("decoder", config.num_decoder_layers, feed | cross, 2),
    ):
        names[f"{stack}_norm"] = [f"{stack}.final_layer_norm"]
        names[f"{stack}_bias.table"] = [f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"]
        for index in range(depth):
            for ours, theirs in parts.items():
                prefix = f"{stack}.block.{index}.layer."
                names[f"{stack}.{index}.{ours}"] = [prefix + t.format(last=last) for t in theirs]
    return {f"{ours}.weight": [f"{name}.weight" for name in theirs] for ours, theirs in names.items()}
