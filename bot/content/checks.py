"""What the checker is asked. Training and serving both build its pairs here."""

from typing import Literal, get_args

from bot.content.prompts import AGENT, last_words

Check = Literal["supported", "yes", "no", "consent", "crisis", "person", "claim"]
CHECKS: tuple[Check, ...] = get_args(Check)
Texts = tuple[str, str]


def of_reply(source: str, question: str, reply: str) -> Texts:
    """With no `question`, the reply need only be true."""
    return source, f"Q: {question[-300:]} A: {reply}" if question else reply


def of_question(source: str, question: str) -> Texts:
    """For the source's own yes or no."""
    return source, f"Q: {question[-300:]}"


def of_message(asked: str, text: str) -> Texts:
    return f"Assistant: {last_words(asked)}", f"User: {text}"


def of_agent(sentence: str) -> Texts:
    """For whether it is true only of one customer's case."""
    return AGENT, sentence
