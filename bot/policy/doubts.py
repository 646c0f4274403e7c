"""Reasons to ask back although a topic is near. Sentence vectors see a subject, and hardly what is asked of it."""

import re

from bot.content.material import FaqEntry
from bot.content.skills import Skill
from bot.message import FEW_EXAMPLES, Message
from bot.retrieval.knowledge import Topic, written_examples
from bot.retrieval.search_text import without_names
from nlu.tokens import stems

_VERDICT = re.compile(r"(?i)(?:yes|no)[,.!]")
_UNDOING = set(stems("cancel delete remove undo unsubscribe"))
_WANTS_A_FACT = re.compile(r"(?i)\W*(?:how (?:many|much|long)|when|where|why|who)\b")
_WANTS_A_FIGURE = re.compile(r"(?i)\W*(?:what time|how much) (?:(?P<subject>is|are|does)|do)\b")
_FIGURE = re.compile(
    r"(?i)\d|\b(?:when|how|time|hours?|noon|open|free|cost|price|fee|charge|pay|complimentary|included)"
)
_IDLE = set(stems("hi hello hey guys ok okay possible wondering know tell like want need allowed able thanks actually"))


def caution(topic: Topic) -> float:
    """A "Yes" to some other question is the worst kind of wrong answer, so it takes more confidence."""
    return 0.15 if isinstance(topic, FaqEntry) and _VERDICT.match(topic.answer) else 0


def asks_something_else(message: Message, topic: Topic) -> bool:
    examples = written_examples(topic)
    if len(examples) >= FEW_EXAMPLES or message.match.closeness > 0.8 or not message.is_english:
        return False
    said = set(stems(message.searched)) - _IDLE
    if isinstance(topic, Skill):
        # "Cancel my booking" and "how many can I book?" are no wish to book.
        undoes = said & _UNDOING and _UNDOING.isdisjoint(stems(" ".join([topic.label, *examples])))
        asks = _WANTS_A_FACT.match(message.text) and not any(map(_WANTS_A_FACT.match, examples))
        return bool(topic.slots and (undoes or (asks and message.match.closeness < 0.6)))
    entry = without_names(" ".join([*examples, topic.answer]), message.knowledge.content.own_names)
    if asked := _WANTS_A_FIGURE.match(message.searched):
        subject = set(stems(message.searched[asked.end() :]))
        of_another_thing = asked["subject"] and subject.isdisjoint(stems(entry)) and message.match.closeness < 0.55
        return bool(of_another_thing or not _FIGURE.search(entry))
    # The yes to "Can I print?" is no yes to "Can I print in colour?".
    narrower = any(set() < set(stems(example)) < said for example in examples)
    return topic.answer[:3].lower() == "yes" and narrower and not said <= set(stems(entry))
