"""The stages, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

from training.induction.categories import Space, categorise, uses
from training.induction.corpora import keyed, unparsed
from training.induction.linking import LinkParser
from training.induction.options import Options
from training.induction.rules import Grammar
from training.induction.senses import split_senses
from training.induction.spanning import SpanningTreeParser, walled
from training.induction.ull import Parse, Words


@dataclass(frozen=True)
class Learned:
    grammar: Grammar
    space: Space
    trees: list[Parse]  # what it learned from, with senses marked
    spanning: SpanningTreeParser

    def parse(self, sentences: Sequence[Words], hybrid: bool) -> list[Parse]:
        parses = LinkParser(self.grammar.dictionary()).parse(sentences)
        return completed(parses, self.spanning) if hybrid else parses


def completed(parses: list[Parse], spanning: SpanningTreeParser) -> list[Parse]:
    """The hybrid parser: the spanning tree links the words that the grammar could not."""
    partial = [at for at, (words, links) in enumerate(parses) if len({0}.union(*links)) <= len(words)]
    whole = dict(zip(partial, spanning.parse([parses[at] for at in partial]), strict=True))
    return [whole.get(at, parse) for at, parse in enumerate(parses)]


def learn(corpus: Sequence[Parse], options: Options, earlier: Grammar | None = None) -> Learned:
    sentences = keyed(corpus, options)
    if not earlier:  # its senses were found in other text, and `saw@a` here need not be its `saw@a`
        sentences = split_senses(sentences, options)
    spanning = SpanningTreeParser(sentences, options)
    trees = [walled(words, given.links) for words, given in zip(sentences, corpus, strict=True)]
    if raw := [at for at, given in enumerate(corpus) if not given.links]:
        partial = unparsed([sentences[at] for at in raw])
        if earlier and options.hybrid:
            partial = LinkParser(earlier.dictionary()).parse([parse.words for parse in partial])
        for at, tree in zip(raw, spanning.parse(partial), strict=True):
            trees[at] = tree
    used = uses(trees)
    space = Space.of(used, options)
    categories = categorise(space, options, earlier.categories if earlier else {})
    return Learned(Grammar.induce(used, categories, options, earlier), space, trees, spanning)
