"""A spreadsheet's cell as its number format shows it: 15%, £12.50, 02134."""

import datetime
import re
from decimal import ROUND_HALF_UP, Decimal

from babel import dates

_LITERAL = r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
_NUMBER_TOKEN = re.compile(
    rf"{_LITERAL}|(?P<digits>[#0?][#0?,]*(?:\.[#0?]*)?|\.[#0?]+|General)|(?P<other>.)", re.IGNORECASE
)
_DATE_TOKEN = re.compile(rf"{_LITERAL}|(?P<field>AM/PM|y+|m+|d+|h+|s+)|(?P<other>.)", re.IGNORECASE)
_REGIONAL_DATES = ("mm-dd-yy", "m/d/yy", "General")  # each reader's Excel shows these in its own order


def shown(value: object, number_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        return f"{int(value.total_seconds() // 3600)}:{int(value.total_seconds() % 3600 // 60):02}"
    if isinstance(value, datetime.date | datetime.time):
        return _moment(value, number_format)
    return _number(value, number_format) if isinstance(value, int | float) else str(value)


def _literal(token: re.Match[str]) -> str:
    return token[1] or token[2] or token[3] or token["other"] or ""


def _number(value: float, number_format: str) -> str:
    general, sections = f"{value:.15g}", number_format.split(";")
    if len(sections) == 2 and (limit := re.match(r"\[<=(\d+)\]", sections[0])):  # as Excel's phone number has
        sections = [sections[0][limit.end() :] if value <= int(limit[1]) else sections[1]]
    if re.search(r"E[+-]|[?#]/|@|\[[<>=]", re.sub(r'"[^"]*"', "", sections[0])):  # the value is clearer than these
        return general
    index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = list(_NUMBER_TOKEN.finditer(sections[index]))
    amount = abs(Decimal(general)) * (100 if any(token["other"] == "%" for token in tokens) else 1)
    patterns = [token["digits"] for token in tokens if token["digits"]]
    pieces = _spread(amount, patterns) if len(patterns) > 1 else [_digits(amount, own) for own in patterns]
    text = "".join(pieces.pop(0) if token["digits"] else _literal(token) for token in tokens).strip()
    return f"-{text}" if value < 0 and index == 0 else text or general


def _digits(amount: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{amount:f}"
    whole, _, fraction = pattern.partition(".")
    rounded = amount.quantize(Decimal(10) ** -len(fraction), ROUND_HALF_UP) if amount < 10**15 else amount
    before, _, after = f"{rounded:{',' if ',' in whole else ''}f}".partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _spread(amount: Decimal, patterns: list[str]) -> list[str]:
    """Over the groups of a phone number or a postcode, from the right."""
    digits, pieces = str(int(amount)), []
    for pattern in reversed(patterns[1:]):
        pieces.append(digits[-len(pattern) :].zfill(pattern.count("0")))
        digits = digits[: -len(pattern)]
    return [digits.zfill(patterns[0].count("0")), *reversed(pieces)]


def _moment(value: datetime.date | datetime.time, number_format: str) -> str:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value)
    if number_format in _REGIONAL_DATES:
        return str(dates.format_date(value, "d MMMM y", "en"))
    tokens = list(_DATE_TOKEN.finditer(number_format.split(";")[0]))
    fields = [token["field"].lower() for token in tokens if token["field"]]
    codes = []
    for before, field, after in zip(["", *fields], fields, [*fields[1:], ""], strict=False):
        if (field[0] == "m" and not (before.startswith("h") or after.startswith("s"))) or (
            field[0] == "h" and "am/pm" not in fields
        ):
            field = field.upper()
        codes.append({"am/pm": "a", "ddd": "EEE", "dddd": "EEEE"}.get(field, field))
    written = (dates.format_datetime(value, codes.pop(0), locale="en") if t["field"] else _literal(t) for t in tokens)
    return "".join(written).strip()
