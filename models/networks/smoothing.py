"""Evens out the generator's activations before quantising, as SmoothQuant does.

A few of T5's channels run a hundred times larger than the rest and would use up the int8 range.
Dividing a channel where it is made and multiplying the weights that read it changes no result.
"""

import torch
from torch import Tensor, nn

from models.networks.seq2seq import DecoderLayer, Layer, Seq2Seq
from models.vocabulary import END, Vocabulary

# Model-written. Which channels are large hardly depends on the text.
_SAMPLES = [
    (
        "Bridges: The old bridge over the River Aln was built in 1773 by John Adam, at a cost of $4,200. It was not widened "
        "until 1921, when buses (and later lorries) began to use it. Who built the bridge? When did traffic grow, and why?",
        "John Adam | The old bridge over the River Aln was built in 1773 by John Adam.",
    ),
    (
        "Chat. Mood: negative. User: I've had a really long day, and I can't sleep! Assistant:",
        "I'm sorry to hear that. What happened?",
    ),
    (
        'Orders ship within 3 days. Is delivery free? (If the question is unanswerable, say "unanswerable")',
        "unanswerable",
    ),
]


@torch.no_grad()
def smooth(network: Seq2Seq, vocabulary: Vocabulary) -> None:
    peaks: dict[nn.Module, Tensor] = {}

    def record(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, 1).abs()
        peak = (rows / rows.amax(dim=1, keepdim=True).clamp(min=1e-9)).pow(2).mean(dim=0).sqrt()
        peaks[module] = torch.maximum(peak, peaks.get(module, peak))

    hooks = [module.register_forward_pre_hook(record) for module in network.modules() if isinstance(module, nn.Linear)]
    for sample in _SAMPLES:
        network(*(torch.tensor([[*vocabulary.codec().encode(text), END]]) for text in sample))
    for hook in hooks:
        hook.remove()

    def shift(source: Tensor, *readers: nn.Linear) -> None:
        """`source` is a norm's gains or a matrix; its last rows make the readers' inputs."""
        peak = peaks[readers[0]]
        scale = (peak / peak.median().clamp(min=1e-9)).clamp(1, 400).sqrt()
        source[-len(scale) :] /= scale if source.dim() == 1 else scale[:, None]
        for reader in readers:
            reader.weight *= scale

    decoder = [layer for layer in network.decoder if isinstance(layer, DecoderLayer)]
    for layer in [*network.encoder, *decoder]:
        assert isinstance(layer, Layer)
        shift(layer.attention_norm.weight, layer.qkv)
        shift(layer.qkv.weight, layer.attention_out)
        shift(layer.feed_norm.weight, layer.feed_in)
        shift(layer.feed_in.weight, layer.feed_out)
    for layer in decoder:
        shift(layer.cross_norm.weight, layer.cross_q)
        shift(layer.cross_kv.weight, layer.cross_out)
    shift(network.encoder_norm.weight, *(layer.cross_kv for layer in decoder))
    shift(network.decoder_norm.weight, network.output)
