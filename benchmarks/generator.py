"""The generator beside CTranslate2 int8: the same merged weights, prompts and reply lengths, on two threads."""

import json
import os
import queue
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

import ctranslate2
import torch
import transformers

from benchmarks.documents import squad_bot
from benchmarks.harness import Context, Server, timed, train
from bot.answers.generators import LocalGenerator, Question
from bot.builtin import small_talk
from bot.content.settings import GeneratorSettings
from bot.dialogue.plans import Chat
from models import int8, weights
from models.engine import Request
from models.networks import lora
from models.networks.seq2seq import checkpoint_names, load_pretrained
from models.ngram import NgramModel
from training.recipes.chat_examples import persona_turns

MODEL = GeneratorSettings().model


def _converted(folder: Path) -> Path:
    ours = load_pretrained(MODEL)
    lora.merge(ours, weights.stock("adapter"), MODEL)
    theirs = transformers.T5ForConditionalGeneration.from_pretrained(MODEL)
    with torch.no_grad():
        for name, parts in checkpoint_names(ours.config).items():
            for part, value in zip(parts, ours.get_parameter(name).chunk(len(parts)), strict=True):
                theirs.get_parameter(part).copy_(value)
    converter = ctranslate2.converters.TransformersConverter(MODEL)
    converter.load_model = lambda *_, **__: theirs
    theirs.config.tie_word_embeddings = False
    return Path(converter.convert(str(folder / "ctranslate2"), quantization="int8"))


class Peer:
    def __init__(self, folder: Path, workers: int = 1) -> None:
        self.translator = ctranslate2.Translator(
            str(folder), compute_type="int8", inter_threads=workers, intra_threads=2 // workers
        )
        self._pieces = json.loads((folder / "shared_vocabulary.json").read_bytes())

    def write(self, prompts: list[list[int]], **lengths: int) -> list[Any]:
        return list(
            self.translator.translate_batch(
                [[self._pieces[i] for i in prompt] for prompt in prompts], beam_size=1, **lengths
            )
        )

    def seconds(self, request: Request) -> float:
        """For as many steps as our finished `request` has tokens."""
        length = len(request.result.result())
        return timed(lambda: self.write([request.prompt], min_decoding_length=length, max_decoding_length=length))


def _one_at_a_time(label: str, generator: LocalGenerator, peer: Peer, makers: list[Callable[[], Request]]) -> None:
    ours, theirs, requests = [], [], []
    for start in range(0, len(makers), 10):  # in turns, so that both see the same machine
        for make in makers[start : start + 10]:
            ours.append(
                timed(lambda make=make: requests.append(make()) or generator.network.submit(requests[-1]).result())
            )  # type: ignore[misc]
        theirs += map(peer.seconds, requests[start:])
        time.sleep(0.2)  # its idle threads spin for a while
    sizes = f"{mean(len(r.prompt) for r in requests):.0f} tokens in, {mean(len(r.result.result()) for r in requests):.0f} out"
    print(
        f"{label} ({sizes}): {mean(ours) * 1e3:.0f} ms; CTranslate2 {mean(theirs) * 1e3:.0f} ms; {mean(theirs) / mean(ours):.2f}x",
        flush=True,
    )


def _throughput(questions: list[Question], write: Callable[[Question], object]) -> float:
    chance = random.Random(0)
    with ThreadPoolExecutor(16) as users:
        return len(questions) / timed(
            lambda: list(users.map(lambda q: (time.sleep(chance.expovariate(10)), write(q)), questions))
        )


def _peer_throughput(
    peer: Peer, workers: int, size: int, questions: list[Question], generator: LocalGenerator
) -> float:
    waiting: queue.SimpleQueue[Request | None] = queue.SimpleQueue()

    def serve() -> None:
        while first := waiting.get():
            batch = [first]
            while len(batch) < size and not waiting.empty() and (request := waiting.get()):
                batch.append(request)
            peer.write([request.prompt for request in batch], max_decoding_length=first.limit)
            for request in batch:
                request.result.set_result([])

    def submit(question: Question) -> Future[list[int]]:
        waiting.put(request := generator.answer_request(question)[1])
        return request.result

    for _ in range(workers):
        threading.Thread(target=serve, daemon=True).start()
    return _throughput(questions, lambda question: submit(question).result())


def speed(context: Context) -> None:
    folder, converted = context.scratch / "bot", _converted(context.scratch)
    peer, generator = Peer(converted), LocalGenerator(GeneratorSettings(deadline_seconds=600))
    generator.load()
    asked = context.some([item.question for item in squad_bot(context, folder) if item.answers], 70)
    train(folder)
    questions, turns, theirs = [], [], []
    with Server(folder) as server:
        for text in asked:
            started, reply = time.perf_counter(), server.say(text)
            if reply["citations"]:
                turns.append(time.perf_counter() - started)
                cited = reply["citations"][0]
                questions.append(Question(text, cited["text"], cited["title"]))
    for question in questions:
        generator.network.submit(request := generator.answer_request(question)[1])
        theirs.append(peer.seconds(request))
    print(
        f"The whole turn over HTTP: {mean(turns) * 1e3:.0f} ms; CTranslate2's generation {mean(theirs) * 1e3:.0f} ms; {mean(theirs) / mean(turns):.2f}x"
    )
    _one_at_a_time("Document answers", generator, peer, [lambda q=q: generator.answer_request(q)[1] for q in questions])  # type: ignore[misc]
    drafts = NgramModel.of_texts(reply for _, reply in small_talk())
    chats = [
        Chat(turns[-3], [], "", "neutral", [], False) for turns in persona_turns(context.sources) if len(turns) > 3
    ][:30]
    _one_at_a_time("Small talk", generator, peer, [lambda c=c: generator.chat_request(c, drafts)[1] for c in chats])  # type: ignore[misc]
    ours = _throughput(
        questions, lambda question: generator.network.submit(generator.answer_request(question)[1]).result()
    )
    rates = {
        (w, size): _peer_throughput(Peer(converted, w), w, size, questions, generator)
        for w, size in ((1, 16), (2, 4), (2, 8))
    }
    best = max(rates, key=rates.__getitem__)
    print(
        f"16 users: {ours:.1f} replies/s; CTranslate2 at best {rates[best]:.1f} ({best[0]} workers, batches of {best[1]}); {ours / rates[best]:.2f}x"
    )
    for kernel in ("avx2", "portable"):
        os.environ["CHINWAG_KERNEL"] = kernel
        int8.best_kernel.cache_clear()
        forced = LocalGenerator(GeneratorSettings())
        forced.load()
        _one_at_a_time(
            f"Document answers, {kernel} kernel",
            forced,
            peer,
            [lambda q=q, g=forced: g.answer_request(q)[1] for q in questions[:10]],
        )  # type: ignore[misc]


PARTS = (speed,)
