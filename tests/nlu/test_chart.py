import math
from xml.etree import ElementTree

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import ChinwagError
from nlu import chart
from nlu.chart import ChartParser
from nlu.grammar import Grammar
from nlu.trees import Tree

TELESCOPE = """S -> NP VP [1.0]
VP -> 'saw' NP [0.6] | VP PP [0.4]
NP -> 'I' [0.3] | 'the' N [0.5] | NP PP [0.2]
PP -> "with" NP [1.0]  # a comment
N -> 'man' [0.5] | \\
     'telescope' [0.5]"""


def parse(source, sentence):
    return ChartParser(Grammar.read(source)).parse(sentence.split())


def test_both_readings_and_the_best_as_nltk_finds_it():
    sentence = "I saw the man with the telescope"
    forest = parse(TELESCOPE, sentence)
    assert forest.count() == len(set(forest.trees())) == 2
    [theirs] = nltk.ViterbiParser(nltk.PCFG.fromstring(TELESCOPE.replace("  # a comment", ""))).parse(sentence.split())
    assert nltk.Tree.fromstring(str(forest.best())) == nltk.Tree.convert(theirs)


def test_counts_are_exact_without_listing_trees():
    assert parse("S -> S S | 'a'", "a " * 50).count() == math.comb(98, 49) // 50


def test_empty_rules_and_cycles():
    assert parse("S -> A A 'x' A\nA -> 'a' | ", "a x").count() == 2
    assert parse("S -> 'a' S |", "").count() == 1
    cyclic = parse("S -> A\nA -> S | 'a'", "a")
    assert cyclic.count() == math.inf
    assert [str(tree) for tree in cyclic.trees()] == [str(cyclic.best())] == ["(S (A a))"]
    assert parse("S -> 'b' | A 'c'\nA -> A | 'b'", "b").count() == 1


symbols = st.lists(st.sampled_from(["S", "A", "B", "'a'", "'b'"]), max_size=3).map(" ".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.lists(symbols, min_size=1, max_size=4, unique=True), min_size=3, max_size=3),
    st.text("ab", min_size=1, max_size=4),
)
def test_trees_agree_with_nltk_on_random_grammars(rules, letters):
    source = (
        "\n".join(f"{parent} -> {' | '.join(own)}" for parent, own in zip("SAB", rules, strict=True))
        + "\nC -> 'a' | 'b'"
    )
    forest = parse(source, " ".join(letters))
    if forest.count() < 200:
        theirs = list(nltk.EarleyChartParser(nltk.CFG.fromstring(source)).parse(list(letters)))
        assert forest.count() == len(theirs) == len(set(forest.trees()))


@pytest.mark.parametrize(
    ("source", "message"),
    [("S -> 'a'\n\nNP 'b'", "line 3: expected a rule"), ("S -> 'a", "line 1: this quote"), ("S -> 'a' [0.5]", "add up to 0.5"),
     ("# nothing", "no rules"), ("%start X\nS -> 'a'", "start symbol X")],
)  # fmt: skip
def test_a_faulty_grammar_gets_its_line(source, message):
    with pytest.raises(ChinwagError, match=message):
        Grammar.read(source)


def test_the_work_is_bounded(monkeypatch):
    with pytest.raises(ChinwagError, match="the limit is 1000"):
        parse("S -> S 'a' | 'a'", "a " * 1001)
    monkeypatch.setattr(chart, "MAX_STEPS", 5000)
    with pytest.raises(ChinwagError, match="too ambiguous"):
        parse("S -> S S | 'a'", "a " * 60)


def test_drawings_keep_words_as_text():
    tree = Tree("S", (Tree("X", ("<b>",)), Tree("Y", ("&",))))
    assert tree.draw() == "S\n├─ X ─ <b>\n└─ Y ─ &"
    assert set(ElementTree.fromstring(tree.svg()).itertext()) == {"S", "X", "Y", "<b>", "&"}
