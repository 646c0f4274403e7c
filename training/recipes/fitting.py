"""The training runs behind the adapter, the judges, and the readers of acts and slots.

They take finished examples and need little but torch, so they can be run on another machine that has a GPU.
"""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from sklearn.metrics import average_precision_score

from bot.content.checks import CHECKS
from bot.content.prompts import judge_prompt, summary_prompt
from models.cache import cache_folder
from models.encoder import MULTILINGUAL_ENCODER, STOCK_ENCODER
from models.hub import model_file
from models.networks import lora
from models.networks.readers import PairReader
from models.networks.seq2seq import Seq2Seq, load_pretrained
from models.vocabulary import Vocabulary
from training import loop, pair_readers, seq2seq, verdicts
from training.pair_readers import UNKNOWN, Pair, Search
from training.seq2seq import Example

GENERATOR = "google/flan-t5-base"
JUDGE, MULTILINGUAL_JUDGE = "cross-encoder/ms-marco-MiniLM-L6-v2", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
CLOSE_READER, CHECKER = "mixedbread-ai/mxbai-rerank-xsmall-v1", "cross-encoder/nli-deberta-v3-xsmall"
ADAPTER_RANK = 48
ADAPTED_LAYERS = 10  # of the close judge and the checker
JUDGE_OUTPUTS = ("answers", "evidence")


def schedule(rate: float, out: Path, minutes: float | None = None) -> loop.Schedule:
    return loop.Schedule(rate, minutes, cache_folder() / "checkpoints" / f"{out.stem}.pt")


def _precision(pairs: Sequence[Pair], log_odds: torch.Tensor) -> str:
    score = average_precision_score([pair.labels[0] == 1 for pair in pairs], log_odds.numpy())
    return f"average precision {score:.3f} on held-out subjects"


def _judged(network: Seq2Seq, vocabulary: Vocabulary, pairs: Sequence[Pair]) -> torch.Tensor:
    return verdicts.log_odds(network, vocabulary, [judge_prompt(pair.first, pair.second) for pair in pairs])


def _summaries(network: Seq2Seq, vocabulary: Vocabulary, examples: Sequence[Example]) -> list[Example]:
    """The base model's own, so that tuning does not wear them away."""
    passages = sorted({own.prompt.partition(" Question: ")[0] for own in examples if 300 < len(own.prompt) < 650})
    passages = [text for text in passages if text.endswith(".") and " Source: " not in text]
    prompts = [summary_prompt(text) for text in random.Random(0).sample(passages, min(300, len(passages)))]
    replies = seq2seq.replies(network, vocabulary, prompts)
    return [Example(*own) for own in zip(prompts, replies, strict=True) if own[1].endswith(".")]


def adapter(examples: list[Example], judged: Sequence[verdicts.Verdict], held_out: Sequence[Pair], out: Path) -> str:
    torch.manual_seed(0)
    network, vocabulary = load_pretrained(GENERATOR), Vocabulary(model_file(GENERATOR, "spiece.model"))
    lora.attach(network, ADAPTER_RANK, len(network.encoder))
    seq2seq.prepare(network)
    before = _precision(held_out, _judged(network, vocabulary, held_out))
    verdicts.fit(network, vocabulary, examples + _summaries(network, vocabulary, examples), judged, schedule(5e-4, out))
    lora.save(network, out, GENERATOR)
    return f"{before} before, {_precision(held_out, _judged(network, vocabulary, held_out))} after"


