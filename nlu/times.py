"""The meanings of times of day."""

from typing import NamedTuple

from nlu.amounts import SECONDS
from nlu.dates import shift
from nlu.meanings import Parts, means, require

_DAY = 24 * 60


class Clock(NamedTuple):
    hour: int
    minute: int = 0  # from the hour, so "ten to" is negative
    is_settled: bool = False  # it is on the 24-hour clock


def _in_period(clock: Clock, period: str) -> Clock:
    if clock.hour > 12 or (clock.hour == 0 and period != "pm"):
        return clock._replace(is_settled=True)
    is_late = period == "pm" or (period == "night" and clock.hour % 12 >= 5)
    return Clock(clock.hour % 12 + 12 * is_late, clock.minute, True)


@means("Clock", "BareClock", "Hour")
def _clock(parts: Parts) -> Clock:
    if not parts.numbers:
        return parts.only if isinstance(parts.only, Clock) else Clock(parts.only)
    hour, *rest = (digits for own in parts.numbers for digits in own.digits.replace(",", ".").split("."))
    if not rest and len(hour) in (3, 4):
        hour, rest = hour[:-2], [hour[-2:]]
    if len(parts.tokens) > 1 and set(parts.words) <= {"#", "-"}:  # "five thirty", but not "5-30" or "2 10"
        require(parts.tokens[0].is_spelled == parts.tokens[-1].is_spelled)
        require(parts.tokens[0].is_spelled or int(rest[0]) > 12 or rest[0].startswith("0"))
        require(parts.tokens[0].is_spelled or "-" not in parts.words)
    require(
        hour
        and int(hour) <= 24
        and all(int(own) < 60 and (len(own) == 2 or parts.numbers[-1].is_spelled) for own in rest)
    )
    return Clock(int(hour) % 24, int(rest[0]) if rest else 0, int(hour) > 12 or hour.startswith("0"))


@means("Noon")
def _noon(parts: Parts) -> Clock:
    return Clock(parts.only, 0, True)


@means("Minutes")
def _minutes(parts: Parts) -> tuple[int, bool]:
    """And whether they could not be the start of a range, as the 5 of "5 to 7" could."""
    if not parts.numbers:
        require(parts.only < 1)
        return round(60 * parts.only), True
    minutes = int(parts.numbers[0].digits)
    require(0 < minutes < 60)
    return minutes, len(parts.tokens) > 1 or (minutes % 5 == 0 and (parts.numbers[0].is_spelled or minutes > 15))


@means("OffsetClock")
def _offset_clock(parts: Parts) -> Clock:
    if "Towards" in parts.named:
        return Clock(*parts["Towards"])
    hour: Clock = parts.get("Hour") or parts["Noon"]
    minutes, is_plain = parts.get("Minutes") or (round(60 * parts["Fraction"]), True)
    require(hour.minute == 0 and (is_plain or "Range" not in parts.named))
    return hour._replace(minute=-minutes if parts.named.keys() & {"To", "Range"} else minutes)


@means("Towards")
def _towards(parts: Parts) -> Clock:
    """German "halb acht" is half way to eight."""
    return Clock(parts["Hour"].hour, round(60 * parts["Fraction"]) - 60)


@means("ClockInPeriod")
def _clock_in_period(parts: Parts) -> Clock:
    clock: Clock = parts.get("Clock") or parts.get("BareClock") or parts["Noon"]
    return clock if "Noon" in parts.named else _in_period(clock, parts["Period"])


@means("Time")
def _time(parts: Parts) -> list[int]:
    """Its readings, in minutes from midnight."""
    clock = parts.only
    if isinstance(clock, list):
        return clock
    if not clock.is_settled and parts.setting.period:
        clock = _in_period(clock, parts.setting.period)
    hours = sorted((clock.hour % 12, clock.hour % 12 + 12), reverse=clock.hour < 8 or clock.hour == 12)
    return [(hour * 60 + clock.minute) % _DAY for hour in ([clock.hour] if clock.is_settled else hours)]


@means("ShiftedTime")
def _shifted_time(parts: Parts) -> list[int]:
    (length, sign), now = shift(parts), parts.setting.now
    require(length.seconds < SECONDS["days"])
    return [(own + sign * round(length.seconds / 60)) % _DAY for own in parts.get("Time", [now.hour * 60 + now.minute])]
