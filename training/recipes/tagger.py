"""The head that gives both names and sentiment, so that a message runs through its layers once."""

from pathlib import Path

import torch
from torch import Tensor

from nlu.names import TAGS, NameTagger, units
from nlu.sentiment import LABELS, SentimentClassifier
from training import loop
from training.recipes import entities, sentiment
from training.recipes.heads import HeadTrainer, Sample, checkpoints
from training.recipes.sources import Sources

EPOCHS = 4


def build(sources: Sources, out: Path) -> str:
    lessons = zip(list(entities.lessons(sources, EPOCHS)), list(sentiment.lessons(sources, EPOCHS)), strict=True)
    trainer = HeadTrainer(depth=4, outputs=len(TAGS) + len(LABELS))
    epochs = [
        [trainer.sample(text, units(text), odds) for text, odds in names]
        + [trainer.sample(text, [(0, len(text))], odds) for text, odds in moods]
        for names, moods in lessons
    ]

    def loss(batch: list[Sample]) -> Tensor:
        total = torch.zeros((), device=loop.DEVICE)
        for sample, outputs in zip(batch, trainer(batch).split([len(s.target) for s in batch]), strict=True):
            is_mood = sample.target.shape[1] == len(LABELS)
            own = outputs[:, len(TAGS) :] if is_mood else outputs[:, : len(TAGS)]
            total -= (own.log_softmax(-1) * sample.target.to(loop.DEVICE)).sum() * (1 if is_mood else 0.5)
        return total / len(batch)

    trainer.fit(epochs, loss, 3e-4, "Tagger", tokens=1300)
    trainer.save(out)
    for stage in ("names", "imagined", "sentiment"):
        (checkpoints() / f"{stage}.pt").unlink(missing_ok=True)
    return f"{entities.report(sources, NameTagger(out))}; {sentiment.report(sources, SentimentClassifier(out))}"
