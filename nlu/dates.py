"""The meanings of dates. Each is a list of readings, the likeliest first; an impossible date has none."""

import re
from contextlib import suppress
from datetime import date, timedelta

from dateutil import easter, parser
from dateutil.relativedelta import relativedelta, weekday

from nlu.amounts import SECONDS, Length, length_of
from nlu.meanings import Parts, means, require

Days = list[date]
_STEP = {"this": 0, "next": 1, "last": -1}
_SIGN = {"ago": -1, "later": 1, -1: -1, 1: 1}


def _today(parts: Parts) -> date:
    return parts.setting.now.date()


def _on(parts: Parts, year: int | None, month: int, day: int) -> Days:
    """With no year: the coming one, or else the one just gone."""
    today, days = _today(parts), []
    for own in [year] if year else range(today.year - 4, today.year + 5):
        with suppress(ValueError):
            days.append(date(own, month, day))
    return [own for own in days if own >= today][:1] + [own for own in days if own < today][-1:]


def _full_year(digits: str) -> int:
    require(len(digits) == 2 or (len(digits) == 4 and "1800" <= digits < "2200"))
    return parser.parserinfo().convertyear(int(digits))


@means("Day", "Ordinal")
def _day(parts: Parts) -> int:
    digits = parts.numbers[0].digits
    require(len(digits) <= 2 and 1 <= int(digits) <= 31)
    return int(digits)


@means("Year")
def _year(parts: Parts) -> str:
    if parts.named:  # "two thousand and ten"
        return str(int(parts.only))
    require(len(parts.numbers) == 1 or all(own.is_spelled for own in parts.numbers))
    return "".join(own.digits for own in parts.numbers)


@means("YearPhrase")
def _year_phrase(parts: Parts) -> int:
    if "Which" in parts.named:
        require(parts["Unit"] == "years")
        return _today(parts).year + _STEP[parts["Which"]]
    require(len(parts["Year"]) == 4 or parts.words[-1:] in (["-"], ["/"], ["'"]))  # "4 March, 12 people" has no year
    return _full_year(parts["Year"])


@means("NamedDate")
def _named_date(parts: Parts) -> Days:
    require(len(parts.get("Year", "0000")) == 4)
    year = _full_year(parts["Year"]) if "Year" in parts.named else parts.get("YearPhrase")
    return _on(parts, year, parts["Month"], parts["Day"])


@means("NumericDate")
def _numeric_date(parts: Parts) -> Days:
    fields = [digits for own in parts.numbers for digits in own.digits.split(".")]
    require(all(field.isdigit() for field in fields) and fields != ["24", "7"])
    is_spaced = all(own.symbol == "#" for own in parts.tokens)
    require(
        not is_spaced or (min(map(len, fields)) > 1 and (max(map(len, fields)) == 4 or "0" in (f[0] for f in fields)))
    )
    if len(fields[0]) == 4:
        require(len(fields) == 3 and max(map(len, fields[1:])) <= 2)
        return _on(parts, _full_year(fields[0]), int(fields[1]), int(fields[2]))
    first, second = int(fields[0]), int(fields[1])
    require(max(first, second) <= 31 and 1 <= min(first, second) <= 12)
    year = _full_year(fields[2]) if len(fields) > 2 else None
    orders = [(first, second), (second, first)] if parts.setting.is_month_first else [(second, first), (first, second)]
    found = [_on(parts, year, month, day) for month, day in dict.fromkeys(orders)]
    return [days[rank] for rank in (0, 1) for days in found if rank < len(days)]


@means("MonthPhrase", "WeekPhrase")
def _this_next_or_last(parts: Parts) -> tuple[str, int]:
    return parts["Unit"], _STEP[parts["Which"]]


def _steps(parts: Parts, symbol: str, unit: str) -> int:
    require(parts[symbol][0] == unit)
    return int(parts[symbol][1])


def _in_months(parts: Parts, day: int, months: list[int]) -> Days:
    days = (_today(parts) + relativedelta(months=ahead, day=day) for ahead in months)
    return [own for own in days if own.day == day]


@means("DayOfMonth")
def _day_of_month(parts: Parts) -> Days:
    day = parts.get("Day") or parts["Ordinal"]
    if "MonthPhrase" in parts.named:
        return _in_months(parts, day, [_steps(parts, "MonthPhrase", "months")])
    return [own for own in _in_months(parts, day, [0, 1, 2]) if own >= _today(parts)][:1]


def _in_week(parts: Parts, weeks_ahead: int) -> date:
    today = _today(parts)
    return today + timedelta(parts["Weekday"] - today.weekday() + 7 * weeks_ahead)


