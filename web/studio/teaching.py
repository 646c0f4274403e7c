"""Correcting a reply, from the inbox, a transcript or Try it."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from bot.content.material import Topic
from bot.content.skills import NO_ANSWER_SKILL, Skill
from bot.dialogue.events import Refusal
from bot.dialogue.plans import Outcome
from bot.dialogue.state import Reply
from bot.runtime.conversation import Conversation
from bot.runtime.store import review
from nlu import masking
from training.editing import entries
from training.editing.changes import Change
from web.protocol import Id, Text
from web.requests import body, service_of
from web.studio.answers import Draft, new_entry
from web.studio.editing import edit, root_of

router = APIRouter()
_MOST_TEXTS, _ASKED_AGAIN, _MOST_TOPICS = 100, 10, 5000


class Texts(BaseModel):
    texts: Annotated[list[Text], Field(max_length=_MOST_TEXTS)] = []  # the customers' words, as the trainer edited them


class Lesson(Texts):
    do: Literal["pick", "write", "none", "dismiss"]
    topic: Text = ""  # to pick
    question: Text = ""  # that names a new answer, in the trainer's own words
    answer: Text = ""
    test: bool = False
    keys: Annotated[list[tuple[Id, Id]], Field(max_length=_MOST_TEXTS)] = []  # to take out of the inbox


def _topic(request: Request, lesson: Lesson) -> Topic | None:
    if lesson.do == "write":
        if not lesson.question.strip():
            raise Refusal("bad_request", "Write the question as other customers should see it.")
        return Draft(questions=[lesson.question], answer=lesson.answer).entry()
    topic = service_of(request).assistant.knowledge.by_name.get(lesson.topic)
    if lesson.do == "pick" and not topic:
        raise Refusal("bad_request", "Choose one of the bot's answers from the list.")
    return topic if lesson.do == "pick" else None


def _is_from(reply: Reply, topic: Topic | None) -> bool:
    if isinstance(topic, Skill):
        return reply.skill == topic.name
    return reply.source == "faq" and reply.sure and reply.text == topic.answer if topic else reply.source == "unknown"


@router.post("/teach")
async def teach(request: Request) -> dict[str, Any]:
    """Each message is asked again afterwards. `missed` has those that still get something else."""
    service, lesson, root = service_of(request), await body(request, Lesson), root_of(request)
    topic, missed = _topic(request, lesson), []

    def plan() -> Change:
        change = entries.teach(root, lesson.texts, topic)
        if lesson.do == "write" and topic and not isinstance(topic, Skill):
            change |= new_entry(request, topic)
        return change | (entries.add_test(root, lesson.texts, topic) if lesson.test else {})

    if lesson.do != "dismiss":
        await edit(request, "Corrected a reply", plan)
        for text in entries.as_questions(lesson.texts)[:_ASKED_AGAIN]:
            conversation = Conversation(service.assistant)
            conversation.pretended = Outcome()
            if not _is_from(reply := await conversation.say(text), topic):
                missed.append({"text": text, "reply": reply.text})
    if not missed:
        await service.transact("", lambda sql, _: review.dismiss(sql, lesson.keys))
    return {"missed": missed}


@router.post("/personal")
async def personal_details(request: Request) -> list[str]:
    texts = (await body(request, Texts)).texts
    return await asyncio.to_thread(
        lambda: list(dict.fromkeys(own for text in texts for own in masking.details_in(text[:1000])))
    )


@router.get("/topics")
async def topics(request: Request) -> list[str]:
    knowledge = service_of(request).assistant.knowledge
    return [name for name in knowledge.by_name if name != NO_ANSWER_SKILL][:_MOST_TOPICS]
