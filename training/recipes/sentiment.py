"""What the tagger learns of sentiment: a large model is tuned on labelled text, and then labels much more."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from models.encoder import sentence_encoder
from nlu.sentiment import LABELS, SentimentClassifier, spell_emoji
from training import loop
from training.recipes import unlabelled
from training.recipes.heads import TEACHER, HeadTrainer, Sample, Taught, remembered
from training.recipes.sources import Sources

NEGATIVE, NEUTRAL, POSITIVE = range(3)
Labelled = list[tuple[str, int]]
# Model-written. Customers mostly state what happened and leave the feeling unsaid; the corpora seldom do.
OPINIONS = Path(__file__).with_name("opinions")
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


def _opinions() -> Labelled:
    files = enumerate(OPINIONS / f"{name}.txt" for name in LABELS)
    return [(line, label) for label, path in files for line in path.read_text("utf-8").splitlines()]


def _patterns(chance: random.Random, times: int) -> Iterator[tuple[str, int]]:
    written = tomllib.loads((OPINIONS / "patterns.toml").read_text("utf-8"))
    for label, name in enumerate(LABELS):
        for line in written[name].strip().splitlines() * times:
            yield re.sub(r"\[(.*?)\]", lambda match: chance.choice(match[1].split("/")), line), label


def _words_and_emoji(sources: Sources, chance: random.Random) -> Iterator[tuple[str, int]]:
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


def _teacher(sources: Sources) -> HeadTrainer:
    chance, teacher = random.Random(0), HeadTrainer(10, len(LABELS), encoder=TEACHER)
    trusted, emotions = _opinions() + dynasent(sources, "round02-dynabench"), _emotions(sources)
    plain = [(text, NEUTRAL) for text in unlabelled.requests(sources) + unlabelled.facts(sources)]

    def epoch() -> list[Sample]:
        data = [*trusted, *_patterns(chance, 4), *chance.sample(emotions, 700), *chance.sample(plain, 250)]
        return [teacher.sample(text, [(0, len(text))], label) for text, label in data]

    def loss(batch: list[Sample]) -> Tensor:
        labels = torch.tensor([sample.target for sample in batch], device=loop.DEVICE)
        return F.cross_entropy(teacher(batch), labels, label_smoothing=0.05)

    teacher.fit([epoch() for _ in range(5)], loss, 5e-5, "Sentiment teacher", tokens=450)
    return teacher


def _model_labelled(sources: Sources) -> Taught:
    chance, teacher = random.Random(0), _teacher(sources)
    texts = unlabelled.reviews(sources) + remembered("imagined", lambda: unlabelled.imagined_reviews(_opinions()))
    for found, count in (
        (unlabelled.comments(sources), 14_000),
        (unlabelled.conversations(sources), 9000),
        (unlabelled.prose(sources), 4000),
        (unlabelled.requests(sources), 2500),
        (unlabelled.facts(sources), 1000),
    ):
        texts += chance.sample(found, min(count, len(found)))
    texts = [spell_emoji(text) for text in texts if len(text) < 200]
    scores = teacher.predict([teacher.sample(text, [(0, len(text))], None) for text in texts], "Labelling sentiment")
    return [(text, score.softmax(-1)) for text, score in zip(texts, scores, strict=True)]


def lessons(sources: Sources, epochs: int) -> Iterator[Taught]:
    """For each epoch, texts with the odds of each label. The three labels are about equally common."""
    chance, taught = random.Random(0), remembered("sentiment", lambda: _model_labelled(sources))
    by_label = [[item for item in taught if item[1].argmax() == label] for label in range(len(LABELS))]
    trusted = _opinions() + dynasent(sources, "round02-dynabench")
    for _ in range(epochs):
        known = [*trusted, *_patterns(chance, 5), *chance.sample(list(_words_and_emoji(sources, chance)), 900)]
        sure = [(spell_emoji(text), torch.eye(len(LABELS))[[label]] * 0.94 + 0.02) for text, label in known]
        yield sure + [item for own in by_label for item in chance.sample(own, min(len(own), 8000))]


def report(sources: Sources, classifier: SentimentClassifier) -> str:
    encode, data = sentence_encoder().encode, dynasent(sources, "round01-yelp")
    hits = [
        [classifier(encode(text)).label == name for text, own in data if own == label]
        for label, name in enumerate(LABELS)
    ]
    return f"macro recall {sum(sum(row) / len(row) for row in hits) / len(hits):.3f} on DynaSent round 1"
