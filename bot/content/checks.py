"""The checker, an entailment model, and what it is asked. Training and serving both build its pairs here."""

from collections.abc import Iterator
from typing import Literal, get_args

from bot.content.prompts import AGENT, last_words
from models.encoder import MAX_PIECES
from models.pairs import Reading, pair_model
from nlu.tokens import sentences, stems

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


def check(texts: Texts) -> dict[str, float]:
    """The log-odds of each check. Only those that the texts were made for mean anything."""
    return _named(pair_model(CHECKER).read(*texts))


def check_throughout(texts: Texts) -> Iterator[dict[str, float]]:
    """A source that is too long is read in overlapping stretches of whole sentences, where they touch on the subject."""
    (source, asked), reading = texts, pair_model(CHECKER).read(*texts)
    pieces = reading.pieces
    ends = (end for (_, end), text in zip(pieces.offsets, pieces.sequence_ids, strict=True) if text == 0)
    is_cut = len(pieces.ids) == MAX_PIECES and source[max(ends, default=0) :].strip()
    starts = [own.start for own in sentences(source)[1:]] if is_cut else []
    if not starts:
        yield _named(reading)
        return
    for stretch in (source[: starts[2 * len(starts) // 3]], source[starts[len(starts) // 3] :]):
        if not set(stems(stretch)).isdisjoint(stems(asked)):
            yield from check_throughout((stretch, asked))


def _named(reading: Reading) -> dict[str, float]:
    return dict(zip(CHECKS, reading.logits[0].tolist(), strict=True))
