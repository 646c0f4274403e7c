"""Numbers, dates, times, durations, money, email addresses and phone numbers, normalised."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from nlu import times  # noqa: F401  (it registers its meanings, and those that it builds on)
from nlu.lang import value_grammar
from nlu.meanings import Setting, meaning_of
from nlu.tokens import EMAIL, URL
from nlu.trees import Tree
from nlu.types import Entity, Value
from nlu.value_tokens import Token, value_tokens

LONGEST_VALUE = 14  # tokens
MOST_PARSES = 40  # of one stretch
MOST_OPENINGS = 300  # places in one text at which a parse is tried
_EMAIL, _URL = re.compile(EMAIL), re.compile(URL)
_SEVEN_DIGITS = re.compile(r"(?:\d\D{0,2}){7}")
_PHONE_SHAPE = re.compile(r"(?<![\w.,/:-])(?:\+|\(|(?=0)|(?=\d{3}[ .-]))\d(?:[ .()-]{0,2}\d){6,14}(?![\w/:])")
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"(?:[\w#]|\d[.,:/])$"), re.compile(r"\w|[.,:/]\d")
_NO_DECIMAL_COMMA = {"en", "ja", "zh", "ko", "hi"}


class _Found(NamedTuple):
    first: int  # token
    last: int  # one past it
    tree: Tree  # from the symbol that names its kind
    meaning: Any

    @property
    def label(self) -> str:
        return self.tree.label.lower()

    @property
    def rule(self) -> str:
        child = self.tree.children[0]
        return child.label if isinstance(child, Tree) else ""


def find_values(text: str, now: datetime, region: str = "US", language: str = "en") -> list[Entity]:
    """`now` is in the bot's time zone. `region` says how to read 03/04 and a phone number with no prefix."""
    addresses = [Entity(*m.span(), m[0], "url", m[0]) for m in _URL.finditer(text)]
    addresses += [Entity(*m.span(), m[0], "email", m[0].lower()) for m in _EMAIL.finditer(text)] if "@" in text else []
    phones = list(_phones(text, region)) if _SEVEN_DIGITS.search(text) else []
    parsed = list(_Reader(text, now, region, language).entities())
    is_firm = [entity.label in ("money", "date") for entity in parsed]
    firm, others = ([e for e, own in zip(parsed, is_firm, strict=True) if own == wanted] for wanted in (True, False))
    kept: list[Entity] = []
    taken = bytearray(len(text))
    for entity in (*addresses, *firm, *phones, *others):
        is_twin = entity.label == "duration" and kept and (kept[-1].start, kept[-1].end) == (entity.start, entity.end)
        if is_twin or not any(taken[entity.start : entity.end]):
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            kept.append(entity)
    return sorted((entity for entity in kept if entity.label != "url"), key=lambda entity: entity.start)


def as_number(text: str, now: datetime, region: str, language: str) -> Value:
    """For a whole text that may also be a date or a time, as "3/4" and "cinco y medio" are."""
    return _Reader(text, now, region, language).number()


