"""The head that finds people, places and organizations."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from models.encoder import sentence_encoder
from nlu.names import LABELS, TAGS, NameTagger, units
from training import loop
from training.recipes.heads import HeadTrainer, Sample, f1, joined
from training.recipes.sources import Sources

Labelled = tuple[str, list[tuple[int, int, str]]]
_KINDS = {
    **dict.fromkeys(("PER", "person"), "person"),
    **dict.fromkeys(("LOC", "location", "city", "country", "state"), "place"),
    **dict.fromkeys(("ORG", "GRP", "CORP", "group", "corporation", "restaurant_name", "location_name"), "organization"),
}
# Model-written: how names turn up in chat, which the corpora seldom show.
_FRAMES = """my name is {person}|I'm {person}|this is {person}|hi, it's {person}|call me {person}|{person}|under {person} please
put it under the name {person}|book it for {person}|I am {person} from {place}|{person} here|can I speak to {person}?
I live in {place}|from {place} to {place}|I need a train to {place} tomorrow|{place}|we're leaving from {place} on Friday
do you deliver to {place}?|I work at {organization}|send 20 to {person}|pay {person} back|I'm with {organization}
I'm hungry|I'm vegan|this is great|call me later|I am tired|it's Friday|I'm Sorry|Hi, I'm back|I live in a flat|I'm allergic
from Monday to Friday|book it for tomorrow|Yes please|Thanks|Hello|Cancel|No|The terrace|I'm lost|This is urgent"""


def read_conll(path: Path, word_column: int = 0, tag_column: int = -1) -> Iterator[Labelled]:
    for block in re.split(r"\n\s*\n", path.read_text("utf-8")):
        rows = [line.split() for line in block.split("\n") if not line.startswith(("# ", "-DOCSTART"))]
        rows = [row for row in rows if len(row) > max(1, tag_column)]
        text, spans = joined([row[word_column] for row in rows])
        entities: list[tuple[int, int, str]] = []
        before = "O"
        for (start, end), row in zip(spans, rows, strict=True):
            tag = row[tag_column]
            if label := _KINDS.get(tag[2:]):
                if tag[0] == "I" and before[2:] == tag[2:]:
                    start = entities.pop()[0]
                entities.append((start, end, label))
            before = tag
        if rows and len(rows) < 70:
            yield text, entities


def _without_handles(labelled: Labelled) -> Labelled:
    """Tweets tag @handles as names. They are dropped, as chat has none."""
    text, entities = labelled
    for match in reversed(list(re.finditer(r"(?:RT )?@ ?\w+ ?|https?://\S+", text))):
        cut = len(match[0])
        text = text[: match.start()] + text[match.end() :]
        entities = [e for e in entities if e[1] <= match.start()] + [
            (start - cut, end - cut, label) for start, end, label in entities if start >= match.end()
        ]
    return text, entities


def _snips(sources: Sources) -> Iterator[Labelled]:
    for path in sources.paths("intent/snips/*"):
        for item in next(iter(json.loads(path.read_bytes()).values())):
            text, entities = "", []
            for part in item["data"]:
                if (label := _KINDS.get(part.get("entity"))) and part["text"].strip():
                    entities.append((len(text), len(text) + len(part["text"].rstrip()), label))
                text += part["text"]
            if not re.search("party_size_description|_poi|'poi'", str(item)):
                yield text, entities


def _chat(names: dict[str, list[str]], chance: random.Random) -> Labelled:
    text, entities = "", []
    for part in re.split(r"[{}]", chance.choice(re.split(r"[|\n]", _FRAMES))):
        if part in LABELS:
            name = chance.choice(names[part])
            name = name.split()[0] if part == "person" and chance.random() < 0.5 else name
            entities.append((len(text), len(text) + len(name), part))
            part = name
        text += part
    return text, entities


def _swapped(labelled: Labelled, names: dict[str, list[str]], chance: random.Random) -> Labelled:
    """The same sentence about other names, so that context is learned and not only the names."""
    source, text, entities, at = labelled[0], "", [], 0
    for start, end, label in labelled[1]:
        text += source[at:start]
        name = chance.choice(names[label])
        entities.append((len(text), len(text) + len(name), label))
        text, at = text + name, end
    return text + source[at:], entities


def score(tagger: NameTagger, data: list[Labelled]) -> float:
    encode = sentence_encoder().encode
    found = {(i, e.start, e.end, e.label) for i, (text, _) in enumerate(data) for e in tagger(encode(text))}
    return f1(found, {(i, *entity) for i, (_, entities) in enumerate(data) for entity in entities})


def report(sources: Sources, tagger: NameTagger) -> str:
    web = list(read_conll(sources.path("ner/uner-ewt/en_ewt-ud-dev.iob2"), 1, 2))
    lower = [(text.lower(), entities) for text, entities in web]
    social = list(read_conll(sources.path("ner/wnut17/emerging.dev.conll")))
    return (
        f"span F1 {score(tagger, web):.3f} on UNER EWT dev, {score(tagger, lower):.3f} in lower case, "
        f"{score(tagger, social):.3f} on WNUT17 dev"
    )


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    trainer = HeadTrainer(depth=4, outputs=len(TAGS))
    web = list(read_conll(sources.path("ner/uner-ewt/en_ewt-ud-train.iob2"), 1, 2))
    wiki = list(read_conll(sources.paths("ner/wikigold/*")[0]))
    social = [
        _without_handles(item)
        for path in [*sources.paths("ner/btc/*"), sources.path("ner/wnut17/wnut17train.conll")]
        for item in read_conll(path)
    ]
    lower_wiki = list(read_conll(sources.paths("ner/multiconer1-en/*train*")[0]))
    commands = list(_snips(sources))
    names = {
        label: sorted(
            {text[a:b] for text, found in web + wiki + social + commands for a, b, kind in found if kind == label}
        )
        for label in LABELS
    }

    def sample(labelled: Labelled) -> Sample:
        text, entities = labelled
        if chance.random() < 0.25 and len(text.lower()) == len(text):
            text = text.lower()
        spans = units(text)
        tags = [
            next((TAGS.index(f"{'B' if start == a else 'I'}-{label}") for a, b, label in entities if a <= start < b), 0)
            for start, _ in spans
        ]
        return trainer.sample(text, spans, tags)

    def epoch(others: int) -> list[Sample]:
        named = [item for item in web if item[1]]
        unnamed = [item for item in web if not item[1]]
        data = named + chance.sample(unnamed, 4500)
        data += [_swapped(item, names, chance) for item in chance.sample(named, 1200)]
        data += [_chat(names, chance) for _ in range(600)] + chance.sample(commands, 500)
        data += (
            chance.sample(wiki, min(others, len(wiki)))
            + chance.sample(social, min(others, len(social)))
            + chance.sample(lower_wiki, others)
        )
        return [sample(item) for item in data if item[0].strip()]

    def loss(batch: list[Sample]) -> Tensor:
        tags = torch.tensor([tag for item in batch for tag in item.target], device=loop.DEVICE)
        return F.cross_entropy(trainer(batch), tags)

    trainer.fit([epoch(others) for others in (7000, 6000, 3000, 1500, 800)], loss, 2.5e-4, "Entities")
    trainer.save(out)
    return report(sources, NameTagger(out))
