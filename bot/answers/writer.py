"""Carries out a plan to answer, summarise or chat. Nothing is shown before it has been checked."""

import asyncio
import dataclasses
import logging
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass

from bot.answers import grounding
from bot.answers.excerpts import excerpt, least_needed
from bot.answers.generators import Generator, Question, Rejected
from bot.answers.manners import chat_objection
from bot.answers.ngram import ngram_reply
from bot.answers.summaries import summarise
from bot.answers.verifier import Verifier
from bot.builtin import small_talk_subjects, stock_sentences
from bot.content.material import FaqEntry, topic_label
from bot.content.passages import Passage
from bot.content.prompts import NO_ANSWER
from bot.content.wording import Wording
from bot.dialogue.plans import Answer, Chat, Cite, Summarise, Written
from bot.dialogue.state import Citation, Reply
from bot.retrieval.knowledge import Knowledge
from bot.trace import Trace
from bot.workload import Effort
from models.network import Unavailable
from nlu.analysis import is_english
from nlu.tokens import plain, sentences, stems

CHAT_SUMMARY = 3  # sentences
_SAYABLE = 60  # words; a longer excerpt is a list of things, and a sentence would drop some
_VERDICT = re.compile(r"(Yes|No)[,.] ")
_RULED_OUT = 0.05
History = list[tuple[str, str]]
OnDelta = Callable[[int, str], None]  # an offset in the reply, and the text that goes there
log = logging.getLogger("chinwag")


@dataclass(frozen=True)
class ReplyWriter:
    knowledge: Knowledge
    generator: Generator | None
    verifier: Verifier

    async def answer(self, plan: Answer, history: History, say: Wording, trace: Trace) -> Written:
        pieces = [
            Written(piece) if isinstance(piece, Reply) else await self._cite(piece, history, say, trace)
            for piece in plan.pieces
        ]
        replies = [piece.reply for piece in pieces]
        joined = {
            "text": "\n\n".join(dict.fromkeys(reply.text for reply in replies)),
            "sure": all(reply.sure for reply in replies),
            "citations": [citation for reply in replies for citation in reply.citations],
            "buttons": [*replies[-1].buttons, *plan.buttons],
        }
        return Written(replies[0].model_copy(update=joined), pieces[-1].rest)

    async def _cite(self, cite: Cite, history: History, say: Wording, trace: Trace) -> Written:
        passages = self.knowledge.content.passages
        found, passage = excerpt(passages, cite), passages[cite.passage]
        if not found.text:
            return Written(Reply(text=say("unknown"), source="unknown"))
        reply = Reply(text=found.text, source="document", writer="quote", sure=cite.is_sure)
        reply.citations = [citation_of(passages[number]) for number in found.passages]
        reply.buttons = [say("more")] if found.is_unfinished else []
        is_sayable = (
            found.is_fact and len(found.text.split()) <= _SAYABLE and "](" not in found.text and "`" not in found.text
        )
        is_remote = self.generator is not None and self.generator.writer == "remote"
        may_write = bool(cite.question) if is_remote else is_sayable
        if self.generator and cite.is_sure and may_write and trace.effort == Effort.FULL:
            others = [_as_source(own) for own in cite.others] if is_remote else []
            asked = Question(
                cite.question,
                grounding.without_instructions(passage) if found.is_fact else found.text,
                passage.title,
                others,
                history,
            )
            written = await self._direct_answer(self.generator, asked, say.language, trace)
            if written == NO_ANSWER:
                reply.sure = False
            elif written and is_remote and _steps(written) >= _steps(found.text):
                reply.text, reply.writer = written, "remote"
                drawn_on = (
                    own for own in cite.others if isinstance(own, Passage) and _adds_to(own.text, written, asked)
                )
                reply.citations += map(citation_of, drawn_on)
            elif written and not is_remote and (wider := _with_source_of(written, passage, cite)):
                reply.text = excerpt(passages, wider).text
            elif written and not is_remote and not _leaves_out(written, found.text, cite.question):
                reply.text, reply.writer = written, self.generator.writer
        if not reply.sure:
            reply.text = say.nearest(passage.heading, reply.text)
        elif not cite.question and cite.part == 0 and not _continues_section(passages, cite.passage):
            reply.text = f"**{passage.heading}**\n\n{reply.text}"
        elif cite.question and found.lacks_context:
            reply.text = f"**{passage.title}**\n\n{reply.text}"
        return Written(reply, found.rest)

    async def _direct_answer(self, generator: Generator, asked: Question, language: str, trace: Trace) -> str:
        """A text that has passed, NO_ANSWER, or nothing."""
        if generator.writer != "remote" and not (language == "en" and is_english(asked.passage)):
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
            written, reason = await asyncio.to_thread(self._verified, asked, written)
        if reason:
            log.info("Quoting, as the answer failed its check: %s", reason)
            trace.rejected = f"“{written}”: {reason}"
        return "" if reason else written

    def _verified(self, asked: Question, written: str) -> tuple[str, str | None]:
        """A yes or no stays only if the verifier passes it and stops its opposite. Otherwise the rest must stand alone."""

        def objection(text: str) -> str | None:
            return self.verifier.objection(asked.text, text, asked.sources)

        if not (verdict := _VERDICT.match(written)):
            return written, objection(written)
        statement = written[verdict.end() :]
        opposite = f"{'No' if verdict[1] == 'Yes' else 'Yes'}, {statement}"
        if not objection(written) and dataclasses.replace(self.verifier, needed=_RULED_OUT).objection(
            asked.text, opposite, asked.sources
        ):
            return written, None
        statement = statement[:1].upper() + statement[1:]
        return statement, objection(statement)

    async def summary(self, plan: Summarise) -> Written:
        passages = [self.knowledge.content.passages[number] for number in plan.passages]
        found = await summarise(passages, self.generator, CHAT_SUMMARY)
        citations = [citation_of(passage) for passage in found.sources]
        return Written(
            Reply(text=" ".join(found.sentences), source="document", writer=found.writer, citations=citations)
        )

    async def chat(self, plan: Chat, previous: str, on_delta: OnDelta) -> Written:
        generator = self.generator
        # A built-in reply is safe whatever the user said; one that names a subject must still fit the rules.
        material = [reply for _, reply in plan.nearest if reply not in small_talk_subjects()]
        said = [plan.message, *(text for text, _ in plan.history)]

        def check(sentence: str) -> str | None:
            if sentence == previous:
                return "repeats itself"
            if generator and generator.is_taught and plain(sentence) in self.knowledge.sayable:
                return None
            # A tuned network may have learned a reply that is now held back.
            if generator and generator.is_taught and (plan.learned or plain(sentence) not in stock_sentences()):
                return "not among the replies that may be said"
            return chat_objection(sentence, said, plan.name, material)

        # Only a generator that was tuned on the bot's dialogues knows what they would say.
        if generator and (generator.is_taught if plan.learned else not plan.is_complaint):
            try:
                text = await _checked(generator.chat(plan, self.knowledge.reply_model), check, on_delta)
                if text and text != previous:
                    return Written(Reply(text=text, source="chat", writer=generator.writer))
            except (Unavailable, Rejected) as error:
                log.info("The n-gram model stands in: %s", error)
        return Written(Reply(text=await asyncio.to_thread(ngram_reply, plan, previous), source="chat", writer="ngram"))


