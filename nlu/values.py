"""Numbers, dates, times, durations, money, email addresses and phone numbers, normalised."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime

from nlu import when
from nlu.plain import Plain
from nlu.tokens import EMAIL, URL
from nlu.types import Entity

_CURRENCIES = {
    "USD": r"\$|usd|dollars?|bucks?", "GBP": "£|gbp|pounds?|quid", "EUR": "€|eur|euros?", "JPY": "¥|jpy|yen",
    "INR": "₹|inr|rupees?", "CHF": "chf|francs?", "CAD": "cad", "AUD": "aud", "CNY": "cny|yuan",
}  # fmt: skip
_CURRENCY = "|".join(_CURRENCIES.values())
_DIGITS = r"\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,9})?|\d{1,3}(?:\.\d{3})+,\d\d?|\d{1,18}(?:[.,]\d{1,9})?|\.\d{1,9}"
_SCALES = {"k": 1e3, "m": 1e6, "bn": 1e9, "100": 1e2, "1000": 1e3, "1000000": 1e6, "1000000000": 1e9, "dozen": 12}
_AMOUNT = rf"(?P<digits>{_DIGITS})(?: (?=1000|dozen)|(?=k\b))?(?P<scale>(?:(?<= )(?:1000000000|1000000|1000|dozen)|k|(?<=\d)bn)\b)?"
_MINUS = r"(?P<minus>[-−]|minus |negative )?"
_CENTS = r"(?: and (?P<cents>\d\d?) (?:cents?|pence))?"
_EMAIL, _URL = re.compile(EMAIL), re.compile(URL)
_SEVEN_DIGITS = re.compile(r"(?:\d\D{0,2}){7}")
_PHONE_SHAPE = re.compile(r"(?<![\w.,/:-])(?:\+|\(|(?=0)|(?=\d{3}[ .-]))\d(?:[ .()-]{0,2}\d){6,14}(?![\w/:])")
_WORTH_READING = re.compile(r"\d|day|mon|tue|wed|thu|fri|sat|sun|tom|tmr|night|noon|this|min|hour|week|year|dozen")


def _number(match: re.Match[str], now: datetime) -> when.Readings:
    found = match.groupdict()
    digits = found["digits"]
    if re.search(r",\d\d?$", digits):  # a decimal comma
        digits = digits.replace(".", "").replace(",", ".")
    digits = digits.replace(",", "")
    value = (float(digits) if "." in digits else int(digits)) * _SCALES.get(found["scale"], 1)
    value += int(found["cents"]) / 100 if found.get("cents") else 0
    value *= -1 if found["minus"] else 1
    return [int(value) if value == int(value) else round(value, 9)]


def _dozen(match: re.Match[str], now: datetime) -> when.Readings:
    return [6 if "half" in match[0] else 12]


_PATTERNS = [
    (label, re.compile(rf"(?<![\w#])(?<!\d[.,:/])(?:{pattern})(?!\w|[.,:/]\d)"), reader)
    for label, pattern, reader in [
        ("money", rf"{_MINUS}(?P<currency>{_CURRENCY}) ?{_AMOUNT}", _number),
        ("money", rf"{_MINUS}{_AMOUNT} ?(?P<currency>{_CURRENCY}){_CENTS}", _number),
        *when.PATTERNS,
        ("number", rf"(?<![a-z]-){_MINUS}{_AMOUNT}", _number),
        ("number", r"(?:half )?a dozen", _dozen),
    ]
]


def find_values(
    text: str, now: datetime, region: str = "US", language: str = "en", glossary: Mapping[str, str] | None = None
) -> list[Entity]:
    """`now` is in the bot's time zone. `region` says how to read 03/04 and a phone number with no prefix."""
    taken = bytearray(len(text))
    found = []
    for entity in _candidates(text, now, region, (region, language) == ("US", "en"), Plain(text, language, glossary)):
        if not any(taken[entity.start : entity.end]):
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            found.append(entity)
    return sorted((entity for entity in found if entity.label != "url"), key=lambda entity: entity.start)


def _candidates(text: str, now: datetime, region: str, month_first: bool, plain: Plain) -> Iterator[Entity]:
    """Overlapping readings, most trusted first."""
    yield from (Entity(*m.span(), m[0], "url", m[0]) for m in _URL.finditer(text))
    if "@" in text:
        yield from (Entity(*m.span(), m[0], "email", m[0].lower()) for m in _EMAIL.finditer(text))
    if not _WORTH_READING.search(plain.text):
        return
    phones = list(_phones(text, region)) if _SEVEN_DIGITS.search(text) else []
    for label, pattern, read in _PATTERNS:
        if label not in ("money", "date"):
            yield from phones
            phones = []
        for match in pattern.finditer(plain.text):
            try:
                readings = read(match, now)
            except (ValueError, OverflowError):  # 31 February, or a million years from now
                readings = []
            if readings:
                if month_first and re.fullmatch(r"\d\d?[/.-][\d/.-]+", match[0]) and label == "date":
                    month = int(re.split(r"\D", match[0])[0])
                    readings = sorted(readings, key=lambda day: int(str(day)[5:7]) != month)
                start, end = plain.span(*match.span())
                yield Entity(start, end, text[start:end], label, readings[0], _unit(label, match), tuple(readings[1:]))


def _unit(label: str, match: re.Match[str]) -> str | None:
    if label == "money":
        return next(code for code, names in _CURRENCIES.items() if re.fullmatch(names, match["currency"]))
    return "seconds" if label == "duration" else None


def _phones(text: str, region: str) -> Iterator[Entity]:
    import phonenumbers

    for match in phonenumbers.PhoneNumberMatcher(text, region, max_tries=20):
        value = phonenumbers.format_number(match.number, phonenumbers.PhoneNumberFormat.E164)
        yield Entity(match.start, match.end, match.raw_string, "phone", value)
    # Another country's number, written without its prefix, keeps its digits as they are.
    for shape in _PHONE_SHAPE.finditer(text):
        yield Entity(*shape.span(), shape[0], "phone", re.sub(r"[^\d+]", "", shape[0]))