class _Reader:
    """Parses every stretch of the grammar's words, and keeps the stretches that account for most of them."""

    def __init__(self, text: str, now: datetime, region: str, language: str) -> None:
        self._text, self._grammar = text, value_grammar(language)
        self._tokens = value_tokens(text, language, self._grammar.words)
        self._symbols = [token.symbol for token in self._tokens]
        self._setting = Setting(
            now, (region, language) == ("US", "en"), language not in _NO_DECIMAL_COMMA, self._period()
        )

    def entities(self) -> Iterator[Entity]:
        for found in self._best_cover():
            readings, unit = _readings(found)
            start, end = self._span(found)
            if readings:
                is_loose = self._has_loose_end(found)
                yield Entity(start, end, self._text[start:end], found.label, readings[0], unit, readings[1:], is_loose)

    def number(self) -> Value:
        whole = (own for own in self._parses(0) if (own.label, own.last) == ("number", len(self._tokens)))
        return next((_whole_if_it_is(own.meaning) for own in whole), None)

    def _period(self) -> str:
        for period in ("am", "pm", "night"):
            hints = (at for at in range(len(self._symbols)) if self._opens(f"hint_{period}", at))
            if any(not self._closes("greeting", at) for at in hints):
                return period
        return ""

    def _opens(self, symbol: str, at: int) -> bool:
        return any(tuple(self._symbols[at : at + len(own)]) == own for own in self._grammar.phrases(symbol))

    def _closes(self, symbol: str, at: int) -> bool:
        return any(tuple(self._symbols[max(at - len(own), 0) : at]) == own for own in self._grammar.phrases(symbol))

    def _has_loose_end(self, found: _Found) -> bool:
        if found.label == "number":  # it is part of a larger expression that no rule fits
            before, after = self._tokens[: found.first][::-1], self._tokens[found.last :]
            return self._goes_on(before) or self._goes_on(after)
        if found.label not in ("date", "time"):
            return False
        return self._closes("loose_before", found.first) or self._opens("loose_after", found.last)

    def _goes_on(self, beside: Sequence[Token]) -> bool:
        """Whether the nearest of these tokens, past any sign, decimal point or "and", belongs to a number."""
        between = {("-",), ("+",), *self._grammar.phrases("point"), *self._grammar.phrases("and")}
        token = next((own for own in beside[:3] if (own.symbol,) not in between), None)
        if token is None:
            return False
        endings = tuple(ending for (ending,) in self._grammar.phrases("part_ending"))
        is_number_word = token.is_spelled and token.symbol == "#"
        return is_number_word or token.symbol in ("^", "#ths", *self._grammar.scales) or token.symbol.endswith(endings)

    def _span(self, found: _Found) -> tuple[int, int]:
        """Without the "at" that shows a bare number to be a time."""
        cue = next(
            (len(node.leaves()) for node, start, _ in found.tree.spans() if node.label == "cue" and not start), 0
        )
        return self._tokens[found.first + cue].start, self._tokens[found.last - 1].end

    def _best_cover(self) -> list[_Found]:
        openings = [at for at, symbol in enumerate(self._symbols) if self._grammar.can_open(symbol)][:MOST_OPENINGS]
        options = {at: list(self._parses(at)) for at in openings}
        best: list[tuple[float, list[_Found]]] = [(0.0, [])] * (len(self._tokens) + 1)  # from each token on
        for at in reversed(range(len(self._tokens))):
            best[at] = best[at + 1]
            for last, group in itertools.groupby(options.get(at, ()), lambda own: own.last):
                own = _preferred(list(group))
                # One value beats two that cover the same words, and a bare ordinal is a date only at a pinch.
                covered = sum(symbol != "," for symbol in self._symbols[at:last])
                score = best[last][0] + covered - (0.4 if own[0].rule == "DayOfMonth" else 0.1)
                if score > best[at][0]:
                    best[at] = (score, [*own, *best[last][1]])
        return best[0][1]

    def _parses(self, first: int) -> Iterator[_Found]:
        start = self._tokens[first].start
        is_sign = self._symbols[first] in "-−" and self._text[start + 1 : start + 2].isspace()
        if _JOINED_BEFORE.search(self._text[max(start - 2, 0) : start]) or (is_sign and first):
            return
        if self._tokens[first].digits and re.fullmatch(r"[^\W\d]-", self._text[max(start - 2, 0) : start]):
            return
        words = list(
            itertools.takewhile(self._grammar.words.__contains__, self._symbols[first : first + LONGEST_VALUE])
        )
        for length, forest in self._grammar.parser.parse_openings(words):
            if _JOINED_AFTER.match(self._text, self._tokens[first + length - 1].end):
                continue
            for root in itertools.islice(forest.trees(), MOST_PARSES):
                tree = root.children[0]
                assert isinstance(tree, Tree)
                with suppress(ValueError, OverflowError):  # no such value, or a million years from now
                    found = _Found(
                        first, first + length, tree, meaning_of(tree, iter(self._tokens[first:]), self._setting)
                    )
                    if self._is_plausible(found):
                        yield found

    def _is_plausible(self, found: _Found) -> bool:
        """Some forms are values only where the words around them allow it."""
        following = "".join(self._symbols[found.last : found.last + 1])
        words = self._symbols[found.first : found.last]
        if self._opens("counted", found.last) and found.label in ("date", "time", "money", "duration"):
            return not self._tokens[found.last - 1].digits
        if found.rule == "Shortened":  # "5m" may be metres, and "2B" a flat
            letters = self._text[self._tokens[found.last - 1].start : self._tokens[found.last - 1].end]
            return letters == "M" or (letters in "bB" and words[0] == "#.#")
        if found.label == "number" and words[-1] == "#th":  # "a third person" and "two first class" hold no fraction
            return not following.isalpha() or (following,) in self._grammar.phrases("of")
        if found.rule == "CheckedDate" and len(words) == 2 and words[0] == "#":  # "for 6 Saturday" counts people
            return False
        if found.rule == "DayOfMonth" or (found.rule == "CheckedDate" and words[-1] == "#" and len(words) < 4):
            is_linked = not following.isalpha() or (following,) in self._grammar.phrases("linking")
            is_introduced = len(words) > 1 or not found.first or self._closes("linking", found.first)
            return is_linked and is_introduced and (len(words) > 1 or not self._tokens[found.first].is_spelled)
        if found.rule == "WeekdayDate" and words[0] in self._grammar.short_weekdays and len(words) <= 2:
            has_time = found.last < len(self._tokens) and (
                self._tokens[found.last].digits or self._opens("at", found.last)
            )
            return bool(not found.first or has_time or self._closes("linking", found.first))
        return not (words[-1] == "may" and following in ("be", "have", "come"))


def _preferred(options: Sequence[_Found]) -> list[_Found]:
    """Of the readings of one stretch. French "2 heures" is both a time and a length of time."""
    by_label = {own.label: own for own in reversed(options)}
    if "time" in by_label and "duration" in by_label:
        return [by_label["time"], by_label["duration"]]
    return [next(by_label[label] for label in ("money", "date", "time", "duration", "number") if label in by_label)]


def _whole_if_it_is(amount: float) -> Value:
    amount = float(f"{amount:.15g}")  # 16.4 million is not 16,399,999.999999998
    return int(amount) if amount == int(amount) else round(amount, 9)


def _readings(found: _Found) -> tuple[tuple[Value, ...], str | None]:
    if found.label == "date":
        return tuple(day.isoformat() for day in found.meaning), None
    if found.label == "time":
        return tuple(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in found.meaning), None
    if found.label == "duration":
        return (round(found.meaning.seconds),), "seconds"
    if found.label == "money":
        return (_whole_if_it_is(found.meaning.amount),), found.meaning.currency
    return (_whole_if_it_is(found.meaning),), None


def _phones(text: str, region: str) -> Iterator[Entity]:
    import phonenumbers

    for match in phonenumbers.PhoneNumberMatcher(text, region, max_tries=20):
        value = phonenumbers.format_number(match.number, phonenumbers.PhoneNumberFormat.E164)
        yield Entity(match.start, match.end, match.raw_string, "phone", value)
    # Another country's number, written without its prefix, keeps its digits as they are.
    for shape in _PHONE_SHAPE.finditer(text):
        yield Entity(*shape.span(), shape[0], "phone", re.sub(r"\(0\)|[^\d+]", "", shape[0]))
