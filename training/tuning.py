"""`chinwag train --generator`: teaches the transformer a bot's own dialogues."""

import hashlib
import json
import random
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import sentencepiece
import torch
from safetensors.torch import save_file

from bot.answers.generators import STOCK_ADAPTER, model_and_adapters, tuned
from bot.content.material import Exchange
from bot.content.prompts import chat_prompt
from models.encoder import sentence_encoder
from models.errors import ChinwagError
from models.hub import model_file
from models.networks import lora
from models.networks.seq2seq import FORMAT, Config, Seq2Seq, load_pretrained
from models.vocabulary import Vocabulary
from nlu.analysis import sentiment_classifier
from training import loop, seq2seq
from training.recipes import written_answers
from training.seq2seq import Example

FEWEST_EXCHANGES = 10


def example_of(exchange: Exchange) -> Example:
    mood = sentiment_classifier()(sentence_encoder().encode(exchange.message)).label
    return Example(chat_prompt(exchange.message, exchange.history, mood=mood), exchange.reply)


def _split(exchanges: Sequence[Exchange]) -> tuple[list[Example], list[Example]]:
    """Training and held-out examples. A prompt's hash decides, so what one run held out the next does too."""
    examples = sorted(
        {example_of(exchange) for exchange in exchanges}, key=lambda e: hashlib.sha256(e.prompt.encode()).digest()
    )
    if len(examples) < FEWEST_EXCHANGES:
        raise ChinwagError(
            f"Tuning needs at least {FEWEST_EXCHANGES} different exchanges in dialogues/; there are {len(examples)}."
        )
    held = max(2, sum(hashlib.sha256(e.prompt.encode()).digest()[0] < 26 for e in examples))
    return examples[held:], examples[: min(held, 200)]


def load_generator(model: str, own: Path | None) -> tuple[Seq2Seq, Vocabulary]:
    model, adapters = model_and_adapters(model, own)
    network = load_pretrained(model)
    for adapter in adapters:
        lora.merge(network, adapter, model)
    return network.requires_grad_(False), Vocabulary(model_file(model, "spiece.model"))


def _assess(label: str, network: Seq2Seq, vocabulary: Vocabulary, held_out: list[Example]) -> float:
    """Prints perplexity and samples. Returns the perplexity for each word, which compares across vocabularies."""
    encoded = seq2seq.encode(held_out, vocabulary)
    perplexity = seq2seq.perplexity(network, encoded)
    print(f"{label}: perplexity {perplexity:.2f} on {len(encoded)} held-out replies")
    prompts = [example.prompt for example in held_out[:3]]
    for prompt, reply in zip(prompts, seq2seq.replies(network, vocabulary, prompts), strict=True):
        print(f"  User: {prompt.rpartition('User: ')[2].removesuffix(' Assistant:')}\n   Bot: {reply}", flush=True)
    return float(perplexity ** (sum(len(e.reply) for e in encoded) / sum(len(e.reply.split()) + 1 for e in held_out)))


def _fresh(train: list[Example], folder: Path) -> tuple[Seq2Seq, Vocabulary]:
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text for example in train for text in example[:2]),
            model_writer=file, vocab_size=2000, hard_vocab_limit=False, character_coverage=1.0,
            pad_id=0, eos_id=1, unk_id=2, bos_id=-1, minloglevel=2, num_threads=1,
        )  # fmt: skip
    vocabulary = Vocabulary(folder / "spiece.model")
    config = Config(vocabulary.size, d_model=192, d_kv=32, d_ff=384, num_heads=6, num_layers=2, num_decoder_layers=2)
    (folder / "config.json").write_text(json.dumps({"model_type": "chinwag", "format": FORMAT, **asdict(config)}))
    return Seq2Seq(config), vocabulary


def teach(folder: Path, model: str, exchanges: Sequence[Exchange], minutes: float, from_scratch: bool) -> None:
    train, held_out = _split(exchanges)
    previous, adapters = tuned(folder), folder / "adapters"
    adapters.mkdir(exist_ok=True)
    run = hashlib.sha256(repr((train, model, from_scratch)).encode()).hexdigest()[:12]
    checkpoint = folder / ".chinwag" / f"tuning-{run}.pt"
    # Asking for a model from scratch is choosing to do without the pretrained one, so they do not compete.
    to_beat = None
    if previous and previous.is_dir() == from_scratch:
        network, vocabulary = load_generator(model, previous)
        to_beat = _assess(f"Before ({previous.name})", seq2seq.prepare(network), vocabulary, held_out)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory(dir=adapters, prefix=".") as scratch:
        network, vocabulary = _fresh(train, Path(scratch)) if from_scratch else load_generator(model, None)
        if not from_scratch:
            lora.attach(network, rank=8, encoder_layers=0)
            train += written_answers.examples(
                random.Random(0), len(train) // 8
            )  # so that it goes on answering from passages
        seq2seq.prepare(network)
        to_beat = to_beat or _assess("Before", network, vocabulary, held_out)
        schedule = loop.Schedule(2e-3 if from_scratch else 7e-4, minutes, checkpoint)
        try:
            seq2seq.fit(
                network,
                seq2seq.encode(train, vocabulary),
                12 if from_scratch else max(2, min(12, 600 // len(train))),
                schedule,
            )
        except KeyboardInterrupt:
            raise ChinwagError("Interrupted. Run the same command to carry on from here.") from None
        if not _assess("After", network, vocabulary, held_out) < to_beat:
            print("That is no better, so the bot keeps the generator that it had.")
            return
        target = adapters / f"{int(previous.stem) + 1 if previous else 1:04}"
        if from_scratch:
            save_file(
                {name: value.cpu() for name, value in network.state_dict().items()}, Path(scratch) / "model.safetensors"
            )
            shutil.copytree(scratch, adapters / f".{target.name}", dirs_exist_ok=True).rename(target)
        else:
            lora.save(network, target := target.with_suffix(".safetensors"), model, stock_adapter=STOCK_ADAPTER)
    print(f"Saved {target}. Move it away to go back to the one before.")
