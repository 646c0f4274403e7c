"""Rasa's REST channel and parser, for clients that were written for it."""

import secrets
from typing import Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel

from bot import workload
from bot.content.material import topic_name
from bot.content.passages import Passage
from bot.runtime.assistant import Assistant
from bot.runtime.service import conversation_id
from bot.runtime.store import turns
from web.protocol import Id, Text, TextRequest
from web.requests import body, require_api_key, service_of


class RestMessage(BaseModel):
    sender: Id | int = "default"
    message: Text
    metadata: dict[str, Any] | None = None


async def _authorised(request: Request) -> None:
    # A sender names a conversation without proving who owns it, so only a trusted caller may.
    require_api_key(request, request.query_params.get("token", ""))


router = APIRouter(dependencies=[Depends(_authorised)])


@router.post("/webhooks/rest/webhook")
async def rest_channel(request: Request) -> list[dict[str, Any]]:
    service, incoming = service_of(request), await body(request, RestMessage)
    service.check_length(incoming.message)
    conversation = f"rasa-{conversation_id(str(incoming.sender))}"  # no token hashes to this
    await service.transact(conversation, turns.create, str(incoming.sender))
    reply = await service.ask(conversation, secrets.token_hex(8), incoming.message, incoming.metadata or {})
    buttons = {"buttons": [{"title": title, "payload": title} for title in reply.buttons]} if reply.buttons else {}
    said = [{"text": reply.text, **buttons}] if reply.text else []
    return [{"recipient_id": incoming.sender} | own for own in (*said, *({"custom": own} for own in reply.custom))]


@router.post("/model/parse")
async def parse(request: Request) -> dict[str, Any]:
    service, text = service_of(request), (await body(request, TextRequest)).text
    service.check_length(text)
    return await workload.lane_for(text, False)(_parsed, service.assistant, text)


def _parsed(assistant: Assistant, text: str) -> dict[str, Any]:
    message = assistant.analysis(text)
    rasa = assistant.pipeline.rasa
    judged = assistant.topics(message)
    intent = assistant.intent(message, judged)
    fallback = {"name": "nlu_fallback", "confidence": round(1 - max((own.chance for own in judged), default=0), 3)}
    best: dict[str, Any] = vars(intent) if intent else fallback
    others = [
        (topic_name(topic), own.chance)
        for own in judged[:4]
        if not isinstance(topic := own.candidate.source, Passage) and topic_name(topic) != best["name"]
    ]
    left, total = min(1 - best["confidence"], best["confidence"]), sum(score for _, score in others) or 1
    return {
        "text": text,
        "intent": best,
        "entities": [
            {"entity": e.label, "start": e.start, "end": e.end, "value": e.value, "extractor": "chinwag"}
            for e in message.entities
        ]
        if not rasa
        else [own | {"extractor": "chinwag"} for own in rasa.entities(message, best["name"])],
        "text_tokens": [token[:2] for token in message.tokens],
        "intent_ranking": [best, *({"name": name, "confidence": left * score / total} for name, score in others)],
        "response_selector": {"all_retrieval_intents": [], "default": _NO_SELECTION},
    }


_NO_SELECTION = {
    "response": {"responses": None, "confidence": 0.0, "intent_response_key": None, "utter_action": "utter_None"},
    "ranking": [],
}
