"""The stock English grammar, and the head that scores its tags and spans."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.encoder import sentence_encoder
from models.weights import Array
from nlu.syntax import MAX_WORDS, SPAN_WIDTH, EnglishParser
from nlu.tokens import Span
from nlu.trees import Tree, read_trees
from training import loop
from training.recipes.heads import HeadTrainer, Sample, f1, joined
from training.recipes.sources import Sources

_NOT_SYNTAX = {"-NONE-", "CODE", "EDITED", "SU"}
_WORDS = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "-LSB-": "[", "-RSB-": "]"}
_PUNCTUATION = {",", ":", ".", "``", "''"}
_GLUE, _IMPOSSIBLE, _LAST_RESORT = "@GLUE", -1e6, -60.0
_GAIN = 3  # lets the new layer learn faster than the pretrained ones


def _cleaned(tree: Tree) -> list[Tree]:
    """Without traces, function tags, speech mark-up and the root wrapper."""
    label = tree.label if tree.label.startswith("-") else re.split(r"[-=|]", tree.label)[0]
    if label in _NOT_SYNTAX or not tree.children:
        return []
    if isinstance(word := tree.children[0], str):
        return [Tree(label, (_WORDS.get(word, word),))]
    children = [kept for child in tree.children if isinstance(child, Tree) for kept in _cleaned(child)]
    return children if label in ("", "ROOT", "TOP") or not children else [Tree(label, tuple(children))]


def treebank(sources: Sources, name: str, held_out: bool = False) -> list[Tree]:
    """The last tenth of each MASC file is held out."""
    found = []
    for path in sources.paths(f"treebank/{name}/*"):
        trees = [kept for tree in read_trees(path.read_text("utf-8", "replace")) for kept in _cleaned(tree)]
        cut = len(trees) - len(trees) // 10 * (name == "masc")
        found += trees[cut:] if held_out else trees[:cut]
    return [tree for tree in found if len(tree.leaves()) <= MAX_WORDS and not _is_word(tree)]


def _is_word(tree: Tree) -> bool:
    return isinstance(tree.children[0], str)


def _phrases(tree: Tree) -> list[Tree]:
    return [child for child in tree.children if isinstance(child, Tree)]


def _collapsed(tree: Tree) -> Tree:
    if _is_word(tree):
        return tree
    children = [_collapsed(child) for child in _phrases(tree)]
    if len(children) == 1 and not _is_word(children[0]):
        return Tree(f"{tree.label}+{children[0].label}", children[0].children)
    return Tree(tree.label, tuple(children))


def _rules(tree: Tree) -> Iterator[tuple[str, ...]]:
    for node, _, _ in tree.spans():
        parent, rest, below = node.label, "@" + node.label.split("+")[-1], [child.label for child in _phrases(node)]
        while len(below) > 2:
            yield parent, below.pop(0), rest
            parent = rest
        if below:
            yield parent, *below


def _grammar(trees: list[Tree], tags: list[str], labels: list[str]) -> tuple[list[str], dict[str, Array]]:
    counts = Counter(rule for tree in trees for rule in _rules(tree))
    symbols = [*tags, *labels, *sorted({"@" + label.split("+")[-1] for label in labels}), _GLUE]
    index = {symbol: number for number, symbol in enumerate(symbols)}
    totals = Counter(rule[0] for rule in counts.elements())
    scores = {
        tuple(index[s] for s in rule): math.log(count / totals[rule[0]])
        for rule, count in counts.items()
        if count > 1 and all(symbol in index for symbol in rule)
    }
    # Any tags at all can be glued together, so every sentence has a parse.
    for tag in range(len(tags)):
        scores[index[_GLUE], tag, index[_GLUE]] = scores[index[_GLUE], tag] = _LAST_RESORT
    unary = np.full((len(symbols), len(tags)), _IMPOSSIBLE, np.float32)
    np.fill_diagonal(unary, 0)
    for rule in (rule for rule in scores if len(rule) == 2):
        unary[rule] = scores[rule]
    roots = Counter(tree.label for tree in trees)
    root_scores = [math.log(roots[s] / len(trees)) if roots[s] else _LAST_RESORT for s in symbols]
    binary = sorted(rule for rule in scores if len(rule) == 3)
    return symbols, {
        "rules": np.array(binary),
        "rule_scores": np.array([scores[rule] for rule in binary], np.float32),
        "unary_scores": unary,
        "root_scores": np.array(root_scores, np.float32),
    }


def report(sources: Sources, parser: EnglishParser) -> str:
    """Labelled brackets as evalb counts them: without tags and punctuation."""

    def brackets(number: int, tree: Tree, before: list[int]) -> set[tuple[object, ...]]:
        found = Counter((node.label, before[a], before[b]) for node, a, b in tree.spans() if not _is_word(node))
        return {(number, bracket, copy) for bracket, count in found.items() for copy in range(count)}

    found, expected = set(), set()
    seen = {tuple(tree.leaves()) for tree in treebank(sources, "masc")}  # letters repeat their sentences
    held_out = treebank(sources, "masc", held_out=True)
    trees = [tree for tree in held_out if len(tree.leaves()) <= 20 and tuple(tree.leaves()) not in seen]
    for number, tree in enumerate(trees):
        text, spans = joined(tree.leaves())
        before = np.cumsum(
            [0, *(node.label not in _PUNCTUATION for node, _, _ in tree.spans() if _is_word(node))]
        ).tolist()
        tokens = [Span(*span, word) for span, word in zip(spans, tree.leaves(), strict=True)]
        found |= brackets(number, parser(sentence_encoder().encode(text), tokens), before)
        expected |= brackets(number, tree, before)
    return f"labelled F1 {f1(found, expected):.3f} on {len(trees)} held-out MASC sentences of up to 20 words"


def build(sources: Sources, out: Path) -> str:
    masc, gum = ([_collapsed(tree) for tree in treebank(sources, name)] for name in ("masc", "gum"))
    seen = Counter((_is_word(node), node.label) for tree in masc + gum for node, _, _ in tree.spans())
    tags = sorted(label for is_word, label in seen if is_word)
    labels = sorted(
        label for (is_word, label), count in seen.items() if not is_word and count >= 8 and label not in tags
    )
    symbols, tables = _grammar(masc + gum, tags, labels)
    trainer = HeadTrainer(3, 2 * SPAN_WIDTH + len(tags), lambda: nn.Linear(SPAN_WIDTH, len(labels)))
    nn.init.constant_(trainer.extra.get_parameter("bias"), -2)

    def sample(tree: Tree, lower: bool) -> Sample:
        size = len(tree.leaves())
        gold = torch.zeros(size, size, dtype=torch.long)  # [first word, last word]; 0 is no phrase
        for node, start, end in tree.spans():
            if node.label in labels:
                gold[start, end - 1] = labels.index(node.label) + 1
        upper = torch.triu_indices(size, size)
        own_tags = torch.tensor([tags.index(node.label) for node, _, _ in tree.spans() if _is_word(node)])
        words = [word.lower() if lower else word for word in tree.leaves()]
        return trainer.sample(*joined(words), (own_tags, upper, gold[upper[0], upper[1]]))

    def loss(batch: list[Sample]) -> Tensor:
        outputs = trainer(batch)
        own_tags, uppers, gold = zip(*(item.target for item in batch), strict=True)
        offsets = np.cumsum([0, *map(len, own_tags)])
        first, last = torch.cat([upper + offset for upper, offset in zip(uppers, offsets, strict=False)], dim=1).to(
            loop.DEVICE
        )
        hidden = outputs[:, :SPAN_WIDTH].index_select(0, first) + outputs[:, SPAN_WIDTH : 2 * SPAN_WIDTH].index_select(
            0, last
        )
        logits = F.pad(_GAIN * trainer.extra(hidden.relu()).float(), (1, 0))
        on_spans = F.cross_entropy(logits, torch.cat(gold).to(loop.DEVICE), reduction="sum") / len(outputs)
        return on_spans + F.cross_entropy(outputs[:, 2 * SPAN_WIDTH :], torch.cat(own_tags).to(loop.DEVICE))

    epochs = [
        [sample(tree, (i + epoch) % 7 == 0) for i, tree in enumerate(masc + gum * (epoch < 7))] for epoch in range(9)
    ]
    trainer.fit(epochs, loss, 7e-4, "Syntax")
    layer = {name: _GAIN * value.cpu().numpy() for name, value in trainer.extra.state_dict().items()}
    trainer.save(
        out, tables | {"labels": layer["weight"].T, "label_bias": layer["bias"]}, symbols=symbols, tags=len(tags)
    )
    return report(sources, EnglishParser(out))
