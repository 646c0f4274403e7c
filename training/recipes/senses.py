"""The word-sense head, and the copy of WordNet that it chooses from."""

import io
import re
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from models import weights
from models.encoder import sentence_encoder
from models.weights import Array
from nlu.senses import OUTPUTS, WIDTH, SenseTagger, is_skipped, may_lack_sense, priors
from nlu.tokens import Span
from nlu.wordnet import WordNet
from training import loop
from training.recipes.heads import HeadTrainer, Sample, joined
from training.recipes.sources import Sources

_FILES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv"}


class Sentence(NamedTuple):
    words: list[str]
    tagged: dict[tuple[int, int], list[str]]  # word range -> the right keys
    unknown: set[int]  # names, and words whose sense was left open


def semcor(sources: Sources, held_out: bool) -> Iterator[Sentence]:
    """Every tenth document is held out."""
    for index, path in enumerate(sources.paths("wsd/semcor/*")):
        for block in path.read_text("utf-8").split("<s snum=")[1:] * ((index % 10 == 0) == held_out):
            sentence = Sentence([], {}, set())
            for attributes, text in re.findall(r"<(?:wf|punc)([^>]*)>([^<]+)<", block):
                note = dict(re.findall(r"(\w+)=(\S+)", attributes))
                start = len(sentence.words)
                sentence.words.extend(filter(None, text.replace("``", '"').replace("''", '"').split("_")))
                if "lexsn" in note and "pn" not in note and note["wnsn"] != "0":
                    sentence.tagged[start, len(sentence.words)] = [
                        f"{note['lemma']}%{k}" for k in note["lexsn"].split(";")
                    ]
                elif "lexsn" in note or note.get("cmd") == "tag":
                    sentence.unknown.update(range(start, len(sentence.words)))
            yield sentence


def _wordnet_files(sources: Sources) -> dict[str, list[str]]:
    files = {}
    for package in sources.paths("wsd/wordnet/*.deb"):
        content = package.read_bytes()
        with tarfile.open(fileobj=io.BytesIO(content[content.index(b"data.tar.xz") + 60 :])) as archive:
            for member in archive:
                if "share/wordnet/" in member.name and (file := archive.extractfile(member)):
                    files[Path(member.name).name] = file.read().decode().splitlines()
    return files


