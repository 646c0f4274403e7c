"""Training the generator on pairs of prompt and reply."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.networks.seq2seq import Seq2Seq
from models.vocabulary import END, PAD, Vocabulary
from training import loop

MAX_PROMPT, MAX_REPLY = 384, 96
BATCH_TOKENS = 1400


class Example(NamedTuple):
    prompt: str
    reply: str
    stressed: str = ""  # the start of the reply, when it holds the decision and so counts for more


class Encoded(NamedTuple):
    prompt: list[int]
    reply: list[int]
    stressed: int


def encode(examples: Sequence[Example], vocabulary: Vocabulary) -> list[Encoded]:
    encoded = []
    for example in examples:
        codec = vocabulary.codec()
        prompt, reply, stressed = (codec.encode(text) for text in example)
        if len(prompt) < MAX_PROMPT and len(reply) < MAX_REPLY:
            encoded.append(Encoded([*prompt, END], [*reply, END], len(stressed)))
    return encoded


def _batches(examples: Sequence[Encoded], seed: int = 0) -> list[list[Encoded]]:
    # Short chats, and small sets, get batches small enough to give many steps.
    return loop.batched(examples, lambda e: len(e.prompt) + 30, min(BATCH_TOKENS, 300 + len(examples)), seed)


def _token_losses(network: Seq2Seq, batch: Sequence[Encoded]) -> Tensor:
    reply = loop.padded([example.reply for example in batch])
    logits = network(loop.padded([example.prompt for example in batch]), reply)
    losses = F.cross_entropy(logits.flatten(0, 1).float(), reply.flatten(), ignore_index=PAD, reduction="none")
    return losses.view_as(reply)


def prepare(network: Seq2Seq) -> Seq2Seq:
    """Moves the network to the training device, with frozen matrices in the type they run in."""
    for module in network.modules():
        if loop.BFLOAT16 and isinstance(module, nn.Linear) and not module.weight.requires_grad:
            module.bfloat16()
    return network.to(loop.DEVICE)


def loss(network: Seq2Seq, batch: Sequence[Encoded]) -> Tensor:
    losses = _token_losses(network, batch)
    stressed = torch.tensor([example.stressed for example in batch], device=losses.device)
    is_stressed = torch.arange(losses.shape[1], device=losses.device) < stressed[:, None]
    return (losses * torch.where(is_stressed, 3, 1)).sum() / (20 * len(batch))


def fit(network: Seq2Seq, examples: Sequence[Encoded], epochs: int, schedule: loop.Schedule) -> None:
    batches = [batch for epoch in range(epochs) for batch in _batches(examples, epoch)]
    loop.fit(network, batches, lambda batch: loss(network, batch), schedule, "Tuning the generator")


def replies(network: Seq2Seq, vocabulary: Vocabulary, prompts: Sequence[str], limit: int = 40) -> list[str]:
    codec = vocabulary.codec()
    with loop.mixed_precision():
        written = network.greedy(loop.padded([[*codec.encode(p), END] for p in prompts]), limit)
    return [codec.decode(tokens) for tokens in written]
