"""The sentiment head."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from models.encoder import sentence_encoder
from models.hub import model_file
from models.networks.seq2seq import load_pretrained
from models.vocabulary import END, Vocabulary
from nlu.sentiment import LABELS, SentimentClassifier, spell_emoji
from training import loop, seq2seq
from training.recipes.heads import HeadTrainer, Sample
from training.recipes.sources import Sources

NEGATIVE, NEUTRAL, POSITIVE = range(3)
TEACHER = "google/flan-t5-base"
Labelled = list[tuple[str, int]]
_EMOJI = {NEGATIVE: "😞😢😭😡😠🤬👎💔😤😩🙁☹🤮😒🙄😔", POSITIVE: "😊😀😃😍🥰👍❤🎉😁🙂👏🙏😄💯🤩😂"}


def dynasent(sources: Sources, name: str) -> Labelled:
    rows = sources.json_lines(f"sentiment/dynasent/dynasent-v1.1/dynasent-v1.1-{name}-dev.jsonl")
    return [(row["sentence"], LABELS.index(row["gold_label"])) for row in rows]


def _emotions(sources: Sources) -> Labelled:
    names = sources.lines("sentiment/goemotions/data/original/labels.txt")
    groups = sources.json("sentiment/goemotions/goemotions/data/sentiment_dict.json")
    polarity = dict.fromkeys(groups["negative"], NEGATIVE) | dict.fromkeys(groups["positive"], POSITIVE)
    for unclear in ("desire", "approval", "caring", "remorse"):
        del polarity[unclear]
    found = []
    for line in sources.lines("sentiment/goemotions/data/original/train.tsv"):
        text, ids, _ = line.split("\t")
        labels = {polarity.get(names[int(index)], NEUTRAL) for index in ids.split(",")}
        if len(labels) == 1 and NEUTRAL not in labels:  # Reddit's "no emotion" is often no neutral opinion
            found.append((text.replace("[NAME]", "Sam"), labels.pop()))
    return found


@torch.no_grad()
def _reviews(sources: Sources) -> Labelled:
    """Review sentences, model-labelled by the teacher. Those that it is unsure of are left out."""
    texts = sorted(
        {
            sentence
            for domain in sources.json("qa/dstc11-reviews/data/knowledge.json").values()
            for business in domain.values()
            for review in business.get("reviews", {}).values()
            for sentence in review["sentences"].values()
        }
    )
    teacher = seq2seq.prepare(load_pretrained(TEACHER).requires_grad_(False))
    codec = Vocabulary(model_file(TEACHER, "spiece.model")).codec()
    choices = [codec.encode(label)[0] for label in LABELS]
    found = []
    for batch in tqdm(loop.batched(texts, len, 5000), "Labelling reviews"):
        prompts = loop.padded(
            [[*codec.encode(f"{text} Is this positive, negative or neutral?"), END] for text in batch]
        )
        with loop.mixed_precision():
            odds = teacher(prompts, prompts[:, :1])[:, 0, choices].float().softmax(-1)
        for text, (negative, _, positive) in zip(batch, odds.tolist(), strict=True):
            if max(negative, positive) > 0.75:
                found.append((text, NEGATIVE if negative > positive else POSITIVE))
            elif re.match(r"(I|We|My \w+ and I) (\w+ )?(ordered|stayed|visited|went|booked|came|ate)\b[^,!]*$", text):
                found.append((text, NEUTRAL))
    return found


def _plain_statements(sources: Sources) -> list[list[str]]:
    return [
        [line.split("\t")[1] for line in sources.lines("sentiment/xed/AnnotatedData/neu_en.txt")],
        [text for text, _ in sources.json("intent/clinc150/data/data_full.json")["train"] if "thank" not in text],
        [s for item in sources.json("qa/selqa/ass/selqa-ass-dev.json") for s in item["candidates"] if len(s) < 140],
    ]


def _model_written(sources: Sources, chance: random.Random) -> Iterator[tuple[str, int]]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for label, name in enumerate(LABELS):
        for line in written[name].strip().splitlines() * 22:
            yield re.sub(r"\[(.*?)\]", lambda match: chance.choice(match[1].split("/")), line), label
    rated = (line.split("\t")[:2] for line in sources.lines("sentiment/vader/vaderSentiment/vader_lexicon.txt"))
    adjective = re.compile(r"[a-z]+(ful|ous|ive|ble|ent|ant|less|[^l]y)|good|bad|great|nice|rude|fun|:[()D]")
    strong = [(word, float(value)) for word, value in rated if abs(float(value)) > 1.5 and adjective.fullmatch(word)]
    for word, value in strong + [item for item in strong if len(item[0]) < 6] * 4:
        subject = chance.choice(["It was", "This is", "The service is", "I am", "The food was", ""])
        negation = chance.choice([" not", " not at all", " never", " not very"])
        yield f"{subject} {word}".strip(), POSITIVE if value > 0 else NEGATIVE
        if word.isalpha():
            yield f"{subject}{negation} {word}".strip(), NEGATIVE if value > 0 else POSITIVE
    for label, emoji in _EMOJI.items():
        for face in emoji * 6:
            yield chance.choice(["", "ok ", "It arrived today ", "the food ", "well ", "my order "]) + face, label


def macro_recall(classifier: SentimentClassifier, data: Labelled) -> float:
    encode = sentence_encoder().encode
    hits = [
        [classifier(encode(text)).label == name for text, own in data if own == label]
        for label, name in enumerate(LABELS)
    ]
    return sum(sum(row) / len(row) for row in hits) / len(hits)


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    emotions, reviews, plain = _emotions(sources), _reviews(sources), _plain_statements(sources)
    crowd = dynasent(sources, "round02-dynabench")
    trainer = HeadTrainer(depth=4, outputs=len(LABELS))

    def some(data: Labelled, label: int, count: int) -> Labelled:
        own = [item for item in data if item[1] == label]
        return chance.sample(own, min(count, len(own)))

    def epoch(size: int) -> list[Sample]:
        data = [*crowd, *crowd, *_model_written(sources, chance)]
        for label in range(3):
            data += some(emotions, label, size) + some(reviews, label, 2500)
        data += [(text, NEUTRAL) for texts in plain for text in chance.sample(texts, min(len(texts), size // 3 + 600))]
        spelled = ((spell_emoji(text), label) for text, label in data)
        return [trainer.sample(text, [(0, len(text))], label) for text, label in spelled]

    def loss(batch: list[Sample]) -> Tensor:
        labels = torch.tensor([sample.target for sample in batch], device=loop.DEVICE)
        return F.cross_entropy(trainer(batch), labels, label_smoothing=0.1)

    trainer.fit([epoch(size) for size in (7000, 3500, 1500)], loss, 1.5e-4, "Sentiment")
    trainer.save(out)
    return f"macro recall {macro_recall(SentimentClassifier(out), dynasent(sources, 'round01-yelp')):.3f} on DynaSent round 1"