def judges(english: list[Pair], others: list[Pair], held_out: Sequence[Pair], teacher: Path, out: Path) -> str:
    network, vocabulary = load_pretrained(GENERATOR), Vocabulary(model_file(GENERATOR, "spiece.model"))
    lora.merge(network, teacher, GENERATOR)
    chances = _judged(seq2seq.prepare(network.requires_grad_(False)), vocabulary, english).sigmoid().tolist()
    taught = [
        pair._replace(labels=(chance if pair.labels[0] == UNKNOWN else (chance + pair.labels[0]) / 2,))
        for pair, chance in zip(english, chances, strict=True)
    ]
    # Only the upper half of the multilingual one is tuned, which keeps what it knows of other languages.
    runs = (
        (JUDGE, taught, 3, out),
        (MULTILINGUAL_JUDGE, taught + others, 1, out.with_stem(f"{out.stem}-multilingual")),
    )
    scores = []
    for base, pairs, epochs, path in runs:
        reader = pair_readers.fit_reader(
            base, JUDGE_OUTPUTS, pairs, schedule(1e-4, path), epochs=epochs, tuned_layers=6, batch_pieces=24_000
        )
        pair_readers.save_reader(reader, path, base, JUDGE_OUTPUTS)
        scores.append(f"{path.stem}: {_precision(held_out, pair_readers.first_outputs(reader, base, held_out)[:, 0])}")
    return "; ".join(scores)


def close_reader(pairs: Sequence[Pair], held_out: Sequence[Pair], out: Path) -> str:
    reader = pair_readers.fit_reader(
        CLOSE_READER,
        JUDGE_OUTPUTS,
        pairs,
        schedule(6e-4, out),
        epochs=1,
        tuned_layers=ADAPTED_LAYERS,
        batch_pieces=2400,
    )
    pair_readers.save_reader(reader, out, CLOSE_READER, JUDGE_OUTPUTS)
    return close_readers_score(reader, held_out)


def close_readers_score(reader: PairReader, held_out: Sequence[Pair]) -> str:
    return _precision(held_out, pair_readers.first_outputs(reader, CLOSE_READER, held_out)[:, 0])


def checker(pairs: Sequence[Pair], held_out: Sequence[Pair], out: Path) -> str:
    reader = pair_readers.fit_reader(
        CHECKER, CHECKS, pairs, schedule(6e-4, out), epochs=2, tuned_layers=ADAPTED_LAYERS, batch_pieces=1600
    )
    pair_readers.save_reader(reader, out, CHECKER, CHECKS)
    return checkers_score(reader, held_out)


def checkers_score(reader: PairReader, held_out: Sequence[Pair]) -> str:
    wanted, found = (
        torch.tensor([pair.labels for pair in held_out]),
        pair_readers.first_outputs(reader, CHECKER, held_out),
    )
    shares = (((found > 0) == (wanted == 1)) & (wanted != UNKNOWN)).sum(dim=0) / (wanted != UNKNOWN).sum(dim=0)
    return "right on held-out examples: " + ", ".join(
        f"{name} {own:.1%}" for name, own in zip(CHECKS, shares, strict=True) if not own.isnan()
    )


def passage_encoder(searches: Sequence[Search], out: Path) -> None:
    pair_readers.fit_passage_encoder(STOCK_ENCODER, searches, schedule(4e-5, out), 3, out)


def slot_readers(marks: Sequence[str], english: Sequence[Pair], mixed: Sequence[Pair], out: Path) -> None:
    runs = ((JUDGE, english, 6, out), (MULTILINGUAL_JUDGE, mixed, 6, out.with_stem(f"{out.stem}-multilingual")))
    for base, pairs, layers, path in runs:
        reader = pair_readers.fit_reader(
            base, marks, pairs, schedule(2.5e-4, path), epochs=2, tuned_layers=layers, batch_pieces=3000
        )
        pair_readers.save_reader(reader, path, base, marks)


def act_readers(outputs: Sequence[str], pairs: Sequence[Pair], held_out: Sequence[Pair], out: Path) -> str:
    runs = ((STOCK_ENCODER, 6, out), (MULTILINGUAL_ENCODER, 8, out.with_stem(f"{out.stem}-multilingual")))
    wanted, scores = torch.tensor([pair.labels for pair in held_out]), []
    for base, layers, path in runs:
        reader = pair_readers.fit_reader(
            base, outputs, pairs, schedule(2.5e-4, path), epochs=7, tuned_layers=layers, batch_pieces=3000
        )
        pair_readers.save_reader(reader, path, base, outputs)
        agrees = ((pair_readers.first_outputs(reader, base, held_out) > 0) == (wanted == 1)) | (wanted == UNKNOWN)
        scores.append(f"{path.stem}: every act right in {agrees.all(dim=1).float().mean():.1%} of held-out messages")
    return "; ".join(scores)
