"""The note that goes with each hand-off, to the operators' queue and to the webhook."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from bot.dialogue.events import Refusal
from bot.http import http_client
from bot.runtime.store import records
from bot.tools import briefing

Note = dict[str, Any]


class Handoffs:
    def __init__(self, stored: Callable[..., Awaitable[Any]]) -> None:
        self._stored = stored
        self._notes: dict[tuple[str, float, int], Note] = {}  # of those waiting, as the queue is asked for often

    async def note(self, conversation: str) -> Note:
        state, events = await self._stored(conversation, records.latest)
        facts = await asyncio.to_thread(briefing.facts_of, briefing.from_events(events), state.memory)
        return {
            "conversation": conversation,
            "summary": facts.summary(),
            "facts": facts.model_dump(),
            "memory": state.memory,
            "forms": [{"skill": run.skill, "slots": run.slots} for run in state.forms],
            "recent": state.history,
        }

    async def queue(self) -> list[Note]:
        notes = {}
        for waiting in await self._stored("", lambda sql, _: records.handoff_queue(sql)):
            conversation, since, seq = waiting
            with suppress(Refusal):  # deleted meanwhile
                notes[waiting] = self._notes.get(waiting) or await self.note(conversation) | {
                    "since": since,
                    "seq": seq,
                }
        self._notes = notes
        return list(notes.values())

    async def announce(self, conversation: str, webhook: str) -> None:
        import httpx

        if not webhook:
            return
        for pause in (0, 1, 4):
            await asyncio.sleep(pause)
            with suppress(httpx.HTTPError, Refusal):
                (await http_client().post(webhook, json=await self.note(conversation), timeout=4)).raise_for_status()
                return
        logging.getLogger("chinwag").error(
            "The hand-off webhook failed three times; the conversation is still in the queue"
        )
