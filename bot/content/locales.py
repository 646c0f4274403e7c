"""The conversation's language, and how values are read in it."""

import functools

from babel import Locale as Cldr

from bot import builtin
from nlu.analysis import Locale, language_identifier
from nlu.tokens import words


def conversation_language(current: str, text: str, spoken: list[str]) -> str:
    """The first clear message sets the language. After that it takes a whole sentence to change it."""
    if len(spoken) > 1:
        found = language_identifier()(text, spoken)
        clear = found.confidence > 0.9 and len(words(text)) >= 4 if current in spoken else found.confidence > 0.5
        if clear and found.code in spoken:
            return found.code
    return current if current in spoken else ""


@functools.cache
def locale(language: str, region: str) -> Locale:
    if language == "en":
        return Locale(region)
    own, english = Cldr.parse(language), Cldr.parse("en")
    glossary = {
        name.lower(): getattr(english, table)["format"]["wide"][key].lower()
        for table in ("days", "months")
        for key, name in getattr(own, table)["format"]["wide"].items()
    }
    return Locale(region, language, glossary | builtin.phrases(language).get("glossary", {}))
