"""Carries out a plan to answer or to chat. Nothing is shown before it has been checked."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from bot.answers import grounding, quoting
from bot.answers.fallback import ngram_reply
from bot.answers.generators import Generator, Question, Rejected, Unavailable
from bot.answers.manners import chat_objection
from bot.answers.summaries import summarise
from bot.builtin import small_talk_subjects
from bot.content.material import Passage
from bot.dialogue.plans import Answer, Chat, Summarise
from bot.dialogue.state import Citation, Reply
from bot.retrieval.knowledge import Knowledge
from models.encoder import reranker
from nlu.analysis import is_english
from nlu.tokens import sentences

CLEAR_LEAD = 0.15  # a passage this far ahead of the next is not re-ranked
RERANK_WEIGHT = 0.08
CHAT_SUMMARY = 3  # sentences
QUOTE_LOGIT = 2.0  # the re-ranker's score from which a sentence may be quoted as the answer
QUOTE_COSINE = 0.5  # the same for other languages, which only the multilingual encoder reads
OnDelta = Callable[[int, str], None]  # an offset in the reply, and the text that goes there
log = logging.getLogger("chinwag")


class ReplyWriter:
    def __init__(self, knowledge: Knowledge, generator: Generator | None, reranker_model: str) -> None:
        self._knowledge, self._generator, self._reranker = knowledge, generator, reranker_model

    async def answer(self, plan: Answer, on_delta: OnDelta) -> Reply | Chat:
        if plan.section is not None:
            first, *following = self._knowledge.content.passages[plan.section : plan.section + 2]
            section = [
                first,
                *(p for p in following if p.title == first.title and len(first.text.split()) < quoting.MOST),
            ]
            if text := quoting.opening(section):
                citations = [Citation(file=p.file, text=p.text) for p in section if p is first or p.text[:20] in text]
                return Reply(text=text, source="document", writer="quote", citations=citations)
        reply = await self._read(plan, on_delta)
        if isinstance(reply, Reply) and reply.citations:
            reply.text += quoting.announced(reply.text, grounding.without_instructions(reply.citations[0].text))
        return reply

    async def _read(self, plan: Answer, on_delta: OnDelta) -> Reply | Chat:
        cited = await self.best_passage(plan)
        english = plan.is_english and is_english(cited.text)
        passage = cited.model_copy(update={"text": grounding.without_instructions(cited.text)})
        citations = [Citation(file=cited.file, text=cited.text)]
        if not passage.text:
            return plan.otherwise

        def check(sentence: str) -> str | None:
            whole = len(sentence.split()) > 3 or sentence in passage.text.split("\n")
            return grounding.objection(sentence, passage.titled(passage.text)) if whole else "a fragment"

        attempt = ""
        if self._generator and (english or self._generator.writer == "remote"):
            try:
                text = await _checked(
                    self._generator.answer(Question(plan.question, passage, plan.earlier)), check, on_delta
                )
                return (
                    Reply(text=text, source="document", writer=self._generator.writer, citations=citations)
                    if text
                    else plan.otherwise
                )
            except Unavailable as error:
                log.info("Quoting, as the generator is unavailable: %s", error)
            except Rejected as error:
                log.info("Quoting, as the answer failed its check: %s", error)
                attempt = error.clue
        if english:
            quote = await asyncio.to_thread(self._quote, plan.question, passage, attempt)
        else:
            hit = next(hit for hit in plan.hits if self._knowledge.content.passages[hit.passage] is cited)
            nearest = sentences(cited.text)[hit.sentence].text
            quote = nearest if hit.closeness > QUOTE_COSINE and nearest in passage.text else None
        return Reply(text=quote, source="document", writer="quote", citations=citations) if quote else plan.otherwise

    async def summary(self, plan: Summarise) -> Reply:
        found = await summarise(plan.passages, self._generator, CHAT_SUMMARY)
        citations = [Citation(file=passage.file, text=passage.text) for passage in found.sources]
        return Reply(text=" ".join(found.sentences), source="document", writer=found.writer, citations=citations)

    async def chat(self, plan: Chat, previous: str, on_delta: OnDelta) -> Reply:
        generator = self._generator
        # A built-in reply is safe whatever the user said; one that names a subject must still fit the rules.
        material = [reply for _, reply in plan.nearest if plan.taught or reply not in small_talk_subjects()]
        said = [plan.message, *(text for text, _ in plan.history)]
        # Only a generator that was tuned on the bot's dialogues knows what they would say.
        if generator and (generator.is_taught if plan.taught else not plan.is_complaint):
            try:
                stream = generator.chat(plan, self._knowledge.reply_model)
                text = await _checked(
                    stream,
                    lambda s: "repeats itself" if s == previous else chat_objection(s, said, plan.name, material),
                    on_delta,
                )
                if text and text != previous:
                    return Reply(text=text, source="chat", writer=generator.writer)
            except (Unavailable, Rejected) as error:
                log.info("The n-gram model stands in: %s", error)
        return Reply(text=await asyncio.to_thread(ngram_reply, plan, previous), source="chat", writer="ngram")

    async def best_passage(self, plan: Answer) -> Passage:
        close = [hit for hit in plan.hits if plan.hits[0].score - hit.score < CLEAR_LEAD]
        passages = [self._knowledge.content.passages[hit.passage] for hit in close]
        if len(close) == 1 or not plan.is_english:
            return passages[0]
        texts = [passage.titled(passage.text) for passage in passages]
        logits = await asyncio.to_thread(lambda: reranker(self._reranker).logits(plan.question[:400], texts))
        return passages[int((RERANK_WEIGHT * logits + [hit.score for hit in close]).argmax())]

    def _quote(self, question: str, passage: Passage, attempt: str) -> str | None:
        """The sentence that a rejected answer was drawn from, or else the best one if it is good enough."""
        options = [sentence.text for sentence in sentences(passage.text)]
        if drawn_on := attempt and grounding.source_sentence(attempt, options):
            is_excerpt = (
                attempt[1:-1] in drawn_on and attempt.endswith(".") and not grounding.objection(attempt, passage.text)
            )
            return attempt if is_excerpt and len(attempt.split()) > 5 else drawn_on
        logits = reranker(self._reranker).logits(question[:400], [passage.titled(option) for option in options])
        return options[int(logits.argmax())] if logits.max() > QUOTE_LOGIT else None


async def _checked(stream: AsyncGenerator[str, None], check: Callable[[str], str | None], on_delta: OnDelta) -> str:
    """Passes on each sentence as soon as it is complete and has passed."""
    shown: list[str] = []

    def release(complete: list[str]) -> None:
        for sentence in complete[len(shown) :]:
            if reason := "repeats itself" if sentence in shown else check(sentence):
                raise Rejected(reason, sentence)
            on_delta(len(" ".join(shown)), " " * bool(shown) + sentence)
            shown.append(sentence)

    latest: list[str] = []
    async with aclosing(stream):
        async for text in stream:
            latest = [sentence.text for sentence in sentences(text)]
            release(latest[:-1])
    release(latest)
    return " ".join(shown)
