"""Teaches the stock tagger customers' moods. It goes on imitating itself on other text, so that it keeps its names."""

import random
from pathlib import Path

import torch
from torch import Tensor

from models import weights
from models.networks.bert import load_branch
from nlu.names import TAGS, NameTagger, units
from nlu.sentiment import LABELS, SentimentClassifier, spell_emoji
from training.recipes import entities, sentiment, unlabelled
from training.recipes.heads import HeadTrainer, Sample
from training.recipes.sources import Sources
from training.recipes.subjects import labelled_lines

EPOCHS = 3


def build(sources: Sources, out: Path) -> str:
    chance, trainer = random.Random(0), HeadTrainer(depth=4, outputs=len(TAGS) + len(LABELS))
    trainer.branch = load_branch(weights.stock("tagger")).requires_grad_(True)
    lines = [(text, LABELS.index(label)) for label, text, language in labelled_lines("moods") if language == "en"]
    lines += sentiment.dynasent(sources, "round02-dynabench")
    moods = [(spell_emoji(text), torch.eye(len(LABELS))[label] * 0.94 + 0.02) for text, label in lines]
    pools = (unlabelled.prose(sources), unlabelled.conversations(sources), unlabelled.reviews(sources, False))
    others = [(text, None) for pool in pools for text in chance.sample(pool, min(len(pool), 1500)) if len(text) < 200]
    # The first span is the whole text, which has the mood. The rest are its words, which have the names.
    samples = [trainer.sample(text, [(0, len(text)), *units(text)], odds) for text, odds in moods + others]
    for sample, outputs in zip(samples, trainer.eval().predict(samples, "Labelling"), strict=True):
        mood = outputs[0, len(TAGS) :].softmax(-1) if sample.target is None else sample.target
        sample.target = (mood, outputs[1:, : len(TAGS)].softmax(-1))

    def loss(batch: list[Sample]) -> Tensor:
        total = torch.zeros(())
        for sample, outputs in zip(batch, trainer(batch).split([len(own.pooling) for own in batch]), strict=True):
            mood, names = sample.target
            total -= (outputs[0, len(TAGS) :].log_softmax(-1) * mood).sum()
            total -= (outputs[1:, : len(TAGS)].log_softmax(-1) * names).sum()
        return total / len(batch)

    rehearsed = samples[len(moods) :]
    trainer.fit([samples[: len(moods)] + rehearsed[at::EPOCHS] for at in range(EPOCHS)], loss, 8e-5, "Moods")
    with torch.no_grad():  # half-way back keeps more of what it knew
        for tuned, earlier in zip(
            trainer.branch.parameters(), load_branch(weights.stock("tagger")).parameters(), strict=True
        ):
            tuned.lerp_(earlier.to(tuned.device), 0.5)
    trainer.save(out)
    return f"{entities.report(sources, NameTagger(out))}; {sentiment.report(sources, SentimentClassifier(out))}"
