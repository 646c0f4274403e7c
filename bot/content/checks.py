"""The checker, an entailment model, and what it is asked. Training and serving both build its pairs here."""

from collections.abc import Iterator
from typing import Literal, get_args

from bot.content.prompts import AGENT, last_words
from models.encoder import MAX_PIECES
from models.pairs import pair_model

CHECKER = "checker"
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


def check_throughout(texts: Texts) -> Iterator[dict[str, float]]:
    """The log-odds of each check. A first text that is too long is read in stretches that overlap by half."""
    model, (first, second) = pair_model(CHECKER), texts
    while first:
        logits, pieces = model.read(first, second)
        yield dict(zip(model.outputs, logits[0].tolist(), strict=True))
        ends = [end for (_, end), text in zip(pieces.offsets, pieces.sequence_ids, strict=True) if text == 0]
        is_cut = len(pieces.ids) == MAX_PIECES and first[ends[-1] :].strip()
        first = first[ends[len(ends) // 2] :] if is_cut else ""


def check(texts: Texts) -> dict[str, float]:
    """Only the checks that the texts were made for mean anything."""
    return next(check_throughout(texts))
