"""What a request for a word's meaning, or for a summary, is about."""

import re
from pathlib import PurePosixPath

from bot.content.passages import Passage
from bot.dialogue.state import State
from bot.retrieval.judge import NEAREST, Judged
from nlu.analysis import Analysis
from nlu.tokens import stems

_WORD_IN_QUESTION = re.compile(
    r"""(?i)(?:what (?:does|do) (?:the word |you mean by )?|meaning of |meant by |define )["“'‘]?(?P<word>[\w -]+?)["”'’]?"""
    r"""(?: mean(?: here| there| in (?:this|that) \w+)?(?:(?: in|:) (?P<context>.+))?)?\W*$"""
)
_OF_THE_REQUEST = set(
    stems(
        """summarise summarize summary sum up overview gist tldr tl dr give get write want need like short brief briefly quick main points
        résume résumé résumez resume resumen resumir fasse zusammen zusammenfassung"""
    )
)
_VAGUE = set(stems("policy policies rules terms section document page part information"))


def meaning(message: Analysis, state: State) -> tuple[str, str] | None:
    """The word, and its sense in the sentence in which it was used."""
    asked = _WORD_IN_QUESTION.search(message.text.strip()[:300])
    wanted = set(stems(asked["word"])) if asked else set()
    if not asked or not wanted:
        return None
    earlier = (text for turn in reversed(state.history) for text in reversed(turn))
    for context in filter(None, [asked["context"], *earlier]):
        if wanted <= set(stems(context)):
            for sense in message.of(context).senses:
                if wanted <= set(stems(word := context[sense.start : sense.end])):
                    return word, sense.gloss
    return None


def to_summarise(text: str, state: State, passages: list[Passage], judged: list[Judged]) -> list[int]:
    """A document by its file's name, a section by its heading, the last one cited, or the likeliest."""
    subject = set(stems(text)) - _OF_THE_REQUEST
    if not subject:
        cited = {citation.text for citation in state.last.citations} if state.last else set()
        return [number for number, passage in enumerate(passages) if passage.text in cited]
    wanted = subject - _VAGUE or subject
    files = {f for f in {p.file for p in passages} if wanted <= set(stems(PurePosixPath(f).stem.replace("_", " ")))}
    titles = {title for title in {p.title for p in passages} if wanted <= set(stems(title))}
    if files or titles:
        return [at for at, p in enumerate(passages) if (p.file in files if files else p.title in titles)]
    likely = (own.candidate for own in judged if own.chance >= NEAREST)
    return sorted(candidate.number for candidate in likely if isinstance(candidate.source, Passage))
