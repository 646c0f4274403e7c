"""`chinwag train --generator`: teaches the transformer a bot's own dialogues."""

import hashlib
import json
import shutil
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import mean

import sentencepiece
import torch
from safetensors.torch import save_file

from bot.answers.generators import STOCK_ADAPTER, model_and_adapters, tuned
from bot.content.material import Content, Exchange
from bot.content.prompts import chat_prompt
from bot.content.settings import Settings
from models.encoder import sentence_encoder
from models.errors import ChinwagError
from models.hub import model_file
from models.networks import lora
from models.networks.seq2seq import FORMAT, Config, Seq2Seq, load_pretrained
from models.vocabulary import Vocabulary
from nlu.analysis import sentiment_classifier
from training import loop, seq2seq
from training.dialogues.replay import Dialogues, Replay, with_dialogues
from training.seq2seq import Example

FEWEST_EXCHANGES = 10
_WORTHWHILE = 0.01  # a gain in mean cosine


def example_of(exchange: Exchange) -> Example:
    mood = sentiment_classifier()(sentence_encoder().encode(exchange.message)).label
    return Example(chat_prompt(exchange.message, exchange.history, mood=mood), exchange.reply)


def _split(content: Content) -> tuple[Content, Dialogues]:
    """Whole dialogues are held out. A hash decides, so what one run held out the next does too."""
    if (count := len({own[1:] for own in content.exchanges if own.reply})) < FEWEST_EXCHANGES:
        raise ChinwagError(
            f"Tuning needs at least {FEWEST_EXCHANGES} different exchanges in dialogues/ whose replies may be said; there are {count}."
        )
    usable = [dialogue for dialogue in content.dialogues if any(turn.reply for turn in dialogue)]
    if len(usable) == 1:
        usable = [[turn] for turn in usable[0] if turn.reply]
    usable.sort(key=lambda dialogue: hashlib.sha256(repr([turn.message for turn in dialogue]).encode()).digest())
    held = max(len(usable) // 10, min(5, len(usable) // 3), 1)
    return with_dialogues(content, usable[held:]), usable[:held]


def load_generator(model: str, own: Path | None) -> tuple[Seq2Seq, Vocabulary]:
    model, adapters = model_and_adapters(model, own)
    network = load_pretrained(model)
    for adapter in adapters:
        lora.merge(network, adapter, model)
    return network.requires_grad_(False), Vocabulary(model_file(model, "spiece.model"))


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


def teach(folder: Path, settings: Settings, content: Content, minutes: float, from_scratch: bool) -> None:
    deadline, for_a_replay = time.monotonic() + 60 * minutes, 60 * minutes / 8
    learned, held_out = _split(content)
    train = sorted({example_of(exchange) for exchange in learned.exchanges if exchange.reply})
    model, previous, adapters = settings.generator.model, tuned(folder), folder / "adapters"
    adapters.mkdir(exist_ok=True)
    run = hashlib.sha256(repr((train, model, from_scratch)).encode()).hexdigest()[:12]
    replay = Replay(folder, settings, learned, held_out)

    def replayed(label: str, network: Seq2Seq, vocabulary: Vocabulary, is_taught: bool) -> list[float]:
        print(f"{label}:", flush=True)
        return replay.likenesses(seq2seq.prepare(network), vocabulary, is_taught, for_a_replay)

    # Asking for a model from scratch is choosing to do without the pretrained one, so they do not compete.
    before = []
    if not from_scratch or (previous and previous.is_dir()):
        before = replayed("Before", *load_generator(model, previous), is_taught=previous is not None)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory(dir=adapters, prefix=".") as scratch:
        network, vocabulary = _fresh(train, Path(scratch)) if from_scratch else load_generator(model, None)
        if not from_scratch:
            lora.attach(network, rank=8, encoder_layers=0)
        left = max(deadline - time.monotonic() - for_a_replay, 1) / 60
        schedule = loop.Schedule(2e-3 if from_scratch else 7e-4, left, folder / ".chinwag" / f"tuning-{run}.pt")
        epochs = 12 if from_scratch else max(2, min(30, 900 // len(train)))
        try:
            seq2seq.fit(seq2seq.prepare(network), seq2seq.encode(train, vocabulary), epochs, schedule)
        except KeyboardInterrupt:
            raise ChinwagError("Interrupted. Run the same command to carry on from here.") from None
        if not _is_better(before, replayed("After", network, vocabulary, True)):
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


def _is_better(before: list[float], after: list[float]) -> bool:
    if not (count := min(len(before), len(after))):
        return True
    old, new = mean(before[:count]), mean(after[:count])
    print(f"Likeness to the agents' replies on {count} held-out turns: {old:.2f} before, {new:.2f} after")
    return new > old + _WORTHWHILE
