"""The HTTP routes that anyone who can reach the bot may use."""

import asyncio
import secrets
from typing import Any

from fastapi import APIRouter, Request, Response, WebSocket
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot import workload
from bot.content.material import topic_label
from bot.content.wording import Wording
from bot.dialogue.events import Refusal
from bot.runtime.service import conversation_id
from bot.runtime.store import records
from models.ngram import split
from web import protocol
from web.guard import is_loopback
from web.requests import bearer, body, has_api_key, service_of, spend
from web.sockets import Session

router = APIRouter()


@router.websocket("/v1/ws")
async def converse(socket: WebSocket) -> None:
    await Session(socket, socket.app.state.service, socket.app.state.limits).run()


@router.post("/v1/messages")
async def send_message(request: Request) -> JSONResponse:
    service, message = service_of(request), await body(request, protocol.MessageRequest)
    if message.id and not message.token:
        raise Refusal("bad_request", "An id needs a token. Get one from POST /v1/conversations.")
    spend(request, "messages")
    service.check_length(message.text)
    if not message.token:
        spend(request, "new conversations")
    token = message.token or await service.create()
    reply = await service.ask(conversation_id(token), message.id or secrets.token_hex(8), message.text)
    return JSONResponse(reply.model_dump() | {"token": token})


@router.post("/v1/conversations")
async def create_conversation(request: Request) -> dict[str, str]:
    spend(request, "new conversations")
    return {"token": await service_of(request).create()}


@router.get("/v1/conversation")
async def export_conversation(request: Request) -> JSONResponse:
    spend(request, "messages")
    return JSONResponse(await service_of(request).transact(conversation_id(bearer(request)), records.export))


@router.delete("/v1/conversation", status_code=204)
async def delete_conversation(request: Request) -> None:
    spend(request, "messages")
    await service_of(request).delete(conversation_id(bearer(request)))


@router.post("/v1/analyze")
async def analyze(request: Request) -> JSONResponse:
    service, asked = service_of(request), await body(request, protocol.AnalyzeRequest)
    spend(request, "messages")
    service.check_length(asked.text)
    lane = workload.lane_for(asked.text, needs_a_network=False)
    return JSONResponse(await lane(service.assistant.analyze, asked.text, asked.parts))


@router.post("/v1/suggest")
async def suggest(request: Request) -> dict[str, list[str]]:
    typed = (await body(request, protocol.TextRequest)).text.lower()[-200:]
    spend(request, "requests")
    knowledge = service_of(request).assistant.knowledge
    predicted = await asyncio.to_thread(lambda: knowledge.typing_model.predict(split(typed), 8))
    return {"words": [word.strip() for word, _ in predicted if word[0] == " " and word[1].isalnum()][:3]}


@router.get("/v1/bot")
async def describe_bot(request: Request, languages: str = "") -> dict[str, Any]:
    """`languages` are the visitor's, as in es-MX,en."""
    assistant = service_of(request).assistant
    preferred, settings = [tag.partition("-")[0].lower() for tag in languages.split(",")], assistant.settings
    language = next((code for code in preferred if code in assistant.languages), assistant.languages[0])
    say = Wording(language, assistant.knowledge.content)
    return {
        "name": settings.bot.name,
        "language": language,
        "leave": say("leave"),
        "greeting": say("greet"),
        "buttons": [say.authored(topic_label(topic)) for topic in assistant.knowledge.starters],
        "message_characters": settings.limits.message_characters,
        "speech_seconds": settings.speech.seconds if settings.speech.enabled else 0,
    }


@router.get("/v1/schema")
async def protocol_schema() -> dict[str, Any]:
    return protocol.schema()


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "alive"}


@router.get("/readyz")
async def ready(request: Request) -> JSONResponse:
    service = service_of(request)
    await service.transact("", lambda sql, _: records.probe(sql))
    status = "draining" if service.draining else request.app.state.models
    return JSONResponse({"status": status}, 200 if status == "ready" else 503)


@router.get("/metrics")
async def prometheus(request: Request) -> Response:
    local = request.client and is_loopback(request.client.host) and "x-forwarded-for" not in request.headers
    if not (local or has_api_key(request)):
        raise Refusal("unauthorized", "From another machine, send the server's API key as a bearer token.")
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
