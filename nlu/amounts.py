"""The meanings of numbers, money and durations."""

import re
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from nlu.meanings import Parts, means, require

SECONDS = {
    **{"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400},
    **{"weeks": 604_800, "fortnights": 1_209_600, "months": 2_592_000, "years": 31_536_000},
}


class Sum(NamedTuple):
    amount: float
    currency: str | None


class Length(NamedTuple):
    seconds: float
    step: relativedelta  # the same on the calendar, where a month is not 30 days


def _figure(parts: Parts) -> float:
    digits = parts.numbers[0].digits
    groups = "." if parts.setting.has_decimal_comma else ","
    if re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})+", digits) or re.fullmatch(
        rf"[1-9]\d{{0,2}}[{groups}]\d{{3}}", digits
    ):
        return int(re.sub(r"\D", "", digits))
    whole, *fraction = re.split(r"[.,](?=\d+$)", digits)
    whole = re.sub(r"\D", "", whole)
    return float(f"{whole}.{fraction[0]}") if fraction else int(whole)


@means("Amount", "Count", "Whole", "Numerator")
def _amount(parts: Parts) -> float:
    return float(parts.only) if parts.named else _figure(parts)


@means("Negative")
def _negative(parts: Parts) -> float:
    return -float(parts.only)


@means("Grouped")
def _grouped(parts: Parts) -> float:
    written = " ".join(own.digits for own in parts.numbers)
    require(re.fullmatch(r"[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d\d?)?", written))
    require(not any(own.is_spelled for own in parts.numbers))
    return float(written.replace(" ", "").replace(",", "."))


@means("Scaled")
def _scaled(parts: Parts) -> float:
    if "Thousand" in parts.named:
        return float(parts["Thousand"])
    # In "4 thousand 3 hundred" only the 3 counts hundreds.
    require(parts.only < max(parts["Scale"], 1000) and parts.get("Share", 0) < 1)
    return float((parts.only + parts.get("Share", 0)) * parts["Scale"])


@means("Abbreviated", "Shortened")
def _abbreviated(parts: Parts) -> float:
    return float((_figure(parts) if parts.numbers else parts["Amount"]) * parts["ShortScale"])


@means("Round")
def _round(parts: Parts) -> float:
    """A figure is not added to: "200 and 50" is two numbers."""
    require(parts.named or parts.numbers[0].is_spelled)
    return float(_amount(parts))


@means("Compound")
def _compound(parts: Parts) -> float:
    digits = str(int(parts["Round"]))
    place = 10 ** (len(digits) - len(digits.rstrip("0")))
    require(place >= 100 and 1 <= parts["Whole"] < place)
    return float(parts["Round"] + parts["Whole"])


@means("Decimal")
def _decimal(parts: Parts) -> float:
    return float(f"{int(parts.get('Whole', 0))}.{''.join(own.digits for own in parts.numbers)}")


@means("Ratio")
def _ratio(parts: Parts) -> float:
    denominator = int(parts.numbers[0].digits) if parts.numbers else parts.get("Denominator", parts.get("Whole"))
    require(denominator > 1)
    if parts.numbers:  # "one second" and "4 5th" are no fractions
        require(denominator > 2 and parts.numbers[0].is_spelled)
    require("/" not in parts.words or parts.only < denominator)
    require(denominator < 100 or parts.only < 100)  # "two hundred fifty-four hundredths" can be cut in several places
    return float(parts.only / denominator)


@means("Power")
def _power(parts: Parts) -> float:
    *tens, exponent = parts.numbers[1:]
    require(all(own.digits == "10" for own in tens) and int(exponent.digits) < 30)
    power = int(exponent.digits) * (-1 if "-" in parts.words else 1)
    if tens or "e" in parts.words:
        return float(_figure(parts) * 10.0**power)
    require(_figure(parts))
    return float(_figure(parts) ** power)


@means("Mixed")
def _mixed(parts: Parts) -> float:
    if parts.numbers:
        whole, numerator, denominator = (int(own.digits) for own in parts.numbers)
        require(numerator < denominator <= 8)
        return whole + numerator / denominator
    share, whole = parts.get("Share") or parts["Vulgar"], parts.get("Dividend", 0)
    require(share < 1 and whole < 1_000_000)  # "a million and a half" is Scaled
    return float(whole + share)


@means("Sum")
def _sum(parts: Parts) -> Sum:
    return Sum(next(own[0] for symbol, own in parts.named.items() if symbol != "Currency"), parts["Currency"])


@means("InMillions")
def _in_millions(parts: Parts) -> Sum:
    return Sum(parts["Amount"] * 1e6, parts["MillionsOf"])


@means("NegativeSum")
def _negative_sum(parts: Parts) -> Sum:
    return Sum(-parts["Sum"].amount, parts["Sum"].currency)


@means("Cents")
def _cents(parts: Parts) -> Sum:
    return Sum(parts["Amount"] / 100, None if parts["Subunit"] == "any" else parts["Subunit"])


@means("SumAndCents")
def _sum_and_cents(parts: Parts) -> Sum:
    whole = parts["Sum"]
    require(not parts.numbers or len(parts.numbers[0].digits) == 2)
    cents = parts["Cents"].amount if "Cents" in parts.named else int(parts.numbers[0].digits) / 100
    require(cents < 1 and whole.amount == int(whole.amount))
    return Sum(whole.amount + cents, whole.currency)


def length_of(count: float, unit: str) -> Length:
    seconds, months = count * SECONDS[unit], count * {"months": 1, "years": 12}.get(unit, 0)
    is_whole_months = months and months == int(months)
    return Length(
        seconds, relativedelta(months=int(months)) if is_whole_months else relativedelta(seconds=round(seconds))
    )


@means("Length")
def _length(parts: Parts) -> Length:
    return length_of(parts["Count"] + parts.get("Fraction", 0), parts["Unit"])


@means("HoursAndMinutes")
def _hours_and_minutes(parts: Parts) -> Length:
    minutes = parts.numbers[0].digits
    require(parts["Unit"] == "hours" and len(minutes) == 2 and int(minutes) < 60)
    return length_of(parts["Count"] + int(minutes) / 60, "hours")


@means("Duration")
def _duration(parts: Parts) -> Length:
    first: Length = parts.only
    if len(parts.named) == 1:
        return first
    rest = parts["Duration"]
    require(rest.seconds < first.seconds)
    return Length(first.seconds + rest.seconds, first.step + rest.step)
