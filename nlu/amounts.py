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


@means("Amount", "Count")
def _amount(parts: Parts) -> float:
    return float(parts.only) if parts.named else _figure(parts)


@means("Negative")
def _negative(parts: Parts) -> float:
    return -float(parts["Amount"])


@means("Grouped")
def _grouped(parts: Parts) -> float:
    written = " ".join(own.digits for own in parts.numbers)
    require(re.fullmatch(r"[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d\d?)?", written))
    require(not any(own.is_spelled for own in parts.numbers))
    return float(written.replace(" ", "").replace(",", "."))


@means("Scaled")
def _scaled(parts: Parts) -> float:
    extra = parts["Fraction"] if len(parts.named) > 2 else 0
    return float((parts.only + extra) * parts["Scale"])


@means("Ratio")
def _ratio(parts: Parts) -> float:
    figures = [int(own.digits) for own in parts.numbers]
    terms = [*parts.named.get("One", []), *figures, *parts.named.get("Denominator", [])]
    numerator, denominator = terms
    # "Two third class" and "a fourth" count and rank things.
    require(denominator > 1 and ("#th" not in parts.words or (figures[:-1] == [1] and parts.numbers[-1].is_spelled)))
    require("/" not in parts.words or numerator < denominator)
    return float(numerator / denominator)


@means("Power")
def _power(parts: Parts) -> float:
    *base, exponent = parts.numbers[1:]
    require(all(own.digits == "10" for own in base) and int(exponent.digits) < 30)
    return float(_figure(parts) * 10.0 ** (int(exponent.digits) * (-1 if "-" in parts.words else 1)))


@means("Compound")
def _compound(parts: Parts) -> float:
    require(1_000_000 <= parts["Scaled"] > parts["Amount"] >= 100)
    return float(parts["Scaled"] + parts["Amount"])


@means("Mixed")
def _mixed(parts: Parts) -> float:
    whole, *fraction = [int(own.digits) for own in parts.numbers] or [parts.get("One", 0)]
    if not fraction:
        return whole + float(parts.get("Fraction") or parts.get("Ratio") or parts["Vulgar"])
    require(fraction[0] < fraction[1] <= 8)
    return whole + fraction[0] / fraction[1]


@means("Sum")
def _sum(parts: Parts) -> Sum:
    return Sum(parts.get("Amount", parts.get("Scaled")), parts["Currency"])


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
