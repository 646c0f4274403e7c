"""The `parse` command."""

import itertools
import sys
from datetime import UTC, datetime
from pathlib import Path

from chinwag.terminal import lines
from models.errors import ChinwagError
from models.text import read_text
from nlu.chart import ChartParser, Forest
from nlu.grammar import Grammar
from nlu.tokens import tokenize
from nlu.trees import Tree


def parse_lines(grammar: Path | None, count: bool, most: int | None, svg: Path | None) -> None:
    if count and not grammar:
        raise ChinwagError("--count needs --grammar FILE: the stock grammar allows every bracketing.")
    parser = ChartParser(Grammar.read(read_text(grammar), str(grammar))) if grammar else None
    sys.set_int_max_str_digits(0)
    for number, line in enumerate(lines("> "), 1):
        try:
            if parser and count:
                print(_forest(parser, line, number).count(), flush=True)
                continue
            trees = _trees(_forest(parser, line, number), most or 10) if parser else _english_trees(line, most or 2)
        except ChinwagError as error:
            raise ChinwagError(f"Line {number}: {error}") from error
        print(
            *(tree.draw() if sys.stdout.isatty() else tree for tree in trees),
            "" if trees else "No parse.\n",
            sep="\n",
            flush=True,
        )
        for index, tree in enumerate(trees if svg else (), 1):
            assert svg
            svg.mkdir(parents=True, exist_ok=True)
            (svg / f"{number}-{index}.svg").write_text(tree.svg(), "utf-8")


def _forest(parser: ChartParser, line: str, number: int) -> Forest:
    known = parser.grammar.words
    words = [
        part
        for word in line.split()
        for part in ([word] if word in known else [token.text for token in tokenize(word)])
    ]
    if unknown := [
        word
        for word in dict.fromkeys(line.split())
        if word not in known and any(t.text not in known for t in tokenize(word))
    ]:
        print(f"Line {number}: the grammar has no word {', '.join(map(repr, unknown))}.", file=sys.stderr)
    return parser.parse(words)


def _trees(forest: Forest, most: int) -> list[Tree]:
    """The best first."""
    best = forest.best()
    return [best, *itertools.islice((tree for tree in forest.trees() if tree != best), most - 1)] if best else []


def _english_trees(line: str, most: int) -> list[Tree]:
    from nlu.analysis import Analysis, english_parser

    analysis = Analysis(line, datetime.now(UTC))
    if most > 1 and 2 < len(analysis.tokens) <= 25:
        return english_parser().readings(analysis.encoded, analysis.tokens, most)
    return [analysis.tree] if analysis.tree else []
