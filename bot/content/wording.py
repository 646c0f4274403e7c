"""Built-in sentences and templates, in the conversation's language."""

from collections.abc import Mapping, Sequence

from bot import builtin
from bot.content.material import Content
from bot.content.skills import PLACEHOLDER


def fill(template: str, values: Mapping[str, object]) -> str:
    """One pass over `{name}` marks, so braces in a user's text stay text."""
    return PLACEHOLDER.sub(lambda mark: str(values.get(mark[1], mark[0])), template)


class Wording:
    def __init__(self, language: str, content: Content) -> None:
        self.language, self._translations = language, content.translations.get(language, {})
        self._sources = (
            content.wording.get(language, {}),
            builtin.wording(language),
            content.wording.get("en", {}),
            builtin.wording("en"),
        )

    def authored(self, text: str) -> str:
        """One of the author's texts, in this language if the author has translated it."""
        return self._translations.get(text, text)

    def __call__(self, key: str, /, **values: object) -> str:
        return fill(self.authored(next(source[key] for source in self._sources if key in source)), values)

    def nearest(self, heading: str, text: str) -> str:
        """An answer that may not be the one, under the question or heading that it does answer."""
        return f"{self('maybe')}\n\n**{heading.replace('*', '')}**\n\n{text}"

    def either(self, options: Sequence[str]) -> str:
        return f" {self('or')} ".join(filter(None, (", ".join(options[:-1]), options[-1])))
