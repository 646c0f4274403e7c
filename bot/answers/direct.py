"""A generated answer to a question, once its sources have been found to bear it out."""

import asyncio
import logging
import re
from dataclasses import dataclass

from bot.answers.generators import Generator, Question
from bot.answers.verifier import Verifier
from bot.content.prompts import NO_ANSWER
from bot.trace import Trace
from bot.workload import Effort
from models.network import Unavailable
from nlu.analysis import is_english

VERDICT = re.compile(r"(Yes|No)[,.!] ")
log = logging.getLogger("chinwag")


@dataclass(frozen=True)
class DirectAnswers:
    generator: Generator
    verifier: Verifier

    async def __call__(self, asked: Question, language: str, trace: Trace) -> str:
        """A text that has passed, NO_ANSWER, or nothing."""
        reads_it = self.generator.writer == "remote" or (language == "en" and is_english(asked.passage))
        if trace.effort != Effort.FULL or not reads_it:
            return ""
        try:
            with trace.timing("write"):
                written = await self.generator.answer(asked)
        except Unavailable as error:
            log.warning("Quoting, as the generator is unavailable: %s", error)
            return ""
        trace.attention = asked.attention
        if written in ("", NO_ANSWER):
            return written
        with trace.timing("verify"):
            written, reason = await asyncio.to_thread(self._verified, asked, written)
        if reason:
            log.info("Quoting, as the answer failed its check: %s", reason)
            trace.rejected = f"“{written}”: {reason}"
        return "" if reason else written

    def _verified(self, asked: Question, written: str) -> tuple[str, str | None]:
        """A yes or no stays only if the verifier passes it and stops its opposite. Otherwise the rest must stand alone."""

        def objection(text: str) -> str | None:
            return self.verifier.objection(asked.text, text, asked.sources)

        if not (verdict := VERDICT.match(written)):
            return written, objection(written)
        statement = written[verdict.end() :]
        opposite = f"{'No' if verdict[1] == 'Yes' else 'Yes'}, {statement}"
        if not objection(written) and self.verifier.rules_out(asked.text, opposite, asked.sources):
            return written, None
        statement = statement[:1].upper() + statement[1:]
        return statement, objection(statement)
