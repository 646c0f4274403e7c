"""A generated answer to a question, once its sources have been found to bear it out."""

import asyncio
import logging
import re

from bot.answers import verifier
from bot.answers.generators import Generator, Question
from bot.content.prompts import NO_ANSWER
from bot.trace import Trace
from bot.workload import Effort
from models.network import Unavailable
from nlu.analysis import is_english

OPENING_YES_NO = re.compile(r"\**(Yes|No)\** ?[,.!:;—–-]\**\s+")
log = logging.getLogger("chinwag")


async def direct_answer(generator: Generator, asked: Question, language: str, trace: Trace) -> str:
    """A text that has passed; NO_ANSWER; or an empty text, for which the source is quoted."""
    can_be_checked = language == "en" and is_english(asked.passage)
    if trace.effort != Effort.FULL or not can_be_checked:
        return ""
    try:
        with trace.timing("write"):
            written = await generator.answer(asked)
    except Unavailable as error:
        log.warning("Quoting, as the generator is unavailable: %s", error)
        return ""
    trace.attention = asked.attention
    if written in ("", NO_ANSWER):
        return written
    with trace.timing("verify"):
        written, reason = await asyncio.to_thread(verified, asked, written, generator.writer == "remote")
    if reason:
        log.info("Quoting, as the answer failed its check")  # the reason may quote the user
        trace.rejected = f"“{written}”: {reason}"
    return "" if reason else written


def verified(asked: Question, written: str, may_combine: bool = False) -> tuple[str, str | None]:
    """The text, and any objection. An opening yes or no that the verifier cannot confirm is left off."""
    sources = [*asked.sources, "\n".join(asked.sources)] if may_combine and asked.others else asked.sources
    reason = verifier.objection(asked.text, written, sources, asked.log_chance)
    if reason or not (opening := OPENING_YES_NO.match(written)):
        return written, reason
    verdict = verifier.verdict_of(asked.text, sources)
    if verdict:
        return written, None if verdict == opening[1] else f"the source's answer is {verdict.lower()}"
    statement = written[opening.end() :]
    statement = statement[:1].upper() + statement[1:]
    return statement, verifier.objection(asked.text, statement, sources, asked.log_chance)
