import itertools
import random
import re
import subprocess
import tomllib

import numpy as np
import pytest

from bot.content.skills import Skill
from models.errors import ChinwagError
from models.word_vectors import WordVectors
from tests.helpers import required, run_command
from training.induction import scoring, ull
from training.induction.cleaning import clean
from training.induction.corpora import unparsed
from training.induction.dictionary import Dictionary
from training.induction.linking import LinkParser
from training.induction.options import Options
from training.induction.pipeline import learn
from training.induction.search import fitness, search
from training.induction.senses import score_senses, split_senses
from training.induction.spanning import best_trees
from training.induction.ull import Parse

NOUNS = ["cat", "dog", "ball", "cup", "box", "key"]


def reference_parses(count=90, nouns=NOUNS, seed=0):
    """A small language whose right parses are known: "the cat found my key near bob"."""
    chance, parses = random.Random(seed), []

    def phrase(words, links):
        if chance.random() < 0.3:
            words.append(chance.choice(["ann", "bob", "tom"]))
        else:
            words += [chance.choice(["the", "my"]), chance.choice(nouns)]
            links.append((len(words) - 1, len(words)))
        return len(words)

    for _ in range(count):
        words, links = [], []
        subject = phrase(words, links)
        words.append(chance.choice(["found", "took", "hid", "wants"]))
        links += [(subject, subject + 1), (subject + 1, phrase(words, links))]
        parses.append(Parse((*words, "."), frozenset(links)))
    return parses


REFERENCES = reference_parses()
RAW = unparsed([parse.words for parse in REFERENCES])


def link_parser(folder, sentences):
    """The real parser's links for each sentence that it links whole."""
    command = [required("link-parser"), folder, "-graphics=0", "-postscript=1", "-null=0", "-verbosity=0", "-walls=1"]
    result = subprocess.run(command, input="\n".join(sentences), capture_output=True, text=True, check=True)
    assert "Error" not in result.stderr
    linkages = re.findall(r"\)\]\[(\[\d.*?\])\]\[0\]", result.stdout.replace("\n", ""))
    return [{(int(i), int(j)) for i, j in re.findall(r"\[(\d+) (\d+) ", links)} for links in linkages]


@pytest.mark.parametrize(
    "options",
    [
        Options(),
        Options(space="disjuncts", clustering="identical"),
        Options(space="words", dimensions=0, categories=12),
        Options(dimensions=4, merge_categories=0.8, merge_rules=0.5, recombine=3, rule_count=2),
    ],
)
def test_a_grammar_learned_from_raw_text_beats_adjacent_words(options):
    learned = learn(RAW, options)
    found = scoring.score(learned.parse([tree.words for tree in learned.trees], hybrid=False), REFERENCES)
    baseline = scoring.score([ull.adjacent(parse.words) for parse in RAW], REFERENCES)
    assert found.parse_ability > 0.95 and found.f1 > 0.9 > baseline.f1


