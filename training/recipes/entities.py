"""What the tagger learns of names: labelled corpora, and more text labelled by a large model tuned on one."""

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
from training.recipes import unlabelled
from training.recipes.heads import TEACHER, HeadTrainer, Sample, Taught, f1, joined, remembered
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


def _tags(labelled: Labelled) -> list[int]:
    text, entities = labelled
    return [
        next((TAGS.index(f"{'B' if start == a else 'I'}-{label}") for a, b, label in entities if a <= start < b), 0)
        for start, _ in units(text)
    ]


def web_text(sources: Sources, held_out: bool = False) -> list[Labelled]:
    """UNER EWT's training set. Every twelfth run of 100 sentences is held out, for choosing settings."""
    found = read_conll(sources.path("ner/uner-ewt/en_ewt-ud-train.iob2"), 1, 2)
    return [item for index, item in enumerate(found) if (index // 100 % 12 == 5) == held_out]


def _other_corpora(sources: Sources) -> list[Labelled]:
    social = [*sources.paths("ner/btc/*"), sources.path("ner/wnut17/wnut17train.conll")]
    found = [*read_conll(sources.paths("ner/wikigold/*")[0])]
    found += [_without_handles(item) for path in social for item in read_conll(path)]
    return [item for item in found if item[0].strip()]


def _teacher(sources: Sources) -> HeadTrainer:
    chance, teacher, web = random.Random(0), HeadTrainer(10, len(TAGS), encoder=TEACHER), web_text(sources)
    named, unnamed = [item for item in web if item[1]], [item for item in web if not item[1]]

    def epoch() -> list[Sample]:
        return [teacher.sample(item[0], units(item[0]), _tags(item)) for item in named + chance.sample(unnamed, 2500)]

    def loss(batch: list[Sample]) -> Tensor:
        tags = torch.tensor([tag for item in batch for tag in item.target], device=loop.DEVICE)
        return F.cross_entropy(teacher(batch), tags)

    teacher.fit([epoch(), epoch()], loss, 7e-5, "Names teacher")
    return teacher


def _model_labelled(sources: Sources) -> Taught:
    """The other corpora are labelled again too, as each draws the bounds of a name in its own way."""
    chance, teacher = random.Random(0), _teacher(sources)
    texts = [text for text, _ in _other_corpora(sources)]
    for found, count in (
        (unlabelled.prose(sources), 9000),
        (unlabelled.conversations(sources), 7000),
        (unlabelled.facts(sources), 3000),
        (unlabelled.reviews(sources, labelled_too=False), 1500),
        (unlabelled.comments(sources), 3000),
    ):
        capitals = [text for text in found if re.search(r"\w,? [A-Z]\w", text) and "Sam" not in text]
        texts += chance.sample(capitals, min(count, len(capitals)))
    texts = [text for text in texts if len(text) < 300]
    scores = teacher.predict([teacher.sample(text, units(text), None) for text in texts], "Labelling names")
    return [(text, score.softmax(-1)) for text, score in zip(texts, scores, strict=True)]


def lessons(sources: Sources, epochs: int) -> Iterator[Taught]:
    """For each epoch, texts with the odds of each tag for each unit. The last epochs keep closest to web text."""
    chance, taught = random.Random(0), remembered("names", lambda: _model_labelled(sources))
    web, commands = web_text(sources) + web_text(sources, held_out=True), list(_snips(sources))
    lower_wiki = list(read_conll(sources.paths("ner/multiconer1-en/*train*")[0]))
    named, unnamed = [item for item in web if item[1]], [item for item in web if not item[1]]
    everything = web + commands + _other_corpora(sources)
    names = {
        label: sorted({text[a:b] for text, found in everything for a, b, kind in found if kind == label})
        for label in LABELS
    }
    for left in range(epochs, 0, -1):
        known = named + chance.sample(unnamed, 4000) + chance.sample(commands, 500)
        known += [_swapped(item, names, chance) for item in chance.sample(named, 1200)]
        known += [_chat(names, chance) for _ in range(600)] + chance.sample(lower_wiki, 800 * left)
        data = [(item[0], torch.eye(len(TAGS))[_tags(item)]) for item in known if item[0].strip()]
        data += chance.sample(taught, min(len(taught), 7000 * left))
        yield [
            (text.lower() if chance.random() < 0.22 and len(text.lower()) == len(text) else text, odds)
            for text, odds in data
        ]
