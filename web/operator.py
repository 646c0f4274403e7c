"""The routes through which a person answers handed-off conversations."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from bot.dialogue.events import OperatorEvent, Refusal
from bot.runtime.store import desk, records
from web.protocol import Id, Text
from web.requests import body, is_admin, operator_name, require_operator, service_of

router = APIRouter(prefix="/v1", dependencies=[Depends(require_operator)])


class Signed(BaseModel):
    name: Annotated[Text, Field(max_length=60)] = ""  # an operator's own token says who they are


class Answer(Signed):
    text: Text
    id: Id | None = None


@router.get("/desk")
async def overview(request: Request) -> dict[str, Any]:
    service = service_of(request)
    return {
        "bot": service.assistant.settings.bot.name,
        "name": operator_name(request),
        "is_admin": is_admin(request),
        "is_enabled": service.assistant.settings.can_hand_off,
        "waiting": sum(operator is None for *_, operator in await service.handoffs.waiting()),
        "messages": await service.transact("", lambda sql, _: desk.left_messages(sql)),
    }


@router.delete("/desk/messages/{conversation}", status_code=204)
async def dismiss_message(request: Request, conversation: str) -> None:
    await service_of(request).transact(conversation, desk.dismiss_message)


@router.get("/handoffs")
async def queue(request: Request) -> Any:
    return await service_of(request).handoffs.queue()


@router.get("/handoffs/{conversation}")
async def transcript(request: Request, conversation: str) -> Any:
    if operator_name(request):
        await service_of(request).transact(conversation, desk.require_on_the_desk)
    return await service_of(request).transact(conversation, records.export)


@router.post("/handoffs/{conversation}/claim", status_code=204)
async def claim(request: Request, conversation: str) -> None:
    if not (name := operator_name(request) or (await body(request, Signed)).name.strip()):
        raise Refusal("bad_request", "Give your name, so that the visitor sees who has joined.")
    await service_of(request).handoffs.take(conversation, name)


@router.post("/handoffs/{conversation}/messages")
async def answer(request: Request, conversation: str) -> OperatorEvent:
    said = await body(request, Answer)
    if not said.text.strip():
        raise Refusal("bad_request", "The text is empty.")
    name = operator_name(request) or said.name.strip()
    return await service_of(request).handoffs.say(conversation, said.text.strip(), name, said.id)


@router.delete("/handoffs/{conversation}", status_code=204)
async def hand_back(request: Request, conversation: str) -> None:
    await service_of(request).handoffs.hand_back(conversation)
