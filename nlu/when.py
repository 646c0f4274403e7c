"""Dates, times and durations. The patterns find them in `Plain` text; dateutil does the calendar."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta, weekday

from nlu.types import Value

Readings = Sequence[Value]  # likeliest first; none if the text turns out to be no value
Reader = Callable[[re.Match[str], datetime], Readings]

_NAMES = parser.parserinfo()
_MONTH = r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu|thurs?|fri|(?:(?<=on )|(?<=this )|(?<=next )|^)(?:sat|sun))\b"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_ON_WEEKDAY = rf"(?:{_WEEKDAY},? )?"
_BEFORE_A_DAY = r"(?:the |(?<![a-z] )|(?<=on |to |or )|(?<=for |day |and )|(?<=from |till |ntil ))"  # not "renew first"
_SECONDS = {
    "sec": 1,
    "min": 60,
    "h": 3600,
    "day": 86400,
    "night": 86400,
    "week": 604800,
    "fortnight": 1209600,
    "month": 2592000,
    "year": 31536000,
}
_AMOUNT = re.compile(
    r"(?P<count>\d+(?:\.\d+)?|half an?|(?:a )?quarter of an|a couple of|an?(?= (?!sec)))(?P<half> and a half)?[ -]?"
    r"(?P<unit>sec(?:ond)?s?|min(?:ute)?s?|h(?:ours?|rs?)?|days?|nights?|weeks?|fortnights?|months?|years?)\b(?P<more> and a half)?"
)
_PERIOD = r"(?: ?(?P<half>[ap])\.?m\b\.?|(?: in the| at| this)? (?P<part>morning|afternoon|evening|night)\b)"
_COUNTED = r"(?! ?(?:%|[.,/]\d|st\b|nd\b|rd\b|th\b|people|persons|guests|adults|kids|children|of\b|\w+ (?:street|road|lane|avenue)))"


def _named_date(match: re.Match[str], now: datetime) -> Readings:
    day, month = int(match["day"].rstrip("stndrh")), _NAMES.month(match["month"][:3]) or 0
    if match["year"]:
        return [date(int(match["year"]), month, day).isoformat()]
    return _next_or_last(now, month, day)


def _next_or_last(now: datetime, month: int, day: int) -> Readings:
    """A day with no year: the coming one, or else the one just gone."""
    days = []
    for year in range(now.year - 4, now.year + 5):
        with suppress(ValueError):
            days.append(date(year, month, day))
    chosen = [d for d in days if d >= now.date()][:1] + [d for d in days if d < now.date()][-1:]
    return [d.isoformat() for d in chosen]


def _numeric_date(match: re.Match[str], now: datetime) -> Readings:
    first, second, *year = map(int, re.split(r"[/.-]", match[0]))
    if first > 31:
        return [date(first, second, day).isoformat() for day in year]
    found: list[Readings] = []
    for day, month in dict.fromkeys([(first, second), (second, first)]):
        with suppress(ValueError):
            found.append(
                [date(_NAMES.convertyear(year[0]), month, day).isoformat()] if year else _next_or_last(now, month, day)
            )
    return [readings[rank] for rank in (0, 1) for readings in found if rank < len(readings)]


def _day_of_month(match: re.Match[str], now: datetime) -> Readings:
    day, which = int(match["day"]), match["which"]
    months = [
        now.date() + relativedelta(months=ahead, day=day) for ahead in {"this": [0], "next": [1]}.get(which, [0, 1, 2])
    ]
    return [d.isoformat() for d in months if d.day == day and (which or d >= now.date())][:1]


def _weekday(match: re.Match[str], now: datetime) -> Readings:
    today, day = now.date(), weekday(_NAMES.weekday(match["name"][:3]) or 0)
    which = match["before"] or match["after"] or match["week"]
    this_week = today + timedelta(day.weekday - today.weekday())
    if match["after"] or match["week"]:
        return [(this_week + timedelta({"this": 0, "next": 7, "last": -7}[which])).isoformat()]
    if which == "last":
        return [(today + relativedelta(days=-1, weekday=day(-1))).isoformat()]
    # "Next Friday" is the Friday of next week; plain "Friday" is the first one from today.
    coming = this_week + timedelta(7) if which == "next" else today + relativedelta(weekday=day)
    return [coming.isoformat()] + [(coming - timedelta(7)).isoformat()] * (not which)


def _near_day(match: re.Match[str], now: datetime) -> Readings:
    word = match[0]
    ahead = (1 if re.search("tomm?or|tmr", word) else -1 if re.search("yesterday|last", word) else 0) * (
        1 + ("day " in word)
    )
    return [(now.date() + timedelta(ahead)).isoformat()]


def _seconds(text: str) -> float:
    total = 0.0
    for part in _AMOUNT.finditer(text):
        words = part["count"]
        count = (
            float(words)
            if words[0].isdigit()
            else 0.5
            if "half" in words
            else 0.25
            if "quarter" in words
            else 1 + ("couple" in words)
        )
        unit = next(size for name, size in _SECONDS.items() if part["unit"].startswith(name))
        total += (count + 0.5 * bool(part["half"] or part["more"])) * unit
    return total


def _duration(match: re.Match[str], now: datetime) -> Readings:
    return [round(_seconds(match[0]))]


def _shifted(match: re.Match[str], now: datetime) -> datetime:
    sign, seconds = -1 if "ago" in match[0] else 1, _seconds(match[0])
    for unit, months in (("year", 12), ("month", 1)):
        if unit in match[0] and seconds % _SECONDS[unit] == 0:
            return now + relativedelta(months=sign * months * int(seconds // _SECONDS[unit]))
    return now + timedelta(seconds=sign * seconds)


def _relative_date(match: re.Match[str], now: datetime) -> Readings:
    return [_shifted(match, now).date().isoformat()] if _seconds(match[0]) >= _SECONDS["day"] else []


def _relative_time(match: re.Match[str], now: datetime) -> Readings:
    return [f"{_shifted(match, now):%H:%M}"]


def _clock(match: re.Match[str], now: datetime) -> Readings:
    found = match.groupdict()
    hour, minute = int(found["hour"]), int(found.get("minute") or 0)
    if offset := found.get("offset"):
        minute = {"half": 30, "quarter": 15}.get(offset) or int(offset)
        minute *= -1 if found["way"] == "to" else 1
    else:
        time(hour, minute)  # raises for 25:70
    part = found.get("part")
    if not (part or found.get("half")) and (
        nearby := re.search(r"(?<!good )(?:morning|afternoon|evening|night\b)", match.string)
    ):
        part = nearby[0]
    if hour > 12 or found["hour"].startswith("0"):
        hours = [hour]
    elif part or found.get("half"):
        late = (
            found.get("half") == "p"
            if found.get("half")
            else part != "morning" and not (part == "night" and hour % 12 < 5)
        )
        hours = [hour % 12 + 12 * late]
    else:
        hours = sorted((hour % 12, hour % 12 + 12), reverse=hour < 8 or hour == 12)
    return [f"{(own * 60 + minute) // 60 % 24:02}:{minute % 60:02}" for own in hours]


def _noon(match: re.Match[str], now: datetime) -> Readings:
    return ["00:00" if "midnight" in match[0] else "12:00"]


_ONE_AMOUNT = re.sub(r"\?P<\w+>", "?:", _AMOUNT.pattern)
_LENGTH = rf"{_ONE_AMOUNT}(?:(?:,? and |,? ){_ONE_AMOUNT}){{0,3}}"
_RELATIVE = rf"in {_LENGTH}(?:'? time)?|{_LENGTH} (?:from (?:now|today)|ago)"
# In order of precedence.
PATTERNS: list[tuple[str, str, Reader]] = [
    ("date", r"\d{4}([/.-])\d\d?\1\d\d?|\d\d?([/.-])\d\d?\2(?:\d{4}|\d\d)|(?!24/7)\d\d?/\d\d?", _numeric_date),
    ("date", rf"{_ON_WEEKDAY}(?P<month>{_MONTH})\.? (?:the )?(?P<day>{_DAY})\b(?!:| ?[ap]m){_YEAR}", _named_date),
    ("date", rf"{_ON_WEEKDAY}(?:the )?(?P<day>{_DAY})\.?(?: of | ?)(?P<month>{_MONTH})(?! (?:be|have|come)\b){_YEAR}", _named_date),
    ("date", rf"{_ON_WEEKDAY}{_BEFORE_A_DAY}(?P<day>\d\d?)(?:st|nd|rd|th)(?: of (?P<which>this|next) month|(?<![^0-9a-z])(?= ?(?:$|[,.!?]|(?:at|for|to|and|please|in|from|until|instead|with|works|is|would)\b)))", _day_of_month),
    ("date", rf"(?:(?P<week>this|next|last) week,? (?:on )?|(?P<before>this|next|last|coming) )?(?P<name>{_WEEKDAY})(?:,? (?:of )?(?P<after>this|next|last) week)?", _weekday),
    ("date", _RELATIVE, _relative_date),
    ("date", r"(?:the )?day (?:after tomorrow|before yesterday)|tomm?orr?ow|tmrw?|yesterday|last night|today|tonight|this (?:morning|afternoon|evening)", _near_day),
    ("time", _RELATIVE, _relative_time),
    ("time", rf"(?:a )?(?P<offset>half|quarter|\d\d?(?= (?:minutes |past))) (?:minutes )?(?:(?P<way>past|to) )?(?P<hour>1[0-2]|[1-9]){_PERIOD}?", _clock),
    ("time", rf"(?P<hour>\d\d?)(?:[:.h ](?P<minute>\d\d))?(?: o['\" ]?clock)?{_PERIOD}(?<!\d night)", _clock),
    ("time", r"(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::\d\d)?| o['\" ]?clock)", _clock),
    ("time", r"(?:12 )?(?:noon|midday|midnight)", _noon),
    ("duration", _LENGTH, _duration),
    ("time", rf"(?:(?<=\bat )|(?<=\baround )|(?<=\buntil )|(?<=\btill )|(?<=morning )|(?<=afternoon )|(?<=evening ))(?P<hour>\d\d?)(?:[. ](?P<minute>\d\d))?(?:ish)?\b{_COUNTED}", _clock),
]  # fmt: skip
