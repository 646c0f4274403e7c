"""The studio's routes. Every one needs the admin token."""

import asyncio
import csv
import io
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from bot.content.material import topic_name
from bot.dialogue.events import Refusal
from bot.dialogue.state import State
from bot.retrieval.candidates import retrieve
from bot.runtime.explain import explain
from bot.runtime.service import Service
from bot.runtime.store import records, review
from models.errors import ChinwagError
from training import inbox
from web.protocol import Id, Text, TextRequest
from web.requests import body, require_admin, service_of

router = APIRouter(prefix="/v1/studio", dependencies=[Depends(require_admin)])
_SHOWN = 100  # groups, and messages in each


class Lesson(BaseModel):
    do: Literal["add", "answer", "test", "dismiss"]
    texts: list[Text] = []  # the customers' words, as the trainer edited them
    topic: Text = ""
    answer: Text = ""
    keys: Annotated[list[tuple[Id, Id]], Field(max_length=_SHOWN)] = []


class Trial(TextRequest):
    state: State = State()


def _may_edit(service: Service) -> bool:
    """Servers that share a database each have their own copy of the files, so only one may change them."""
    settings = service.assistant.settings
    return settings.server.editor or settings.store.url.startswith("sqlite")


@router.get("/inbox")
async def read_inbox(request: Request) -> dict[str, Any]:
    service = service_of(request)
    missed = [(key, text) for key, text in await service.stored("", lambda sql, _: review.inbox(sql)) if text.strip()]

    def nearest(text: str) -> str:
        knowledge = service.assistant.knowledge
        match = retrieve(service.assistant.analysis(text), knowledge, passages=0).match
        return topic_name(knowledge.topics[match.topics[0]]) if match.closeness > 0.35 else ""

    def describe() -> list[dict[str, Any]]:
        return [
            {
                "size": len(rows),
                "keywords": keywords,
                "keys": [missed[row][0] for row in rows[:_SHOWN]],
                "texts": list(dict.fromkeys(missed[row][1][:400] for row in rows[:_SHOWN])),
                "nearest": nearest(missed[rows[0]][1]),
            }
            for rows, keywords in inbox.grouped(
                [text for _, text in missed], service.assistant.knowledge.content.encoder
            )[:_SHOWN]
        ]

    topics = list(service.assistant.knowledge.by_name)[:5000]
    return {"groups": await asyncio.to_thread(describe), "topics": topics, "editable": _may_edit(service)}


@router.post("/teach", status_code=204)
async def teach(request: Request) -> None:
    service, lesson = service_of(request), await body(request, Lesson)
    if lesson.do != "dismiss":
        if not _may_edit(service):
            raise Refusal(
                "forbidden", "This server shares its store with others. Set [server] editor = true on one of them."
            )
        topic = service.assistant.knowledge.by_name.get(lesson.topic)
        if not topic and (lesson.do == "add" or (lesson.do == "test" and lesson.topic)):
            raise Refusal("bad_request", "Choose one of the bot's answers from the list.")
        if lesson.do == "answer" and not lesson.answer.strip():
            raise Refusal("bad_request", "Write the new answer first.")
        root = service.assistant.folder / service.assistant.settings.content.dir
        edits = {
            "add": lambda: inbox.add_examples(root, lesson.texts, lesson.topic),
            "answer": lambda: inbox.add_answer(root, lesson.texts, lesson.answer.strip()),
            "test": lambda: inbox.add_test(root, lesson.texts, topic),
        }
        try:
            await asyncio.to_thread(request.app.state.reloader.edit, edits[lesson.do])
        except (ChinwagError, OSError) as error:
            raise Refusal("bad_request", f"Nothing was changed. {error}") from error
    if lesson.do != "test":
        await service.stored("", lambda sql, _: review.dismiss(sql, lesson.keys))


@router.post("/try")
async def try_message(request: Request) -> dict[str, Any]:
    service, trial = service_of(request), await body(request, Trial)
    service.check_length(trial.text)
    return await explain(service.assistant, trial.state, trial.text)


@router.post("/search")
async def search(request: Request) -> Any:
    words = (await body(request, TextRequest)).text.strip()
    return await service_of(request).stored("", lambda sql, _: review.search(sql, words))


@router.post("/export")
async def export(request: Request) -> Response:
    service, words = service_of(request), (await body(request, TextRequest)).text.strip()
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["conversation", "time", "speaker", "source", "text"])
    for found in await service.stored("", lambda sql, _: review.search(sql, words, 1000)):
        for event in (await service.stored(found["conversation"], records.export))["events"]:
            text = "'" * event["text"].lstrip().startswith(("=", "+", "-", "@")) + event["text"]  # a formula stays text
            speaker, time = event["type"].replace("reply", "bot"), datetime.fromtimestamp(event["at"], UTC)
            writer.writerow(
                [found["conversation"][:16], f"{time:%Y-%m-%d %H:%M:%S}", speaker, event.get("source", ""), text]
            )
    return Response(table.getvalue().encode("utf-8-sig"), media_type="text/csv")


@router.get("/figures")
async def figures(request: Request) -> Any:
    return await asyncio.to_thread(
        review.daily_figures, await service_of(request).stored("", lambda sql, _: review.recent_events(sql))
    )
