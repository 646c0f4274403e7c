"""What the bot missed, grouped by meaning."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
from fastapi import APIRouter, Request

from bot.content.material import topic_name
from bot.dialogue.events import Refusal
from bot.retrieval.knowledge import Knowledge
from bot.runtime.service import Service
from bot.runtime.store import review
from models.encoder import sentence_encoder
from models.weights import Array
from nlu.tokens import content_words
from web.requests import service_of

router = APIRouter()
_SAME_MEANING, _WORTH_SUGGESTING = 0.65, 0.45  # cosines
_GROUPS, _MESSAGES = 15, 30  # on a page, and in each group
_WARMING_SECONDS = 30


class Inbox:
    """It keeps each message's vector, but not its words, so that the view opens at once."""

    def __init__(self, service: Service) -> None:
        self._service, self._encoder = service, ""
        self._vectors: dict[review.Key, Array] = {}
        self._groups: list[list[review.Key]] = []
        self._lock = asyncio.Lock()

    async def keep_warm(self) -> None:
        while True:
            await asyncio.sleep(_WARMING_SECONDS)
            with suppress(Refusal):
                await self.groups()

    async def groups(self) -> list[list[review.Key]]:
        """The largest first, and in each its most typical message first."""
        async with self._lock:
            keys, encoder = await self._service.read(review.inbox), self._service.assistant.knowledge.content.encoder
            known = self._vectors if encoder == self._encoder else {}
            if set(keys) == known.keys():
                return self._groups
            new = await self._service.read(review.exchanges, [key for key in keys if key not in known])
            texts = [own["question"][:400] for own in new.values()]
            known = known | dict(
                zip(new, await asyncio.to_thread(sentence_encoder(encoder).vectors, texts), strict=True)
            )
            self._vectors, self._encoder = {key: known[key] for key in keys if key in known}, encoder
            self._groups = await asyncio.to_thread(self._grouped)
            return self._groups

    def _grouped(self) -> list[list[review.Key]]:
        keys, vectors, groups = list(self._vectors), np.array(list(self._vectors.values()), ndmin=2), []
        near = (vectors @ vectors.T >= _SAME_MEANING)[: len(keys), : len(keys)]
        neighbours, left = near.sum(axis=1), np.ones(len(keys), bool)
        while left.any():
            centre = int(np.where(left, neighbours, -1).argmax())
            members = np.flatnonzero(near[centre] & left)
            left[members] = False
            neighbours -= near[members].sum(axis=0)
            groups.append([keys[row] for row in members[np.argsort(-vectors[members] @ vectors[centre])]])
        return groups

    def nearest_topic(self, key: review.Key, text: str, knowledge: Knowledge) -> str:
        match = knowledge.indexes.topics(text, self._vectors[key]) if key in self._vectors else None
        return topic_name(knowledge.topics[match.topics[0]]) if match and match.closeness > _WORTH_SUGGESTING else ""


def _reason(exchange: dict[str, Any]) -> str:
    if exchange["helpful"] == 0:
        return "The customer said that it did not help."
    return "The bot had no answer." if exchange["reply"].get("source") == "unknown" else "The bot was not sure."


@router.get("/inbox")
async def read_inbox(request: Request, start: int = 0) -> dict[str, Any]:
    service, inbox = service_of(request), request.app.state.inbox
    groups, shown = await inbox.groups(), []
    for keys in groups[start : start + _GROUPS]:
        found = await service.read(review.exchanges, keys[:_MESSAGES])
        if not found:
            continue
        (key, first), words = next(iter(found.items())), Counter[str]()
        words.update(word for own in found.values() for word in dict.fromkeys(content_words(own["question"][:400])))
        shown.append(
            {
                "size": len(keys),
                "keywords": [word for word, _ in words.most_common(3)],
                "messages": [{"key": own_key, "question": own["question"][:400]} for own_key, own in found.items()],
                "example": [
                    *await service.read(review.turns_before, key[0], first["seq"]),
                    {"type": "user", "text": first["text"]},
                    first["reply"],
                ],
                "reason": _reason(first),
                "nearest": inbox.nearest_topic(key, first["question"][:400], service.assistant.knowledge),
            }
        )
    return {"total": len(groups), "groups": shown}
