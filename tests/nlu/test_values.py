from datetime import UTC, date, datetime, time

import pytest
from babel import dates, numbers
from hypothesis import given, settings
from hypothesis import strategies as st

from nlu.values import find_values

NOW = datetime(2027, 1, 6, 15, 0, tzinfo=UTC)  # a Wednesday
LOCALES = st.sampled_from(["en_US", "en_GB", "es_ES", "fr_FR", "de_DE"])
QUICK = settings(derandomize=True, max_examples=150, deadline=None)


def read(text, locale="en_GB"):
    language, region = locale.split("_")
    return [entity.value for entity in find_values(text, NOW, region, language) if not entity.is_loose]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a week from tomorrow", "2027-01-14"), ("two days before 20 March", "2027-03-18"), ("the Friday after next", "2027-01-22"),
        ("first Monday in March", "2027-03-01"), ("a week on Friday", "2027-01-15"), ("an hour before 5pm", "16:00"),
        ("ten to eight pm", "19:50"), ("05-aug-2016", "2016-08-05"), ("2019/aug/01", "2019-08-01"), ("4th of july of 1995", "1995-07-04"),
        ("12 pounds 50", 12.5), ("50 cents", 0.5), ("1 250", 1250), ("2 grand", 2000), ("1 hour 30", 5400),
        ("two hundred point seventy-one", 200.71), ("3 hundred and one", 301), ("three and a fifth", 3.2), ("a million and a half", 1_500_000),
        ("four thousand three hundred and twenty-one", 4321), ("£1.5m", 1_500_000), ("good friday", "2027-03-26"), ("5 May two thousand and thirty", "2030-05-05"),
        ("11 20 p.m.", "23:20"), ("120 MEUR", 120_000_000), ("2.5 M", 2_500_000), ("the 21st of the month", "2027-01-21"),
        ("o'brien@example.com", "o'brien@example.com"), ("+44 (0)7700 900123", "+447700900123"),
    ],
)  # fmt: skip
def test_the_whole_expression_is_read(text, value):
    assert read(text) == [value]


@pytest.mark.parametrize(
    ("locale", "text", "value"),
    [("es_ES", "pasado mañana", "2027-01-08"), ("es_ES", "a las dos y media", "14:30"), ("fr_FR", "huit heures moins le quart du soir", "19:45"),
     ("es_ES", "mil quinientos veintitres", 1523), ("es_ES", "tres veinteavos", 0.15), ("es_ES", "tres millones siete", 3_000_007), ("en_US", "thanksgiving", "2027-11-25"),
     ("de_DE", "Totensonntag", "2027-11-21"), ("de_DE", "halb acht abends", "19:30"), ("de_DE", "Freitag in einer Woche", "2027-01-15")],
)  # fmt: skip
def test_other_languages(locale, text, value):
    assert read(text, locale) == [value]


@pytest.mark.parametrize(
    "text",
    [
        "before Friday",
        "Friday week",
        "30 February",
        "Monday 5 March 2027",
        "AB-1234",
        "thanksgiving",
        "a trillionth",
        "Tuesday 1st",
    ],
)
def test_what_is_left_over_or_impossible_gives_no_value(text):
    assert read(text) == []


def test_neighbouring_values_stay_apart():
    assert read("room for 2 on 12 may, 3 nights") == [2, "2027-05-12", 259200]
    assert read("Friday 7 pm, 2 adults, 4 March 12 people") == ["2027-01-08", "19:00", 2, "2027-03-04", 12]


@QUICK
@given(st.dates(date(2000, 1, 1), date(2060, 1, 1)), LOCALES, st.sampled_from(["short", "medium", "long", "full"]))
def test_printed_dates_are_read_back(day, locale, style):
    assert read(dates.format_date(day, style, locale), locale) == [day.isoformat()]


@QUICK
@given(st.builds(time, st.integers(0, 23), st.integers(0, 59)), LOCALES)
def test_printed_times_are_read_back(moment, locale):
    language, region = locale.split("_")
    [found] = find_values(dates.format_time(moment, "short", locale=locale), NOW, region, language)
    assert f"{moment:%H:%M}" in (found.value, *found.alternatives)


@QUICK
@given(st.integers(1, 99_999_999), LOCALES)
def test_printed_amounts_are_read_back(cents, locale):
    assert read(numbers.format_currency(cents / 100, "EUR", locale=locale), locale) == [cents / 100]