@means("WeekdayDate")
def _weekday_date(parts: Parts) -> Days:
    """ "Next Friday" is the Friday of next week; plain "Friday" is the first one from today."""
    today, day, which = _today(parts), weekday(parts["Weekday"]), parts.get("Which")
    if "WeekPhrase" in parts.named:
        return [_in_week(parts, _steps(parts, "WeekPhrase", "weeks"))]
    if which == "last":
        latest = today + relativedelta(days=-1, weekday=day(-1))
        return list(dict.fromkeys([latest, _in_week(parts, -1)]))  # on a Thursday, "last Monday" may be either
    coming = _in_week(parts, 1) if which == "next" else today + relativedelta(weekday=day)
    return [coming] if which else [coming, coming - timedelta(7)]


@means("AfterNext")
def _after_next(parts: Parts) -> Days:
    return [_in_week(parts, 2)]


@means("CheckedDate")
def _checked_date(parts: Parts) -> Days:
    """A date with its weekday. If they disagree, one of them is a slip."""
    wanted = parts["WeekdayDate"][0].weekday() if "WeekdayDate" in parts.named else parts["Weekday"]
    day = parts.get("Day") or parts.get("Ordinal")
    if not day:
        days: Days = parts.get("NamedDate", parts.get("NumericDate", parts.get("Shifted")))
        return [own for own in days if own.weekday() == wanted]
    matching = [own for own in _in_months(parts, day, [0, 1, 2]) if own.weekday() == wanted]
    coming = [own for own in matching if own >= _today(parts)][:1] or matching[:1]
    require(coming or parts.tokens or day > 12 or "Ordinal" in parts.named)  # "Friday 2" may go on to count people
    return coming


@means("Nth")
def _nth(parts: Parts) -> int:
    if not parts.numbers:
        require(parts["Which"] == "last")
        return -1
    require(1 <= int(parts.numbers[0].digits) <= 5)
    return int(parts.numbers[0].digits)


@means("NthWeekday")
def _nth_weekday(parts: Parts) -> Days:
    today, nth, year = _today(parts), parts["Nth"], parts.get("YearPhrase")
    if "MonthPhrase" in parts.named:
        months = [today + relativedelta(months=_steps(parts, "MonthPhrase", "months"))]
    else:
        months = [date(own, parts["Month"], 1) for own in ([year] if year else [today.year, today.year + 1])]
    days = [own + relativedelta(day=31 if nth < 0 else 1, weekday=weekday(parts["Weekday"], nth)) for own in months]
    days = [own for own in days if own.month == months[0].month]
    return [own for own in days if own >= today][:1] or days[:1]


def _feast_day(rule: str, year: int) -> date:
    """The rules are spelled in lang/values.cfg."""
    if rule.startswith("e"):
        return easter.easter(year) + timedelta(int(rule[1:].replace("minus", "-")))
    month, day, name = re.findall(r"m(\d+)d(\d+)(\w*)", rule)[0]
    return date(year, int(month), int(day)) + relativedelta(weekday=parser.parserinfo().weekday(name))


@means("UsFeast")
def _us_feast(parts: Parts) -> str:
    """Other countries keep these on other days."""
    require(parts.setting.is_month_first)
    return str(parts.only)


@means("Holiday")
def _holiday(parts: Parts) -> Days:
    today, year = _today(parts), parts.get("YearPhrase")
    years = [year] if year else range(today.year - 1, today.year + 2)
    days = [_feast_day(parts["Feast"], own) for own in years]
    coming, gone = [own for own in days if own >= today][:1], [own for own in days if own < today][-1:]
    return gone if parts.get("Which") == "last" else coming + gone


@means("NearDay")
def _near_day(parts: Parts) -> Days:
    return [_today(parts) + timedelta(parts.only)]


def shift(parts: Parts) -> tuple[Length, int]:
    length = parts.get("Duration") or length_of(1, parts["Unit"])
    return length, _SIGN[parts.get("Way", 1)]


@means("Shifted")
def _shifted(parts: Parts) -> Days:
    length, sign = shift(parts)
    require(length.seconds >= SECONDS["days"])
    days: Days = parts.get("Date", parts.get("WeekdayDate", parts.get("NearDay", [_today(parts)])))
    return [own + sign * length.step for own in days]


@means("WeekOn")
def _week_on(parts: Parts) -> Days:
    """ "A week on Friday". "Three nights tomorrow" is a stay, and no date."""
    require(parts["Duration"].seconds % SECONDS["weeks"] == 0 and parts["Duration"].seconds <= 2 * SECONDS["weeks"])
    return list(_shifted(parts)[:1])
