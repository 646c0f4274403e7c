"""Carries out a plan to answer, summarise or chat. Nothing is shown before it has been checked."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from bot.answers import grounding
from bot.answers.direct import OPENING_YES_NO, direct_answer
from bot.answers.excerpts import Excerpt, excerpt
from bot.answers.generators import Generator, Question, Rejected
from bot.answers.manners import chat_objection
from bot.answers.ngram import ngram_reply
from bot.answers.summaries import summarise
from bot.builtin import small_talk_subjects, stock_sentences
from bot.content.material import FaqEntry, topic_label
from bot.content.passages import Passage
from bot.content.prompts import NO_ANSWER
from bot.content.wording import Wording
from bot.dialogue.plans import Answer, Chat, Cite, Entry, Summarise, Written
from bot.dialogue.state import Citation, Reply
from bot.retrieval.knowledge import Knowledge
from bot.trace import Trace
from models.network import Unavailable
from nlu.tokens import plain, sentences, stems

CHAT_SUMMARY = 3  # sentences
_SAYABLE = 60  # words; a longer excerpt is a list of things, and a sentence would drop some
_LINK_OR_CODE = re.compile(r"\]\(|`")
History = list[tuple[str, str]]
OnDelta = Callable[[int, str], None]  # an offset in the reply, and the text that goes there
log = logging.getLogger("chinwag")


@dataclass(frozen=True)
class ReplyWriter:
    knowledge: Knowledge
    generator: Generator | None

    async def answer(self, plan: Answer, history: History, say: Wording, trace: Trace) -> Written:
        pieces = []
        for piece in plan.pieces:
            if isinstance(piece, Cite):
                pieces.append(await self._cite(piece, history, say, trace))
            elif isinstance(piece, Entry):
                pieces.append(Written(await self._entry(piece, history, say, trace)))
            else:
                pieces.append(Written(piece))
        replies = [piece.reply for piece in pieces]
        generated = [reply.writer for reply in replies if reply.writer in ("transformer", "remote")]
        joined = {
            "writer": generated[0] if generated else replies[0].writer,
            "text": "\n\n".join(dict.fromkeys(reply.text for reply in replies)),
            "sure": all(reply.sure for reply in replies),
            "citations": [citation for reply in replies for citation in reply.citations],
            "buttons": [*replies[-1].buttons, *plan.buttons],
        }
        if len(replies) > 1 and replies[-1].slots:  # a form goes on after the answer
            joined |= replies[-1].model_dump(include={"skill", "slots", "asking"})
        return Written(replies[0].model_copy(update=joined), pieces[-1].rest)

    async def _cite(self, cite: Cite, history: History, say: Wording, trace: Trace) -> Written:
        passages = self.knowledge.content.passages
        found, passage = excerpt(passages, cite), passages[cite.passage]
        if not found.text:
            return Written(Reply(text=say("unknown"), source="unknown"))
        reply = Reply(text=found.text, source="document", writer="quote", sure=cite.is_sure)
        reply.citations = [citation_of(passages[number]) for number in found.passages]
        reply.buttons = [say("more")] if found.is_unfinished else []
        if cite.question and cite.is_sure:
            await self._reword(reply, found, cite, history, say, trace)
        if not reply.sure:
            reply.text = say.nearest(passage.heading, reply.text)
        elif not cite.question and cite.part == 0 and not _continues_section(passages, cite.passage):
            reply.text = f"**{passage.heading}**\n\n{reply.text}"
        elif cite.question and found.lacks_context:
            reply.text = f"**{passage.title}**\n\n{reply.text}"
        return Written(reply, found.rest)

    async def _reword(
        self, reply: Reply, found: Excerpt, cite: Cite, history: History, say: Wording, trace: Trace
    ) -> None:
        """Puts the generator's words in place of the excerpt's. The local one writes only facts."""
        generator, passage = self.generator, self.knowledge.content.passages[cite.passage]
        is_plain_fact = found.is_fact and len(found.text.split()) <= _SAYABLE and not _LINK_OR_CODE.search(found.text)
        if not generator or not (is_plain_fact or generator.writer == "remote") or grounding.may_instruct(found.text):
            return
        text = grounding.without_instructions(passage) if found.is_fact else found.text
        others = [*map(_as_source, cite.others)]
        asked = Question(cite.question, text, passage.title, others, history, wants_verdict=cite.kind == "yesno")
        written = await direct_answer(generator, asked, say.language, trace)
        if written == NO_ANSWER:
            reply.sure = False
        elif written and _steps(written) >= _steps(found.text):
            reply.text, reply.writer = written, generator.writer
            reply.citations += _drawn_on(cite.others, written, asked)

    async def _entry(self, piece: Entry, history: History, say: Wording, trace: Trace) -> Reply:
        """The author's answer, after a direct sentence if that adds to it."""
        question, answer = say.authored(topic_label(piece.entry)), say.authored(piece.entry.answer)
        others = [*map(_as_source, piece.others)]
        asked = Question(piece.question, answer, question, others, history, wants_verdict=piece.kind == "yesno")
        written = await direct_answer(self.generator, asked, say.language, trace) if self.generator else ""
        if written == NO_ANSWER:
            return Reply(text=say.nearest(question, answer), source="faq", sure=False)
        # The entry's own yes or no is to its own question, which may be the opposite of the one asked.
        if asked.wants_verdict and OPENING_YES_NO.match(f"{answer} ") and not OPENING_YES_NO.match(written):
            return Reply(text=f"**{question}**\n\n{answer}", source="faq")
        if not self.generator or not written or _opens_alike(written, answer):
            return Reply(text=answer, source="faq")
        text, citations = f"{written}\n\n**{question}**\n\n{answer}", _drawn_on(piece.others, written, asked)
        return Reply(text=text, source="faq", writer=self.generator.writer, citations=citations)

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
        return source.titled_text
    return f"{source.title}: {grounding.without_instructions(source)}"