def _lexicon(sources: Sources, seen: Counter[str]) -> tuple[dict[str, bytes], list[str], list[int]]:
    """WordNet's tables, and each synset's full description and lexicographer file."""
    files = _wordnet_files(sources)
    index: dict[tuple[str, str], int] = {}
    synsets: list[str] = []
    descriptions, groups, parents = [], [], []
    for pos, name in _FILES.items():
        for line in (line for line in files[f"data.{name}"] if line[0] != " "):
            fields, gloss = line.partition(" | ")[0].split(), line.partition(" | ")[2].strip()
            lemmas = [re.sub(r"\(\w+\)", "", word) for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
            index[pos, fields[0]] = len(synsets)
            synsets.append(f"{' '.join(lemmas)}|{gloss.partition(chr(34))[0].strip('; :') or gloss}")
            descriptions.append(f"{', '.join(lemmas[:4]).replace('_', ' ')}: {gloss}"[:170])
            groups.append(int(fields[1]))
            parents.append((pos, fields[fields.index("@") + 1]) if "@" in fields and pos == "1" else None)
    senses = []
    for key, offset, rank, _ in map(str.split, files["index.sense"]):
        senses.append(f"{key} {index[key.partition('%')[2][0].replace('5', '3'), offset]} {rank} {seen[key]}")
    irregular = [
        f"{form} {pos} {lemma}"
        for pos, name in _FILES.items()
        for form, *lemmas in map(str.split, files[f"{name}.exc"])
        for lemma in lemmas
    ]
    broader = [str(index[parent]) if parent else "" for parent in parents]
    tables = {"senses": sorted(senses), "synsets": synsets, "irregular": sorted(irregular), "broader": broader}
    return (
        {name: "".join(line + "\n" for line in lines).encode() for name, lines in tables.items()},
        descriptions,
        groups,
    )


class SynsetVectors(nn.Module):
    """From the gloss's sentence vector and the lexicographer file, so unseen senses get one too."""

    def __init__(self, glosses: Array, groups: list[int]) -> None:
        super().__init__()
        self.glosses, self.groups = torch.from_numpy(glosses).to(loop.DEVICE), torch.tensor(groups, device=loop.DEVICE)
        self.project = nn.Linear(glosses.shape[1], WIDTH, bias=False)
        self.group = nn.Embedding(max(groups) + 1, WIDTH)
        nn.init.normal_(self.group.weight, std=0.02)

    def forward(self, synsets: Tensor) -> Tensor:
        vectors: Tensor = 8 * self.project(self.glosses[synsets]) + 5 * self.group(self.groups[synsets])
        return vectors


def _sample(trainer: HeadTrainer, wordnet: WordNet, sentence: Sentence) -> Sample:
    text, spans = joined(sentence.words)
    words = [word.lower() for word in sentence.words]
    inside = {i for start, end in sentence.tagged if end - start > 1 for i in range(start, end)} | sentence.unknown
    asked, targets = [], []
    for start in range(len(words)):
        for end, candidates in wordnet.entries(words, start):
            keys, optional = sentence.tagged.get((start, end), []), may_lack_sense(words[start:end])
            right = next((i for i, candidate in enumerate(candidates) if candidate.key in keys), None)
            if right is None and (keys or not optional or start in inside):
                continue
            if len(candidates) + optional > 1 and not is_skipped(words[start:end]):
                # An example must not see itself in the counts, or they would look infallible.
                counted = [c._replace(seen=c.seen - (c.key in keys)) for c in candidates]
                asked.append((spans[start][0], spans[end - 1][1]))
                synsets = torch.tensor([c.synset for c in candidates])
                none = (-1 if end - start > 1 else -2) * optional
                targets.append((synsets, torch.from_numpy(priors(counted)), none, 0 if right is None else right + 1))
    return trainer.sample(text, asked, targets)


def report(sources: Sources, tagger: SenseTagger) -> str:
    total = right = frequent = 0
    for sentence in semcor(sources, held_out=True):
        text, spans = joined(sentence.words)
        tokens = [Span(*span, word) for span, word in zip(spans, sentence.words, strict=True)]
        found = {(sense.start, sense.end): sense.key for sense in tagger.tag(sentence_encoder().encode(text), tokens)}
        for (start, end), keys in sentence.tagged.items():
            candidates = tagger.wordnet.candidates(tuple(word.lower() for word in sentence.words[start:end]))
            total += 1
            right += found.get((spans[start][0], spans[end - 1][1])) in keys
            frequent += bool(candidates) and max(candidates, key=lambda c: (c.seen, -c.rank)).key in keys
    return f"{right / total:.1%} right on held-out SemCor documents; most frequent sense {frequent / total:.1%}"


def build(sources: Sources, out: Path) -> str:
    sentences = [sentence for sentence in semcor(sources, held_out=False) if len(sentence.words) < 90]
    seen = Counter(key for sentence in sentences for keys in sentence.tagged.values() for key in keys)
    tables, descriptions, groups = _lexicon(sources, seen)
    entries = [line.split() for line in tables["senses"].decode().splitlines()]
    senses_of = Counter(key.partition("%")[0] for key, *_ in entries)
    contested = sorted({int(synset) for key, synset, *_ in entries if senses_of[key.partition("%")[0]] > 1})
    glosses = np.zeros((len(descriptions), sentence_encoder().width), np.float32)
    glosses[contested] = sentence_encoder().vectors([descriptions[synset] for synset in contested])
    trainer = HeadTrainer(3, OUTPUTS, lambda: SynsetVectors(glosses, groups))
    with torch.no_grad():  # start from the glosses' main directions on both sides, and from the counts
        directions = torch.pca_lowrank(torch.from_numpy(glosses[contested]), WIDTH)[2].T
        trainer.extra.get_parameter("project.weight").copy_(directions * 0.4)
        trainer.branch.output.weight.mul_(0.1)[:WIDTH] = directions * 0.4
        trainer.branch.output.bias[WIDTH : WIDTH + 4] = torch.tensor([0.7, 0.3, 0.5, 0.2])
    wordnet = WordNet(**tables)
    samples = [sample for sentence in sentences if (sample := _sample(trainer, wordnet, sentence)).target]

    def loss(batch: list[Sample]) -> Tensor:
        outputs = trainer(batch)
        synsets, known, none, right = zip(*(target for sample in batch for target in sample.target), strict=True)
        sizes = [len(row) for row in synsets]
        own = outputs.repeat_interleave(torch.tensor(sizes, device=loop.DEVICE), dim=0)
        described = torch.cat(
            [trainer.extra(torch.cat(synsets).to(loop.DEVICE)), torch.cat(known).to(loop.DEVICE)], dim=1
        )
        scores = pad_sequence(list((own[:, :-2] * described).sum(dim=1).split(sizes)), True, -1e4)
        column = torch.tensor(none, device=loop.DEVICE)
        no_sense = torch.where(column < 0, outputs[torch.arange(len(column)), column], -1e4)
        return F.cross_entropy(torch.cat([no_sense[:, None], scores], dim=1), torch.tensor(right, device=loop.DEVICE))

    trainer.fit([samples] * 3, loss, 3e-4, "Senses")
    vectors = trainer.extra(torch.arange(len(groups), device=loop.DEVICE)).detach().cpu().numpy()
    step = float(vectors.std() / 6)  # coarse steps compress well and cost no accuracy
    tables["vectors"] = np.rint(vectors / step).clip(-127, 127).astype(np.int8).tobytes()
    trainer.save(out, {name: weights.pack(table) for name, table in tables.items()}, step=step)
    return report(sources, SenseTagger(out))
