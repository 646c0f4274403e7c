"""The multilingual encoder's top layers, tuned to give a text the stock encoder's vector for its English.

Both encoders then share one space, and so one set of calibrators and thresholds.
"""

import asyncio
import random
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import Tensor, nn

from bot import builtin
from bot.content.settings import GeneratorSettings
from bot.tools.translation import Translator
from models import weights
from models.encoder import MULTILINGUAL_ENCODER, STOCK_ENCODER, PieceTokenizer, SentenceEncoder, sentence_encoder
from models.networks.bert import Bert
from training import loop
from training.recipes import unlabelled
from training.recipes.heads import checkpoints, remembered
from training.recipes.public_subjects import SQUAD
from training.recipes.sources import Sources

TUNED_LAYERS, EPOCHS = 3, 3
_OTHERS = "es it pt nl pl ru tr ar zh-CN ja sv-SE uk".split()  # languages with no translations to learn from
Pair = tuple[str, str]  # a text, and its English


def _english(sources: Sources) -> list[tuple[list[str], int]]:
    """Kinds of text, each with how many of them to translate. Only training splits are read."""
    articles = sources.json(SQUAD)["data"]
    faq = [
        b["docs"].values() for kind in sources.json("qa/dstc9-faq/data/knowledge.json").values() for b in kind.values()
    ]
    return [
        (unlabelled.requests(sources), 3500),
        ([row["text"].strip() for row in sources.table("intent/banking77/banking_data/train.csv")], 4500),
        (sorted({doc[part] for docs in faq for doc in docs for part in ("title", "body")}), 1500),
        (unlabelled.conversations(sources), 1000),
        ([item["question"] for a in articles for p in a["paragraphs"] for item in p["qas"]], 700),
        (unlabelled.facts(sources), 500),
    ]


def _translated(sources: Sources) -> list[Pair]:
    """Model-translated, half into French and half into German."""
    chance = random.Random(0)
    texts = [
        text for own, count in _english(sources) for text in chance.sample([t for t in own if len(t) < 130], count)
    ]

    async def pairs() -> list[Pair]:
        translator, found = Translator(GeneratorSettings()), []
        for language, own in (("fr", texts[::2]), ("de", texts[1::2])):
            done = await translator.translate(own, language, "en")
            found += [(new.text, text) for text, new in zip(own, done, strict=True) if not new.kept]
        return found

    return asyncio.run(pairs())


def _pooled(network: Bert, rows: list[list[int]]) -> Tensor:
    with torch.no_grad(), loop.mixed_precision():
        vectors = torch.zeros(len(rows), network.width)
        for batch in loop.batched(range(len(rows)), lambda at: len(rows[at]), 2000):
            vectors[batch] = network(loop.padded([rows[at] for at in batch])).float().cpu()
    return vectors


def build(sources: Sources, out: Path) -> str:
    chance, pieces = random.Random(0), PieceTokenizer(MULTILINGUAL_ENCODER, 64)
    translated = remembered("translated", lambda: _translated(sources))
    chance.shuffle(translated)
    held_out, translated = translated[:300], translated[300:]
    english = [text for own, count in _english(sources) for text in chance.sample(own, min(len(own), 2 * count))]
    english += [text for text, _ in builtin.small_talk()]
    pairs = translated + [(text, text) for text in english]
    rows = [pieces(text).ids for text, _ in pairs]
    targets = torch.tensor(sentence_encoder().vectors([text for _, text in pairs]))

    torch.manual_seed(0)
    network = Bert(MULTILINGUAL_ENCODER).requires_grad_(False).to(loop.DEVICE)
    some = chance.sample(range(len(rows)), 8000)
    linear = Ridge(0.3, fit_intercept=False).fit(_pooled(network, [rows[at] for at in some]), targets[some])
    network.projection = nn.Linear(network.width, network.width, bias=False, device=loop.DEVICE)
    network.projection.weight.data[:] = torch.tensor(linear.coef_)
    # Other languages are held to where the linear map alone puts them, so that tuning does not lose them.
    lines = [
        line
        for code in _OTHERS
        for path in sources.paths(f"langid/common-voice/*/{code}/*")
        for line in path.read_text("utf-8").splitlines()[:300]
    ]
    others = [pieces(line).ids for line in lines]
    rows, targets = rows + others, torch.cat([targets, _pooled(network, others)])
    network.layers[-TUNED_LAYERS:].requires_grad_(True)

    def loss(batch: list[int]) -> Tensor:
        vectors: Tensor = network(loop.padded([rows[at] for at in batch])).float()
        return (1 - (vectors * targets[batch].to(loop.DEVICE)).sum(-1)).mean()

    def epoch() -> list[int]:
        return [*range(len(translated)), *chance.sample(range(len(translated), len(rows)), 11_000)]

    batches = [b for seed in range(EPOCHS) for b in loop.batched(epoch(), lambda at: len(rows[at]), 700, seed)]
    loop.fit(network, batches, loss, loop.Schedule(4e-4, checkpoint=checkpoints() / "multilingual.pt"), "Multilingual")
    tuned = {name: p.detach().cpu().numpy() for name, p in network.named_parameters() if p.requires_grad}
    weights.save(out, "encoder top", weights.shrink(tuned), encoder=MULTILINGUAL_ENCODER, space=STOCK_ENCODER)
    (checkpoints() / "translated.pt").unlink()
    foreign, own = zip(*held_out, strict=True)
    cosines = (SentenceEncoder(MULTILINGUAL_ENCODER, [out]).vectors(foreign) * sentence_encoder().vectors(own)).sum(1)
    return f"mean cosine {np.mean(cosines):.3f} between held-out translations and the stock vectors of their English"
