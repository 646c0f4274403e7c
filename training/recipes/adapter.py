"""The stock adapter for flan-t5-base."""

import random
from pathlib import Path

import torch

from models.hub import model_file
from models.networks import lora
from models.networks.seq2seq import Seq2Seq, load_pretrained
from models.vocabulary import Vocabulary
from training import loop, seq2seq
from training.recipes import answer_examples, chat_examples, written_answers
from training.recipes.sources import Sources
from training.seq2seq import Example

BASE = "google/flan-t5-base"


def _rehearsal(sources: Sources, network: Seq2Seq, vocabulary: Vocabulary, chance: random.Random) -> list[Example]:
    """The base model's own translations and summaries, so that tuning does not wear them away."""
    lines = chance.sample(sources.lines("langid/common-voice/server/data/en/sentence-collector.txt"), 150)
    sections = [" ".join(item["candidates"][:3]) for item in sources.json("qa/selqa/ass/selqa-ass-dev.json")]
    groups = [
        [f"translate English to {language}: {line}" for line in lines[index::3]]
        for index, language in enumerate(("French", "German", "Spanish"))
    ]
    groups.append([f"summarize: {text}" for text in chance.sample(sorted({s for s in sections if len(s) < 500}), 50)])
    return [
        Example(prompt, reply)
        for prompts in groups
        for prompt, reply in zip(prompts, seq2seq.replies(network, vocabulary, prompts), strict=True)
        if "<unk>" not in reply and reply.endswith((".", "?", "!"))
    ]


def examples(sources: Sources, chance: random.Random) -> list[Example]:
    return [
        *(answer_examples.with_rare_letters(example, chance) for example in answer_examples.squad(sources, chance)),
        *answer_examples.search_queries(sources),
        *answer_examples.business_faqs(sources, chance),
        *written_answers.examples(chance, 500),
        *chat_examples.model_written(chance, 2000),
        *chat_examples.chitchat_examples(sources, chance),
        *chat_examples.reactions(sources),
    ]


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    torch.manual_seed(0)
    vocabulary = Vocabulary(model_file(BASE, "spiece.model"))
    network = load_pretrained(BASE)
    lora.attach(network, rank=16, encoder_layers=6)
    seq2seq.prepare(network)
    encoded = seq2seq.encode(examples(sources, chance) + _rehearsal(sources, network, vocabulary, chance), vocabulary)
    chance.shuffle(encoded)
    held_out, train = encoded[:100], encoded[100:]
    before = seq2seq.perplexity(network, held_out)
    seq2seq.fit(network, train, 1, loop.Schedule(8e-4, checkpoint=sources.folder / ".checkpoints" / "adapter.pt"))
    lora.save(network, out, BASE)
    return f"held-out perplexity {before:.2f} before, {seq2seq.perplexity(network, held_out):.2f} after"
