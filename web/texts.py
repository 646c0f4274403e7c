"""Translating and summarising a caller's own text. It is heavy work, so it is for staff."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from bot.answers.summaries import summarise
from bot.content.documents import Page, Paragraph, Run
from bot.content.passages import passages_of
from bot.dialogue.events import Refusal
from models.errors import ChinwagError
from web.protocol import TextRequest
from web.requests import body, require_staff, service_of

router = APIRouter(prefix="/v1", dependencies=[Depends(require_staff)])


class TranslateRequest(TextRequest):
    to: str
    source: Annotated[str, Field(alias="from")] = ""


class SummaryRequest(TextRequest):
    sentences: Annotated[int, Field(ge=1, le=50)] = 5


@router.post("/translate")
async def translate(request: Request) -> dict[str, Any]:
    asked = await body(request, TranslateRequest)
    try:
        (found,) = await service_of(request).assistant.translator.translate([asked.text], asked.to, asked.source)
    except ChinwagError as error:
        raise Refusal("bad_request", str(error)) from error
    return found._asdict()


@router.post("/summarize")
async def summarize(request: Request) -> dict[str, Any]:
    asked = await body(request, SummaryRequest)
    passages = passages_of(Page("", "", content=[Paragraph([Run(asked.text)])]))
    found = await summarise(passages, service_of(request).assistant.generator, asked.sentences)
    return {"text": " ".join(found.sentences), "writer": found.writer}


@router.get("/summarize/{conversation}")
async def summarize_conversation(request: Request, conversation: str) -> dict[str, Any]:
    return await service_of(request).handoffs.note(conversation)
