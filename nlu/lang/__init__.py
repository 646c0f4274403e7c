"""Each language's grammar of values."""

import functools
import unicodedata
from pathlib import Path

from babel import Locale

from nlu.chart import ChartParser
from nlu.grammar import Grammar

FOLDER = Path(__file__).parent
Phrase = tuple[str, ...]


def folded(word: str) -> str:
    """In lower case and without accents, as the grammars spell it."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFD", word.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class ValueGrammar:
    """A language with no grammar of its own gets the English one, with its own months and weekdays."""

    def __init__(self, language: str) -> None:
        own = FOLDER / language / "values.cfg"
        sources = (FOLDER / "values.cfg", own if own.exists() else FOLDER / "en/values.cfg")
        calendar, self.short_weekdays = _calendar(language)
        text = "\n".join([*(path.read_text("utf-8") for path in sources), *calendar])
        self.parser = ChartParser(Grammar.read(text, fold_case=True))
        self.words = self.parser.grammar.words
        self.phrases = functools.cache(self._phrases)
        months = (rule for rule in self.parser.grammar.rules if rule.parent.startswith("Month_"))
        self.months = {rule.children[0][1:] for rule in months}
        scales = (rule for rule in self.parser.grammar.rules if rule.parent.startswith("Scale_"))
        self.scales = {rule.children[0][1:] for rule in scales}  # "dozen", "million"

    def _phrases(self, symbol: str) -> set[Phrase]:
        """Of a symbol whose rules hold only words."""
        rules = self.parser.grammar.rules
        return {tuple(word[1:] for word in rule.children) for rule in rules if rule.parent == symbol}

    def can_open(self, word: str) -> bool:
        return word in self.words and self.parser.grammar.start in self.parser.grammar.starting_with(word)


def _calendar(language: str) -> tuple[list[str], set[str]]:
    """Rules for the names of months and weekdays, and the short names of weekdays."""
    locale, rules, short = Locale.parse(language), [], set()
    for symbol, tables in (("Month", locale.months), ("Weekday", locale.days)):
        for width in ("wide", "abbreviated"):
            for number, name in tables["format"][width].items():
                word = folded(name).rstrip(".").replace("-", " - ")
                stop = f' | "{word} ."' if width == "abbreviated" else ""
                rules += [f"{symbol} -> {symbol}_{number}", f'{symbol}_{number} -> "{word}"{stop}']
                if (symbol, width) == ("Weekday", "abbreviated"):
                    short.add(word)
    return list(dict.fromkeys(rules)), short


value_grammar = functools.cache(ValueGrammar)
