"""A message as the value grammars read it: folded words, marks, and numbers however they were spelled."""

import re
from collections.abc import Container
from dataclasses import dataclass

from text_to_num import find_numbers

from nlu.lang import folded

WHOLE, ORDINAL, PLURAL_ORDINAL, SEPARATED = "#", "#th", "#ths", "#.#"
_PIECE = re.compile(
    r"(?P<ordinal>\d{1,2}(?i:st|nd|rd|th|\.?[ºª°]|er|ère|ere|re|ème|eme|e|ro)(?![^\W\d]))"
    r"|(?P<separated>\d{1,3}(?P<group>[.,])\d{3}(?:(?P=group)\d{3}){0,4}(?:[.,]\d{1,9})?(?!\d)|(?<![\d.])\d{0,18}[.,](?<![^\d\s][.,])(?<!\s,)\d{1,9}(?![.\d]?\d))"
    r"|(?P<whole>\d+)|[^\W\d_]+|\S"
)
_NUMBER_LANGUAGES = {"en", "es", "fr", "de", "it", "nl", "pt"}
# The grammar multiplies by these, or reads them as fractions and units.
_LEFT_TO_THE_GRAMMAR = re.compile(
    r"o|seconds|mill?i[oa]\w+|[bt]r?illions?|[bm]illon(?:es)?|cuartos?|quarts?|viertel|segundos?|secondes?"
)
_THOUSAND = {"thousand", "mil", "mille", "tausend", "second", "cents"}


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


def _with_spelled_numbers(text: str, tokens: list[Token], language: str, grammar_words: Container[str]) -> list[Token]:
    words = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        joins_words = token.symbol == "-" and text[token.start - 1 : token.end + 1].replace("-", "").isalpha()
        multiplies = (
            token.symbol in _THOUSAND and before is not None and (before.digits or before.symbol in ("a", "one"))
        )
        is_month = token.symbol == "sept" and before is not None and before.digits  # or it is French for seven
        is_apart = bool(token.digits or multiplies or is_month or _LEFT_TO_THE_GRAMMAR.fullmatch(token.symbol))
        if not joins_words:
            words.append(_Word(token, "," if is_apart else text[token.start : token.end].lower(), is_apart))
    numbers = {}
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
