"""Why the bot replies as it does, for the studio's try-it pane. No action is run."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from bot.answers.generators import LocalGenerator, Question, Unavailable
from bot.dialogue.state import Reply, State
from bot.message import Message
from bot.retrieval.knowledge import topic_label
from bot.runtime.actions import Outcome
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation

_STAND_INS = {
    "quote": " It is quoted: a heading asks the same, or the transformer was unavailable or failed a check.",
    "ngram": " The n-gram model wrote it.",
}


async def explain(assistant: Assistant, state: State, text: str) -> dict[str, Any]:
    conversation = Conversation(assistant)
    conversation.state, conversation.pretended = state, Outcome()
    started = time.perf_counter()
    reply = await conversation.say(text)
    whole = {"the whole turn": round(1000 * (time.perf_counter() - started), 1)}
    found = await asyncio.to_thread(_evidence, assistant, assistant.message(text), reply, bool(state.forms))
    return found | {
        "reply": reply.model_dump(),
        "state": conversation.state.model_dump(),
        "timings": found["timings"] | whole,
    }


def _evidence(assistant: Assistant, message: Message, reply: Reply, in_form: bool) -> dict[str, Any]:
    analysis, passages, timings = message.analysis, assistant.knowledge.content.passages, {}
    stages: dict[str, Callable[[], object]] = {
        "encoding": lambda: analysis.encoded,
        "topics": lambda: message.match,
        "entities": lambda: analysis.entities,
        "senses": lambda: analysis.senses,
        "parse": lambda: analysis.tree,
        "passages": lambda: message.hits,
    }
    for name, stage in stages.items():
        started = time.perf_counter()
        stage()
        timings[name] = round(1000 * (time.perf_counter() - started), 1)
    return {
        "analysis": analysis.to_json(),
        "tree": analysis.tree.svg() if analysis.tree else "",
        "topics": [
            [topic_label(topic), round(score, 2)]
            for topic, score in zip(message.topics, message.match.scores, strict=True)
        ],
        "passages": [
            [f"{passages[hit.passage].file}: {passages[hit.passage].text[:70]}…", round(hit.relevance, 2)]
            for hit in message.hits
        ],
        "why": _why(message, reply, in_form),
        "attention": _attention(assistant, message.text, reply),
        "timings": timings,
    }


def _why(message: Message, reply: Reply, in_form: bool) -> str:
    topic, documents = f"{message.match.confidence:.0%}", f"{message.relevance:.0%}"
    if reply.source == "skill" and reply.skill not in message.knowledge.skills:
        return "The message is one that a built-in skill handles."
    if reply.source == "skill" and (in_form or message.command):
        return "A grammar recognised the command." if message.command else "A form is running, and it comes first."
    reasons = {
        "skill": f"The best topic is a skill, {topic} likely to be right.",
        "faq": f"The best topic is an FAQ entry, {topic} likely to be right, and no passage did better.",
        "document": f"The documents are {documents} likely to be about this, against {topic} for the best topic, and the passage has an answer.",
        "chat": f"It is close to a training dialogue, or is small talk ({message.small_talk:.0%}).",
    }
    unknown = f"No topic is clear enough (the best is {topic} likely), and no passage answers it (they are {documents} likely to be about it)."
    return reasons.get(reply.source, unknown) + _STAND_INS.get(reply.writer, "")


def _attention(assistant: Assistant, text: str, reply: Reply) -> list[tuple[str, float]]:
    """Each piece of the prompt, and the most attention that the last decoder layer gave it while writing."""
    if reply.writer == "transformer" and reply.citations and isinstance(assistant.generator, LocalGenerator):
        passage = next(p for p in assistant.knowledge.content.passages if p.text == reply.citations[0].text)
        with suppress(Unavailable):
            codec, request = assistant.generator.answer_request(Question(text, passage))
            assistant.generator.engine.submit(request).result()
            weights = np.max(request.attention, axis=0)[:-1]  # the end mark soaks up idle attention
            return [
                (codec.spell([token]), round(float(weight / weights.max()), 2))
                for token, weight in zip(request.prompt, weights, strict=False)
            ]
    return []