def test_the_command_writes_a_dictionary_that_link_parser_parses_with(tmp_path):
    odd = ['Ann took "my_café", e.g. 12.5 cups!', "bob hid www.example.com (50% x;y)", "I hid Tom from NASA."]
    lines = [" ".join(parse.words).replace(" .", ".") for parse in RAW] + odd
    (tmp_path / "corpus.txt").write_text("\n".join(lines), "utf-8")
    for out in ("one", "two"):
        assert "100.0%" in run_command("grammar", "learn", tmp_path / "corpus.txt", "--out", tmp_path / out).stdout
    for name in ("4.0.dict", "vectors.txt", "report.html"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    ours = ull.read_parses((tmp_path / "one/parses.ull").read_text("utf-8"), "parses.ull")
    assert link_parser(tmp_path / "one", [" ".join(p.words) for p in ours]) == [parse.links for parse in ours]
    assert link_parser(tmp_path / "one", [lines[0], "took the found"]) == [ours[0].links]
    (tmp_path / "gold.txt").write_text(ull.write_parses(REFERENCES))
    table = run_command("grammar", "test", tmp_path / "one", tmp_path / "gold.txt").stdout.splitlines()
    assert float(table[1].split()[-1]) > 0.9 > float(table[2].split()[-1])
    slots = Skill(name="x", **tomllib.loads((tmp_path / "one/suggestions.toml").read_text())).slots
    assert any(len(slot.choices) > 4 and set(slot.choices) <= set(NOUNS) for slot in slots.values())
    near = run_command("vectors", "near", tmp_path / "one/vectors.txt", "cat").stdout.split()[1::2]
    assert near == [word for word, _ in WordVectors.load(tmp_path / "one/vectors.txt").nearest(["cat"])]
    assert "no vector for 'zebra'" in run_command("vectors", "near", tmp_path / "one/vectors.txt", "zebra").stderr


def test_given_parses_are_learned_as_they_are():
    chains = [ull.adjacent(parse.words) for parse in RAW]
    learned = learn(chains, Options())
    assert scoring.score(learned.parse([parse.words for parse in RAW], hybrid=False), chains).f1 == 1


def test_extending_keeps_categories_and_classifies_new_words():
    earlier = learn(RAW, Options(categories=4)).grammar
    more = unparsed([parse.words for parse in reference_parses(nouns=["cat", "dog", "yak"], seed=1)])
    later = learn(more + unparsed([("oh", "dear")] * 3), Options(), earlier)
    categories = later.grammar.categories
    assert earlier.categories.items() <= categories.items()
    assert categories["yak"] == categories["cat"] and categories["dear"] not in earlier.categories.values()
    assert scoring.parse_ability(later.parse([("my", "key", "hid", "the", "yak", ".")], hybrid=False)) == 1


def test_the_hybrid_parser_links_unknown_words_and_keeps_the_grammars_links():
    learned, sentence = learn(RAW, Options()), [("the", "cat", "quickly", "took", "my", "cup", ".")]
    (strict,), (hybrid,) = learned.parse(sentence, hybrid=False), learned.parse(sentence, hybrid=True)
    assert strict.body_links() == {(1, 2), (2, 4), (4, 6), (5, 6)}
    assert strict.links < hybrid.links and scoring.parse_ability([hybrid]) == 1


def test_a_grammar_that_accepts_everything_is_unfit():
    everything = Options(categories=1, recombine=50)
    assert fitness(RAW, everything) < 0.1
    best, score = search(RAW, everything, generations=2)
    assert score > 0.3 and best.categories != 1


def test_senses_are_split_and_other_words_are_not():
    people, gold = ["ann", "bob", "tom", "sue"], []
    for one, other in itertools.permutations(people, 2):
        gold += [f"{one} {verb} {other}" for verb in ("train@a", "teach")]
        gold += [f"{one} and {other} took the {noun}" for noun in ("train@b", "bus")]
    gold = [tuple(line.split()) for line in gold]
    found = split_senses([tuple(word.partition("@")[0] for word in words) for words in gold], Options())
    assert score_senses(found, gold) == (1, 0)


def test_the_spanning_tree_is_the_best_without_crossings():
    scores = np.random.default_rng(0).normal(size=(20, 5, 5))
    pairs = list(itertools.combinations(range(5), 2))

    def is_tree(links):
        reached = {0}
        for _ in links:
            reached |= {end for link in links if reached & set(link) for end in link}
        return len(reached) == 5 and not any(a < c < b < d for a, b in links for c, d in links)

    trees, found = list(filter(is_tree, itertools.combinations(pairs, 4))), list(best_trees(scores))
    for row, own in enumerate(scores):
        best = max(trees, key=lambda links: sum(own[link] for link in links))
        assert {(i, j) for sentence, i, j in found if sentence == row} == set(best)


def test_a_dictionary_with_options_macros_subscripts_and_cycles():
    text = """% comment
    <noun>: {@A-} & {D-} & (({W-} & Ss+) or O-);
    cat.n "dog": <noun>; big old: A+; the: D+; saw.v: S- & {V-} & [O+]0.5; LEFT-WALL: W+ & V+;"""
    (parse,) = LinkParser(Dictionary.read(text, "d")).parse([("the", "big", "old", "cat", "saw", "um", "dog")])
    assert parse.links == {(0, 4), (0, 5), (1, 4), (2, 4), (3, 4), (4, 5), (5, 7)}
    with pytest.raises(ChinwagError, match="d, line 2: expected a connector"):
        Dictionary.read("a: B+;\nb: B & C+;", "d")


def test_scores_leave_out_the_wall_and_the_full_stop():
    words = ("a", "b", "c", "d", ".")
    found, right = Parse(words, frozenset({(0, 1), (1, 2), (4, 5)})), Parse(words, frozenset({(1, 2), (2, 4), (3, 4)}))
    assert scoring.score([found], [right]) == pytest.approx((0.5, 1 / 3, 1, 0.5))


def test_cleaning():
    text = "<p>Don’t go 🙂&amp; see **Mr. Lee**.  It's [here](http://x.y)!</p>what 's this ? a toy ."
    assert [" ".join(words) for words in clean(text, Options())] == [
        "Don't go & see Mr. Lee .",
        "It's here !",
        "what 's this ? a toy .",
    ]
    assert clean("<b>Hi, 🙂</b>", Options(symbols="keep", punctuation="keep", strip_markup=False)) == [
        ("<b>Hi,", "🙂</b>")
    ]
    assert clean("Hi, you!", Options(punctuation="drop")) == [("Hi", "you")]


def test_word_vectors_solve_an_analogy_and_survive_their_file(tmp_path):
    chance, sentences = random.Random(0), []
    for _ in range(6000):
        rank, gender = chance.randrange(4), chance.randrange(2)
        sentences.append([f"r{rank}{chance.choice('abc')}", f"w{rank}{gender}", f"g{gender}{chance.choice('abc')}"])
    WordVectors.fit(sentences, dimensions=20, window=1, epochs=20).save(tmp_path / "v.txt")
    vectors = WordVectors.load(tmp_path / "v.txt")
    assert (tmp_path / "v.txt").read_text().startswith("26 20\n")
    assert vectors.nearest(["w01", "w20"], ["w00"])[0][0] == "w21"
