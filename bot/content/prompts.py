"""What the networks are asked. Training and serving both build their prompts here."""

from collections.abc import Sequence

from bot.content.skills import Slot, name_words

NO_ANSWER = "unanswerable"
YES, NO = "yes", "no"
SEPARATOR = "|"  # between the questions of a rewritten message
HISTORY_TURNS = 2
OTHER_SOURCE_WORDS = 60
AGENT = "An agent wrote:"  # what the reader of acts gets, in place of a question, for a reply from a log
SMALL_TALK = "The bot would say:"  # and for a sentence of its own


def answer_prompt(question: str, sources: Sequence[str], wants_verdict: bool = False) -> str:
    """The instruction is one that FLAN was trained with, so an untuned model follows it too.

    The likeliest source is the first, and is put last: a prompt that is too long loses its start.
    """
    texts = [*(_clip(other, OTHER_SOURCE_WORDS) for other in reversed(sources[1:])), sources[0]]
    asked = f"{question} Yes or no?" if wants_verdict else question
    return f'{" Source: ".join(texts)} Question: {asked} (If the question is {NO_ANSWER}, say "{NO_ANSWER}")'


def judge_prompt(question: str, candidate: str) -> str:
    return f"{_clip(candidate, 170)} Message: {_ends(question, 60)} Does the text above answer the message?"


def consent_prompt(asked: str, message: str) -> str:
    return f"Assistant: {last_words(asked)} User: {_clip(message, 60)} Did the user plainly agree, with no reservation?"


def slot_prompt(name: str, slot: Slot, moment: str, found: Sequence[str]) -> str:
    """`found` are the stretches of the message that could be its value."""
    options = f"Is it {' or '.join(found[:3])}?" if found else " ".join(list(slot.choices)[:3])
    return f"{moment} {' '.join([name_words(name), *slot.cues[:2]])}: {_clip(slot.ask, 9)} {_clip(options, 12)}"


def rewrite_prompt(message: str, earlier: str = "", reply: str = "") -> str:
    context = f"Earlier: {_clip(earlier, 30)} Reply: {_clip(reply, 30)} " if earlier else ""
    return f"{context}Now: {_ends(message, 160)} Rewrite each question in the last message to stand alone."


def summary_prompt(text: str) -> str:
    return f"{text} Summarize the text above in one sentence."


def chat_prompt(message: str, history: Sequence[tuple[str, str]] = (), name: str = "", mood: str = "neutral") -> str:
    parts = [f"Chat. Mood: {mood}."]
    if name:
        parts.append(f"Name: {name}.")
    parts += [f"User: {_clip(said)} Assistant: {_clip(reply)}" for said, reply in history[-HISTORY_TURNS:]]
    return " ".join([*parts, f"User: {_clip(message, 60)} Assistant:"])


def last_words(reply: str) -> str:
    """The end of what the bot said. A question needs more of it than an answer does, and each word takes time."""
    return " ".join(reply.split()[-30 if "?" in reply[-120:] else -10 :])[-240:]


def _clip(text: str, limit: int = 25) -> str:
    return " ".join(text.split()[:limit])[: limit * 12]


def _ends(message: str, limit: int) -> str:
    """A long message's question is seldom in its middle."""
    said = message.split()
    return _clip(" ".join([*said[: limit // 3], *said[limit // 3 :][limit // 3 - limit :]]), limit)
