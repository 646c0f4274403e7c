"""A message as the value grammars read it: folded words, marks, and numbers however they were spelled."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass

from text_to_num import find_numbers, text2num

from nlu.lang import folded

WHOLE, ORDINAL, PLURAL_ORDINAL, SEPARATED = "#", "#th", "#ths", "#.#"
_PIECE = re.compile(
    r"(?P<ordinal>\d{1,2}(?i:st|nd|rd|th|\.?[ºª°]|er|ère|ere|re|ème|eme|e|ro)(?![^\W\d]|(?<=e)[-+]?\d))"
    r"|(?P<separated>\d{1,3}(?P<group>[.,])\d{3}(?:(?P=group)\d{3}){0,4}(?:[.,]\d{1,9})?(?!\d)|(?<![\d.])\d{0,18}[.,](?<![^\d\s][.,])(?<!\s,)\d{1,9}(?![.\d]?\d))"
    r"|(?P<whole>\d+)|[^\W\d_]+|\S"
)
_NUMBER_LANGUAGES = {"en", "es", "fr", "de", "it", "nl", "pt"}
# text2num reads spelled numbers below a thousand. The grammar joins those, and reads these as fractions and units.
_LEFT_TO_THE_GRAMMAR = re.compile(
    r"o|and|con|point|coma|punto|virgule|komma|thousand|mil|mille|tausend|(?:mill?i[oa]n|milliarde?|[bt]r?illion|[bm]illon)(?:s|es|en|n)?"
    r"|seconds|cuartos?|quarts?|viertel|segundos?|secondes?"
)
_AFTER_A_COUNT = {"hundred", "hundreds", "cent", "cents", "second"}  # and these, after a figure or "a"
_SPANISH_PART = re.compile(r"(?!octav|centav)([a-z]{4,})av[oa]s?")
# text2num wants the accents that people leave out.
_ACCENTS = {
    "es": {"veintidos": "veintidós", "veintitres": "veintitrés", "iseis": "iséis", "veintiun$": "veintiuno"},
    "fr": {"ieme": "ième", "zero": "zéro"},
    "de": {"fuenf|funf": "fünf", "zwoelf|zwolf": "zwölf", "dreissig": "dreißig"},
}


@dataclass(slots=True)
class Token:
    start: int
    end: int
    symbol: str  # the word, or the kind of number
    digits: str = ""
    is_spelled: bool = False  # a number in words


@dataclass(slots=True)
class _Word:
    """As text2num wants it."""

    token: Token
    written: str
    is_apart: bool

    def text(self) -> str:
        return self.written

    def not_a_number_part(self) -> bool:
        return self.is_apart

    def nt_separated(self, previous: "_Word") -> bool:
        return False


def value_tokens(text: str, language: str, grammar_words: Container[str] = ()) -> list[Token]:
    tokens = []
    for piece in _PIECE.finditer(text):
        kind = next((name for name in ("ordinal", "separated", "whole") if piece[name]), "")
        symbol = {"ordinal": ORDINAL, "separated": SEPARATED, "whole": WHOLE}.get(kind) or folded(piece[0])
        if (not kind and symbol == WHOLE) or len(piece[0]) > 30:
            symbol = "?"
        tokens.append(Token(*piece.span(), symbol, re.sub(r"[^\d.,]|\.(?!\d)", "", piece[0]) if kind else ""))
    return _with_spelled_numbers(text, tokens, language, grammar_words)


def _accented(word: str, language: str) -> str:
    for bare, accented in _ACCENTS.get(language, {}).items():
        word = re.sub(bare, accented, word)
    return word


def _spanish_denominator(stem: str) -> str:
    """A part of a whole is named by its number and "-avo", which text2num misreads."""
    for cardinal in (stem, f"{stem}a", f"{stem}o", f"{stem}e"):
        with suppress(ValueError):
            return str(text2num(re.sub(r"(?<=ta)i", " y ", _accented(cardinal, "es")), "es"))
    return ""


def _is_apart(before: Token | None, token: Token, after: Token | None) -> bool:
    """Whether it is kept from text2num."""
    if token.digits or _LEFT_TO_THE_GRAMMAR.fullmatch(token.symbol):
        return True
    if token.symbol == "et":  # "vingt et un" is one number, and "vingt et trois quarts" is not
        return after is None or not after.symbol.startswith(("un", "onz"))
    if before is None:
        return False
    if token.symbol == "sept":  # after a figure it is September, and not French for seven
        return bool(before.digits)
    is_counted = bool(before.digits) or before.symbol == "a" or (before.symbol, token.symbol) == ("one", "second")
    return is_counted and token.symbol in _AFTER_A_COUNT


def _with_spelled_numbers(text: str, tokens: list[Token], language: str, grammar_words: Container[str]) -> list[Token]:
    words, denominators = [], {}
    for at, (before, token) in enumerate(zip([None, *tokens], tokens, strict=False)):
        after = next((own for own in tokens[at + 1 : at + 3] if own.symbol != "-"), None)
        if language == "es" and (part := _SPANISH_PART.fullmatch(token.symbol)):
            denominators[token.start] = _spanish_denominator(part[1])
        joins_words = token.symbol == "-" and text[token.start - 1 : token.end + 1].replace("-", "").isalpha()
        is_apart = token.start in denominators or _is_apart(before, token, after)
        if not joins_words:
            written = "," if is_apart else _accented(text[token.start : token.end].lower(), language)
            words.append(_Word(token, written, is_apart))
    numbers = {
        token.start: Token(token.start, token.end, PLURAL_ORDINAL, digits, is_spelled=True)
        for token in tokens
        if (digits := denominators.get(token.start))
    }
    for number in find_numbers(words, language if language in _NUMBER_LANGUAGES else "en", 0):
        first, last = words[number.start].token, words[number.end - 1].token
        digits = re.sub(r"[^\d.,]|\.(?!\d)", "", number.text)
        is_article = first is last and first.symbol in grammar_words and digits == "1"  # as "un" is
        if digits and not is_article:
            symbol = ORDINAL if number.is_ordinal else WHOLE if digits.isdigit() else SEPARATED
            if number.is_ordinal and last.symbol.endswith("s") and language != "de":
                symbol = PLURAL_ORDINAL
            numbers[first.start] = Token(first.start, last.end, symbol, digits, is_spelled=True)
    merged: list[Token] = []
    for token in tokens:
        if not merged or token.start >= merged[-1].end:
            merged.append(numbers.get(token.start, token))
    return merged
