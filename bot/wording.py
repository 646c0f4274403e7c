"""Built-in sentences and templates, in the conversation's language."""

from collections.abc import Mapping, Sequence

from bot import builtin
from bot.skills import PLACEHOLDER


def fill(template: str, values: Mapping[str, object]) -> str:
    """One pass over `{name}` marks, so braces in a user's text stay text."""
    return PLACEHOLDER.sub(lambda mark: str(values.get(mark[1], mark[0])), template)


class Wording:
    def __init__(self, language: str, overrides: Mapping[str, Mapping[str, str]]) -> None:
        self.language = language
        self._sources = (
            overrides.get(language, {}),
            builtin.wording(language),
            overrides.get("en", {}),
            builtin.wording("en"),
        )

    def __call__(self, key: str, /, **values: object) -> str:
        return fill(next(source[key] for source in self._sources if key in source), values)

    def either(self, options: Sequence[str]) -> str:
        return f" {self('or')} ".join(filter(None, (", ".join(options[:-1]), options[-1])))
