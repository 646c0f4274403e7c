"""Hand-offs: the note that goes with each, what operators do, and what the visitor is told meanwhile."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from bot.content.wording import Wording
from bot.dialogue.events import OperatorEvent, Refusal
from bot.dialogue.state import State
from bot.http import http_client
from bot.runtime.assistant import Assistant
from bot.runtime.feed import Feed
from bot.runtime.store import desk, records, turns
from bot.tools import briefing

Note = dict[str, Any]
_WITH_NOBODY_THERE = 30  # seconds that a visitor waits when no one has been watching the queue


class Handoffs:
    def __init__(self, stored: Callable[..., Awaitable[Any]], feed: Feed, assistant: Callable[[], Assistant]) -> None:
        self._stored, self._feed, self._assistant = stored, feed, assistant
        self._notes: dict[tuple[Any, ...], Note] = {}  # of those waiting, as the queue is asked for often

    async def note(self, conversation: str) -> Note:
        state, events = await self._stored(conversation, records.latest)
        facts = await asyncio.to_thread(briefing.facts_of, briefing.from_events(events), state.memory)
        facts.outcomes = state.outcomes | {run.skill: "left open" for run in state.forms}
        return {
            "conversation": conversation,
            "summary": facts.summary(),
            "facts": facts.model_dump(),
            "memory": state.memory,
            "forms": [{"skill": run.skill, "slots": run.slots} for run in state.forms],
            "recent": state.history,
        } | ({"left": state.left} if state.left else {})

    async def waiting(self) -> list[tuple[str, float, int, str | None]]:
        """Asking shows that somebody is at the desk."""
        found: list[tuple[str, float, int, str | None]] = await self._stored("", lambda sql, _: desk.queue(sql))
        with suppress(Refusal):
            await self._stored("", lambda sql, _: desk.seen(sql))
        return found

    async def queue(self) -> list[Note]:
        notes = {}
        for waiting in await self.waiting():
            conversation, since, seq, operator = waiting
            with suppress(Refusal):  # deleted meanwhile
                known = self._notes.get(waiting) or await self.note(conversation)
                notes[waiting] = known | {"since": since, "seq": seq, "operator": operator}
        self._notes = notes
        return list(notes.values())

    def forget(self) -> None:
        self._notes = {}

    async def take(self, conversation: str, name: str) -> None:
        say = await self._wording(conversation)
        await self._change(conversation, desk.take, name, say("joined", name=name))

    async def say(self, conversation: str, text: str, name: str = "", message_id: str | None = None) -> OperatorEvent:
        notice = (await self._wording(conversation))("joined", name=name)
        event: OperatorEvent = await self._change(
            conversation, desk.say, OperatorEvent(text=text, name=name), message_id, notice
        )
        return event

    async def hand_back(self, conversation: str) -> None:
        say = await self._wording(conversation)
        await self._change(conversation, desk.hand_back, OperatorEvent(text=say("back_with_bot"), kind="left"))

    async def give_up_on_overdue(self) -> None:
        settings = self._assistant().settings.handoff
        unwatched = settings.wait_seconds if settings.webhook else _WITH_NOBODY_THERE
        with suppress(Refusal):
            for conversation in await self._stored(
                "", lambda sql, _: desk.overdue(sql, settings.wait_seconds, unwatched)
            ):
                say = await self._wording(conversation)
                await self._change(conversation, desk.give_up, OperatorEvent(text=say("unattended"), kind="unattended"))

    async def _wording(self, conversation: str) -> Wording:
        language = State.model_validate_json((await self._stored(conversation, turns.lock))[1]).language
        return Wording(language or self._assistant().languages[0], self._assistant().knowledge.content)

    async def _change(self, conversation: str, work: Callable[..., Any], *arguments: Any) -> Any:
        result = await self._stored(conversation, work, *arguments)
        self._feed.changed(conversation)
        return result

    async def announce(self, conversation: str) -> None:
        import httpx

        if not (webhook := self._assistant().settings.handoff.webhook):
            return
        for pause in (0, 1, 4):
            await asyncio.sleep(pause)
            with suppress(httpx.HTTPError, Refusal):
                (await http_client().post(webhook, json=await self.note(conversation), timeout=4)).raise_for_status()
                return
        logging.getLogger("chinwag").error(
            "The hand-off webhook failed three times; the conversation is still in the queue"
        )
