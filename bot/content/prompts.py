"""What the generator is asked. Training and serving both build their prompts here."""

from collections.abc import Sequence

NO_ANSWER = "unanswerable"
# An answer is written as "SPAN | SENTENCE". Naming the span first is what the base model is good
# at, and it tells the drafter which sentence comes next.
SEPARATOR = "|"
HISTORY_TURNS = 2


def answer_prompt(question: str, passage: str, title: str = "", earlier: str = "") -> str:
    """The instruction is one that FLAN was trained with; a shorter one declines less well."""
    heading = f"{title}: " if title else ""
    context = f" Earlier: {earlier} Now:" if earlier else ""
    return f'{heading}{passage}{context} {question} (If the question is {NO_ANSWER}, say "{NO_ANSWER}")'


def summary_prompt(text: str) -> str:
    return f"{text} Summarize the text above in one sentence."


def chat_prompt(message: str, history: Sequence[tuple[str, str]] = (), name: str = "", mood: str = "neutral") -> str:
    parts = [f"Chat. Mood: {mood}."]
    if name:
        parts.append(f"Name: {name}.")
    parts += [f"User: {_clip(said)} Assistant: {_clip(reply)}" for said, reply in history[-HISTORY_TURNS:]]
    return " ".join([*parts, f"User: {_clip(message, 60)} Assistant:"])


def _clip(text: str, limit: int = 25) -> str:
    return " ".join(text.split()[:limit])[: limit * 12]
