"""Quotes of more than a sentence, where one would not do."""

from collections.abc import Sequence

from bot.answers.grounding import without_instructions
from bot.content.material import Passage
from nlu.tokens import sentences

ENOUGH, MOST = 25, 70  # words


def opening(section: Sequence[Passage]) -> str:
    """How a section begins."""
    text, end = without_instructions("\n".join(passage.text for passage in section)), 0
    for sentence in sentences(text):
        if end and (len(text[: sentence.end].split()) > MOST or len(text[:end].split()) >= ENOUGH):
            break
        end = sentence.end
    return text[:end] + announced(text[:end], text)


def announced(said: str, source: str) -> str:
    """If `said` ends with a colon: the command or list that follows it in the source."""
    if not said.endswith(":") or said[-40:] not in source:
        return ""
    lines: list[str] = []
    for line in filter(None, map(str.strip, source.partition(said[-40:])[2].split("\n"))):
        if lines and (len(" ".join([*lines, line]).split()) > MOST or len(line.split()) > 12):
            break
        lines.append(line)
    return "".join(f"\n{line}" for line in lines)
