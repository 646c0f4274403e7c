"""The routes through which a person answers handed-off conversations."""

from typing import Any

from fastapi import APIRouter, Depends, Request

from bot.dialogue.events import OperatorEvent, Refusal
from bot.runtime.store import records
from web.protocol import TextRequest
from web.requests import body, require_staff, service_of

router = APIRouter(prefix="/v1/handoffs", dependencies=[Depends(require_staff)])


@router.get("")
async def queue(request: Request) -> Any:
    return await service_of(request).handoffs.queue()


@router.get("/{conversation}")
async def transcript(request: Request, conversation: str) -> Any:
    return await service_of(request).stored(conversation, records.export)


@router.post("/{conversation}/messages")
async def answer(request: Request, conversation: str) -> OperatorEvent:
    if not (text := (await body(request, TextRequest)).text.strip()):
        raise Refusal("bad_request", "The text is empty.")
    return await service_of(request).operator_says(conversation, text)


@router.delete("/{conversation}", status_code=204)
async def hand_back(request: Request, conversation: str) -> None:
    await service_of(request).stored(conversation, records.hand_back)