def _steps(text: str) -> int:
    return len(re.findall(r"(?m)^\d+[.)] ", text))


def _drawn_on(others: Sequence[Passage | FaqEntry], written: str, asked: Question) -> list[Citation]:
    """The further passages from which the reply has words that the first source lacks."""
    added = set(stems(written)).difference(stems(f"{asked.sources[0]} {asked.text}"))
    passages = (own for own in others if isinstance(own, Passage))
    return [citation_of(own) for own in passages if len(added.intersection(stems(own.text))) > 1]


def _continues_section(passages: list[Passage], number: int) -> bool:
    return number > 0 and passages[number - 1].shares_section_with(passages[number])


def _opens_alike(written: str, answer: str) -> bool:
    """Whether the author's first sentence gives the same verdict, and most of the same words."""
    ours, theirs = OPENING_YES_NO.match(written), OPENING_YES_NO.match(f"{answer} ")
    if ours and (not theirs or ours[1] != theirs[1]):
        return False
    opening = " ".join(own.text for own in sentences(answer)[: 2 if theirs else 1])
    said = set(stems(written))
    return len(said.intersection(stems(opening))) >= len(said) / 2


async def _checked(stream: AsyncGenerator[str, None], check: Callable[[str], str | None], on_delta: OnDelta) -> str:
    """Passes on each sentence as soon as it is complete and has passed."""
    shown: list[str] = []

    async def release(complete: list[str]) -> None:
        for sentence in complete[len(shown) :]:
            if sentence in shown:
                raise Rejected("repeats itself")
            if reason := await asyncio.to_thread(check, sentence):
                raise Rejected(reason)
            on_delta(len(" ".join(shown)), f" {sentence}" if shown else sentence)
            shown.append(sentence)

    latest: list[str] = []
    async with aclosing(stream):
        async for text in stream:
            latest = [sentence.text for sentence in sentences(text)]
            await release(latest[:-1])
    await release(latest)
    return " ".join(shown)
