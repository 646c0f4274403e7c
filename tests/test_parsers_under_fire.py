"""Damaged input must be read or refused by name, never crash. FUZZ_EXAMPLES=20000 makes it a longer hunt."""

import os
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.content.passages import passages_of
from bot.content.wording import fill
from bot.dialogue.events import Refusal
from bot.rasa import payloads
from models.errors import ChinwagError
from models.word_vectors import WordVectors
from nlu.chart import ChartParser
from nlu.grammar import Grammar
from nlu.values import find_values
from training.induction import pipeline, ull
from training.induction.corpora import read_corpus
from training.induction.dictionary import Dictionary
from training.induction.linking import LinkParser
from training.induction.options import Options
from training.readers import dialogues, documents, faq, translations
from training.transcripts import read_transcripts
from web.protocol import read_frame

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 150))
fuzzed = settings(
    max_examples=EXAMPLES,
    derandomize=EXAMPLES == 150,
    deadline=5000,
    database=None,
    suppress_health_check=list(HealthCheck),
)
SPLINTERS = [
    *"\n\"'{}[]()|;:,#&@-.0 \t\\",
    "->",
    "```",
    "99999999999999999999",
    "1e999",
    "null",
    "²",
    "\u202e",
    "or",
    "%",
]


@st.composite
def damaged(draw, text):
    """The text with a few stretches replaced: by syntax, by another part of itself, or by anything."""
    for _ in range(draw(st.integers(1, 4))):
        start, other = draw(st.integers(0, len(text))), draw(st.integers(0, len(text)))
        patch = draw(st.sampled_from(SPLINTERS) | st.just(text[other : other + 12]) | st.text(max_size=3))
        text = text[:start] + patch * draw(st.sampled_from([1, 1, 1, 2, 300])) + text[start + draw(st.integers(0, 8)) :]
    return text


def parse_with(path):
    forest = ChartParser(Grammar.read(path.read_text("utf-8"))).parse(["a", "b", "a"])
    return forest.count(), forest.best()


def learn_from(path):
    """Whatever is learned must be a dictionary that can be read back."""
    learned = pipeline.learn(read_corpus(path, Options()), Options())
    learned.grammar.dictionary().write(path.parent)
    try:
        Dictionary.read((path.parent / "4.0.dict").read_text("utf-8"), "")
    except ChinwagError as error:
        raise AssertionError from error


def read_page(path):
    return passages_of(documents.read_document(path, ""))


def text_of(read):
    return lambda path: read(path.read_text("utf-8"))


FORMATS = {
    "frame.json": ('{"type": "hello", "protocol": 1, "token": "t", "after": 17}', text_of(read_frame)),
    "grammar.cfg": ("%start S\nS -> S S [0.4] | A 'b' [0.6]\nA -> 'a' [0.5] | [0.5] # c\n", parse_with),
    "parses.ull": ("a b .\n0 ###LEFT-WALL### 1 a\n1 a 2 b 0.5\n\n[c] d e\n2 d 3 e\n", learn_from),
    "corpus.txt": ("<p>The cat sat. It's 3.5!</p>\nthe dog [ran](x) .\n", learn_from),
    "4.0.dict": (
        '<n>: {@A-} & [D-]0.5;\n"a" b.n: <n> or (Ss+ & D+) or (); % c\nLEFT-WALL: S+ or A+;',
        text_of(lambda text: LinkParser(Dictionary.read(text, "")).parse([("a", "b", "a")])),
    ),
    "vectors.txt": ("2 2\na 0.1 0.2\nb -1 3e-2\n", lambda path: WordVectors.load(path).nearest(["a"])),
    "faq.qna": (
        "# ? Hi\n- hello\n**Filters:**\n- a = b\n```markdown\nHello.\n```\n",
        lambda path: faq.read_faq(path, ""),
    ),
    "faq.csv": ('Title\nquestion;answer\n"a;b";"c ""d"""\ne;f\n', lambda path: faq.read_faq(path, "")),
    "fr.csv": ("original,translation\nFor {n}?,Pour {n} ?\n'=a,b\n", translations.read_translations),
    "page.md": ("---\na: b\n---\n# T\n- a\n  1. b\n\n|a|b|\n|-|-|\n|1|2|\n", read_page),
    "page.mdx": (
        '<Tab label="a">\n:::note\n**Q?** {% a "b" %} `c`\n:::\n</Tab>\n??? q "r"\n    s\n```{note}\nt\n```',
        read_page,
    ),
    "page.html": (
        "<h1>T</h1><table><tr><td rowspan=2>a<th colspan=2>b<tr><td>c<br>d</table><dl><dt>e?<dd><ol><li>f</ol></dl>",
        read_page,
    ),
    "page.rst": ("T\n=\n\n.. a:: b\n   :c: d\n\n   :e:`f <g>`\n\n#. h::\n\n     i\n", read_page),
    "page.txt": ("T\n\nQ: a?\nA: b.\n1. c\n- d\n", read_page),
    "chat.txt": ("[03/05/26, 10:01] Customer: a\nb\n03/05/26, 10:02 - Shop: c", dialogues.read_dialogues),
    "talk.txt": ("# One\nUser: hi\nthere\nBot: hello\n---\nUser: a\nBot: b", dialogues.read_dialogues),
    "talk.jsonl": (
        '{"messages": [{"role": "user", "content": [{"text": "a"}]}, {"role": "bot", "content": "b"}]}',
        dialogues.read_dialogues,
    ),
    "talk.yml": ("conversations:\n- - hi\n  - 'yes'\n", dialogues.read_dialogues),
    "test.txt": (
        '# T\nNow: 2027-03-01 14:00\nAction: {"text": "a"}\nUser: hi\nCheck: source=faq a="b c"\n',
        text_of(lambda text: read_transcripts(text, "")),
    ),
    "payload": ('/inform{"a": 1, "b": {"c": true}}', text_of(payloads.parse)),
    "values": (
        "on 3 March 2027 at 7:30pm, in two weeks, £1,200.50 for half an hour, 03/04, +44 1632 960123",
        text_of(lambda text: find_values(text, datetime(2027, 1, 6, tzinfo=UTC))),
    ),
}


@pytest.mark.parametrize("name", FORMATS)
@fuzzed
@given(data=st.data())
def test_damaged_input_is_read_or_refused(tmp_path, name, data):
    sample, read = FORMATS[name]
    (tmp_path / name).write_text(data.draw(damaged(sample)), "utf-8")
    with suppress(ChinwagError, Refusal):
        read(tmp_path / name)


@pytest.mark.parametrize("name", FORMATS)
def test_the_undamaged_samples_are_accepted(tmp_path, name):
    sample, read = FORMATS[name]
    (tmp_path / name).write_text(sample, "utf-8")
    assert read(tmp_path / name) or read is learn_from


@fuzzed
@given(st.text(), st.text())
def test_a_users_text_in_a_template_stays_text(one, other):
    one += "{b}"
    assert fill("{a}, {b} and {c}", {"a": one, "b": other}) == f"{one}, {other} and {{c}}"


@fuzzed
@given(st.lists(st.lists(st.text("ab.'", min_size=1), min_size=1, max_size=6), max_size=4))
def test_parses_survive_their_file(sentences):
    parses = [ull.adjacent(words) for words in sentences]
    assert ull.read_parses(ull.write_parses(parses), "") == parses
