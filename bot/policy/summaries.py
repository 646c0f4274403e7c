""" "Summarise the refund policy": finds the part of the documents that is meant."""

import re
from pathlib import PurePosixPath

from bot.content.material import Passage
from bot.dialogue.plans import Summarise
from bot.message import Message
from bot.policy.turn import Turn
from nlu.tokens import stems

_REQUEST = re.compile(
    r"(?i)^\W*(?:(?:please|can you|could you|would you|i'd like|i want|i need|give me|get me|write|an?|short|brief|quick|briefly) )*"
    r"(?:summari[sz]e|sum up|(?:summary|overview|gist|tl;?dr)(?: of| on)?|résumez?|resum[ei](?:r|me)?|resumen del?|fasse?)\b:?"
    r"(?P<subject>.{0,150}?)(?: for me| please| zusammen)*\W*$"
)
_VAGUE = set(stems("policy policies rules terms section document page part information"))


def asked_for(turn: Turn) -> Summarise | None:
    message, passages = turn.message, turn.message.knowledge.content.passages
    if not passages or not (request := _REQUEST.match(message.text)) or message.match.closeness > 0.9:
        return None
    if not stems(subject := request["subject"].strip()):  # "summarise that"
        cited = {c.text for c in turn.state.last.citations} if turn.state.last else set()
        return Summarise(found) if (found := [passage for passage in passages if passage.text in cited]) else None
    return Summarise(found) if (found := _named(subject, passages) or _nearest(message.reworded(subject))) else None


def _named(subject: str, passages: list[Passage]) -> list[Passage]:
    """A section by its heading, or else a whole document by its file's name."""
    wanted = set(stems(subject)) - _VAGUE or set(stems(subject))
    titles = {title for title in {passage.title for passage in passages} if wanted <= set(stems(title))}
    files = {f for f in {p.file for p in passages} if wanted <= set(stems(PurePosixPath(f).stem.replace("_", " ")))}
    return [p for p in passages if p.file in files] or [p for p in passages if p.title in titles]


def _nearest(subject: Message) -> list[Passage]:
    passages = subject.knowledge.content.passages
    hits = [hit for hit in subject.hits if hit.relevance > 0.7 and subject.hits[0].score - hit.score < 0.1]
    return [passages[number] for number in sorted(hit.passage for hit in hits)]
