"""The conversation's language, and how values are read in it."""

from nlu.analysis import language_identifier
from nlu.tokens import words


def conversation_language(current: str, text: str, spoken: list[str]) -> str:
    """The first clear message sets the language. After that it takes a whole sentence to change it."""
    if len(spoken) > 1:
        found = language_identifier()(text, spoken)
        clear = found.is_clear and len(words(text)) >= 4 if current in spoken else found.confidence > 0.5
        if clear and found.code in spoken:
            return found.code
    return current if current in spoken else ""
