"""Teaching the generator's network to write, and to give a yes or a no, in one run."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from bot.content.prompts import NO, YES
from models.networks.seq2seq import Seq2Seq
from models.vocabulary import END, Vocabulary
from training import loop, seq2seq

BATCH_TOKENS = 16_000 if loop.DEVICE.type == "cuda" else 1400


class Verdict(NamedTuple):
    prompt: str
    chance: float  # of a yes


def _prompts(vocabulary: Vocabulary, texts: Sequence[str]) -> list[list[int]]:
    return [[*ids[-seq2seq.MAX_PROMPT :], END] for ids in vocabulary.pieces.encode(list(texts))]


def _log_odds(network: Seq2Seq, vocabulary: Vocabulary, prompts: Sequence[list[int]]) -> Tensor:
    padded = loop.padded(prompts)
    logits: Tensor = network(padded, padded[:, :1])[:, 0].float()
    return logits[:, vocabulary.first_piece(YES)] - logits[:, vocabulary.first_piece(NO)]


@torch.no_grad()
def log_odds(network: Seq2Seq, vocabulary: Vocabulary, texts: Sequence[str]) -> Tensor:
    prompts, found = _prompts(vocabulary, texts), torch.zeros(len(texts))
    batches = loop.batched(range(len(texts)), lambda at: len(prompts[at]), 6 * BATCH_TOKENS)
    for batch in tqdm(batches, "Judging", mininterval=10):
        with loop.mixed_precision():
            found[batch] = _log_odds(network, vocabulary, [prompts[at] for at in batch]).cpu()
    return found


def fit(
    network: Seq2Seq,
    vocabulary: Vocabulary,
    examples: Sequence[seq2seq.Example],
    verdicts: Sequence[Verdict],
    schedule: loop.Schedule,
) -> None:
    prompts, encoded = _prompts(vocabulary, [own.prompt for own in verdicts]), seq2seq.encode(examples, vocabulary)
    writing = loop.batched(range(len(encoded)), lambda at: len(encoded[at].prompt) + 60, BATCH_TOKENS)
    judging = loop.batched(range(len(prompts)), lambda at: len(prompts[at]), BATCH_TOKENS)
    batches = [*((True, batch) for batch in writing), *((False, batch) for batch in judging)]
    random.Random(0).shuffle(batches)

    def loss(batch: tuple[bool, list[int]]) -> Tensor:
        writes, rows = batch
        if writes:
            return seq2seq.loss(network, [encoded[at] for at in rows])
        wanted = torch.tensor([float(verdicts[at].chance) for at in rows], device=loop.DEVICE)
        return F.binary_cross_entropy_with_logits(_log_odds(network, vocabulary, [prompts[at] for at in rows]), wanted)

    loop.fit(network, batches, loss, schedule, "Tuning the generator")