def citation_of(passage: Passage) -> Citation:
    return Citation(file=passage.file, text=passage.text, title=passage.title, url=passage.url or None)


def _as_source(source: Passage | FaqEntry) -> str:
    if isinstance(source, FaqEntry):
        return f"{topic_label(source)} {source.answer}"
    return f"{source.title}: {grounding.without_instructions(source)}"


def _steps(text: str) -> int:
    return len(re.findall(r"(?m)^\d+[.)] ", text))


def _adds_to(source: str, written: str, asked: Question) -> bool:
    """Whether the reply has words of this source that the first lacks."""
    return (
        len(set(stems(written)).intersection(stems(source)).difference(stems(f"{asked.sources[0]} {asked.text}"))) > 1
    )


def _continues_section(passages: list[Passage], number: int) -> bool:
    return number > 0 and passages[number - 1].shares_section_with(passages[number])


def _with_source_of(written: str, passage: Passage, cite: Cite) -> Cite | None:
    """Where the generator drew on a part that the judge did not mark, either may be right, so both are quoted."""
    said, marks = set(stems(written)) - set(stems(cite.question)), list(cite.evidence)
    shared = [len(said.intersection(stems(part.text))) for part in passage.parts]
    marked = [at for at, chance in enumerate(marks) if chance >= least_needed(marks)]
    if not marked or 2 * max(shared[at] for at in marked) >= max(shared):
        return None
    marks[shared.index(max(shared))] = max(marks)
    return dataclasses.replace(cite, evidence=tuple(marks))


def _leaves_out(written: str, quoted: str, question: str) -> bool:
    """It drops something that was asked about, or copies one of several marked sentences without its conditions."""
    marked = [plain(sentence.text) for sentence in sentences(quoted)]
    dropped = set(stems(question)).intersection(stems(quoted)).difference(stems(written))
    return bool(dropped) or (len(marked) > 1 and plain(written) in marked[:-1])


async def _checked(stream: AsyncGenerator[str, None], check: Callable[[str], str | None], on_delta: OnDelta) -> str:
    """Passes on each sentence as soon as it is complete and has passed."""
    shown: list[str] = []

    def release(complete: list[str]) -> None:
        for sentence in complete[len(shown) :]:
            if reason := "repeats itself" if sentence in shown else check(sentence):
                raise Rejected(reason)
            on_delta(len(" ".join(shown)), f" {sentence}" if shown else sentence)
            shown.append(sentence)

    latest: list[str] = []
    async with aclosing(stream):
        async for text in stream:
            latest = [sentence.text for sentence in sentences(text)]
            release(latest[:-1])
    release(latest)
    return " ".join(shown)
