import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import ChinwagError
from nlu.analysis import Analysis, Locale, english_parser, language_identifier, name_tagger
from nlu.tokens import sentences, tokenize
from nlu.values import find_values
from tests.helpers import NOW


def test_tokens_and_sentences():
    text = "Mr. Grey's pearl-grey car came at 5 o'clock 👩‍👩‍👧. See https://a.example/x?y=1. 東京へ。OK"
    expected = "Mr. Grey 's pearl-grey car came at 5 o'clock 👩‍👩‍👧 . See https://a.example/x?y=1 . 東 京 へ 。 OK"
    assert [token.text for token in tokenize(text)] == expected.split(" ")
    assert [sentence.text[:3] for sentence in sentences(text)] == ["Mr.", "See", "東京へ", "OK"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.text(max_size=60)
    | st.lists(st.sampled_from("on at 3 13 /: . may pm - £ half past next friday the 0th two in hours".split())).map(
        " ".join
    )
)
def test_offsets_are_exact_for_any_text(text):
    analysis = Analysis(text, NOW)
    for item in [*analysis.tokens, *sentences(text), *analysis.entities]:
        assert text[item.start : item.end] == item.text
    assert (analysis.tree.leaves() if analysis.tree else []) == [
        t.text for s in sentences(text) for t in tokenize(s.text)
    ]
    assert analysis.to_json()["text"] == text


@pytest.mark.parametrize(
    ("text", "code"),
    [("hi", "en"), ("hola", "es"), ("danke", "de"), ("Hello my friend", "en"), ("ok", "und"), ("12", "und"), ("", "und"),
     ("Où est la gare ?", "fr"), ("Где вокзал?", "ru"), ("駅はどこですか", "ja"), ("ann@example.com", "und")],
)  # fmt: skip
def test_language(text, code):
    assert Analysis(text, NOW).language.code == code


def test_at_least_sixty_languages():
    assert len(set(language_identifier().codes)) >= 60


@pytest.mark.parametrize("case", [str, str.lower])
def test_names(case):
    found = Analysis(case("My name is Oluwaseun Brindlewick and I work at Microsoft in Leeds"), NOW).names
    assert [(e.text, e.label) for e in found] == [
        (case("Oluwaseun Brindlewick"), "person"),
        (case("Microsoft"), "organization"),
        (case("Leeds"), "place"),
    ]


def test_names_beyond_the_encoders_window():
    text = "The weather was fine and nothing much happened. " * 60 + "Then Priya arrived."
    assert [(e.text, e.start) for e in Analysis(text, NOW).names] == [("Priya", text.index("Priya"))]


@pytest.mark.parametrize(
    ("text", "label", "value"),
    [
        ("twenty-five", "number", 25), ("-3", "number", -3), ("1,200.5", "number", 1200.5), ("a dozen", "number", 12),
        ("tomorrow", "date", "2027-01-07"), ("Friday", "date", "2027-01-08"), ("next Friday", "date", "2027-01-15"),
        ("3rd of March", "date", "2027-03-03"), ("January 2", "date", "2028-01-02"), ("in two weeks", "date", "2027-01-20"),
        ("2027-03-04", "date", "2027-03-04"), ("25/12", "date", "2027-12-25"), ("7:30pm", "time", "19:30"),
        ("quarter to nine in the morning", "time", "08:45"), ("noon", "time", "12:00"), ("in 20 minutes", "time", "15:20"),
        ("an hour and a half", "duration", 5400), ("£12.50", "money", 12.5), ("forty dollars", "money", 40),
        ("Ann@Example.com", "email", "ann@example.com"), ("+44 20 7946 0018", "phone", "+442079460018"),
    ],
)  # fmt: skip
def test_values(text, label, value):
    assert [(e.text, e.label, e.value) for e in find_values(f"say {text} please", NOW)] == [(text, label, value)]


def test_the_region_orders_an_ambiguous_date():
    us, britain = (Analysis("03/04/2027", NOW, Locale(region)).values[0] for region in ("US", "GB"))
    assert (us.value, *us.alternatives) == ("2027-03-04", "2027-04-03") == (*britain.alternatives, britain.value)


@pytest.mark.parametrize(
    ("text", "label"),
    [("I love this place", "positive"), ("this is not good", "negative"), ("not bad at all", "positive"), ("😡", "negative"),
     ("it came today 😍", "positive"), ("The shop opens at nine.", "neutral")],
)  # fmt: skip
def test_sentiment(text, label):
    assert Analysis(text, NOW).sentiment.label == label


def keys(text, word):
    return [sense.key for sense in Analysis(text, NOW).senses if text[sense.start : sense.end] == word]


def test_senses():
    assert keys("We sat on the bank of the river.", "bank")[0].startswith("bank%1:17")
    assert keys("I made a deposit at the bank.", "bank")[0][:9] in ("bank%1:14", "bank%1:06")
    assert [key[:5] for key in keys("mom saw dad with a saw", "saw")] == ["see%2", "saw%1"]
    assert keys("She ate some ice cream.", "ice cream") == ["ice_cream%1:13:00::"]


def test_the_stock_grammar_parses_unknown_words_and_shows_both_readings():
    assert str(Analysis("The florb gorped a wug", NOW).tree).startswith(
        "(S (NP (DT The) (NN florb)) (VP (VBD gorped) (NP"
    )
    analysis = Analysis("I saw the man with the telescope", NOW)
    readings = english_parser().readings(analysis.encoded, analysis.tokens, 2)
    assert {any(span[1:] == (2, 7) for span in tree.spans()) for tree in readings} == {True, False}


def test_a_head_refuses_another_encoder():
    with pytest.raises(ChinwagError, match="was trained on"):
        name_tagger()(dataclasses.replace(Analysis("hi", NOW).encoded, encoder="another"))
