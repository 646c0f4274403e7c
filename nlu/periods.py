"""Whole weeks, months and years, such as "last month" or "March 2026". A date slot refuses these; a search takes them."""

import functools
import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Literal, NamedTuple

from babel import Locale
from dateutil.relativedelta import relativedelta

Grain = Literal["week", "month", "year"]
_GRAINS: tuple[Grain, ...] = ("week", "month", "year")
_OFFSETS = {"last": -1, "previous": -1, "past": -1, "this": 0, "next": 1}


class Period(NamedTuple):
    start: int
    end: int
    first: date
    grain: Grain


@functools.cache
def _months(language: str) -> dict[str, int]:
    return {name.lower(): number for number, name in Locale(language).months["format"]["wide"].items()}


def find_periods(text: str, today: date, language: str) -> Iterator[Period]:
    beginnings = (today - timedelta(today.weekday()), today.replace(day=1), today.replace(month=1, day=1))
    lengths = (relativedelta(weeks=1), relativedelta(months=1), relativedelta(years=1))
    for grain, beginning, length in zip(_GRAINS, beginnings, lengths, strict=True):
        for found in re.finditer(rf"\b({'|'.join(_OFFSETS)}) {grain}\b", text.lower()):
            yield Period(*found.span(), beginning + length * _OFFSETS[found[1]], grain)
    months = _months(language)
    for found in re.finditer(rf"(?:^|\bin )({'|'.join(months)})\b(?! i\b)(?: ([12]\d{{3}}))?", text.lower()):
        year = int(found[2]) if found[2] else today.year + (months[found[1]] < today.month)
        yield Period(*found.span(), date(year, months[found[1]], 1), "month")
