"""One websocket: the hello, then frames in and events out until either side ends."""

import asyncio
import json
from contextlib import suppress

from pydantic import BaseModel
from starlette.websockets import WebSocket, WebSocketDisconnect

from bot.dialogue.events import Refusal, unknown_conversation
from bot.runtime import metrics
from bot.runtime.feed import Listener
from bot.runtime.service import Service, conversation_id
from bot.runtime.store import records, turns
from web.guard import error_of
from web.limits import Limits, client_of
from web.protocol import Cancel, ClientFrame, Feedback, Hello, Say, Welcome, read_frame

HELLO_SECONDS = 10


class Session:
    def __init__(self, socket: WebSocket, service: Service, limits: Limits) -> None:
        self._socket, self._service, self._limits = socket, service, limits
        self._client = client_of(socket)

    async def run(self) -> None:
        await self._socket.accept()
        with suppress(WebSocketDisconnect, RuntimeError):  # Starlette's word for sending after a close
            try:
                with self._limits.connection(self._client), metrics.WEBSOCKETS.track_inprogress():
                    await self._converse()
            except Refusal as refusal:
                await self._end(refusal)

    async def _converse(self) -> None:
        try:
            async with asyncio.timeout(HELLO_SECONDS):
                hello = read_frame(await self._receive())
        except TimeoutError:
            hello = None
        if not isinstance(hello, Hello):
            raise Refusal("bad_request", 'Begin with {"type": "hello", "protocol": 1}.')
        self._limits.spend("requests" if hello.token else "new conversations", self._client)
        token = hello.token or await self._service.create()
        conversation = conversation_id(token)
        # Subscribing before reading leaves no gap between the replay and what follows.
        with self._service.feed.listen(conversation, hello.after) as listener:
            seq = (await self._service.transact(conversation, turns.lock))[0] if hello.token else 0
            if hello.after > seq:
                raise Refusal("bad_after", f"The conversation ends at seq {seq}; it has nothing after {hello.after}.")
            await self._send(Welcome(token=token, seq=seq))
            if hello.after < seq:
                listener.catch_up()
            forwarding = asyncio.create_task(self._forward(listener))
            try:
                while True:
                    text = await self._receive()
                    try:
                        await self._handle(read_frame(text), conversation, listener)
                    except Refusal as refusal:
                        await self._send(error_of(refusal, _id_in(text)))
            finally:
                forwarding.cancel()

    async def _handle(self, frame: ClientFrame, conversation: str, listener: Listener) -> None:
        self._limits.spend("messages" if isinstance(frame, Say) else "requests", self._client)
        if isinstance(frame, Say):
            delivered = listener.seq
            events, is_new = await self._service.send(conversation, frame.id, frame.text)
            if is_new:  # the feed acknowledges it
                return
            # Later events are on their way in order; sending one early would make the client skip others.
            for event in (event for event in events if event.seq <= delivered):
                await self._send(event)
        elif isinstance(frame, Cancel):
            await self._service.cancel(conversation, frame.id)
        elif isinstance(frame, Feedback):
            await self._service.transact(conversation, records.rate, frame.seq, frame.helpful)
        else:
            raise Refusal("bad_request", "This connection has already said hello.")

    async def _forward(self, listener: Listener) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            try:
                while True:
                    await self._send(await listener.next())
            except Refusal:
                await self._end(unknown_conversation())

    async def _receive(self) -> str | bytes:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return message.get("text") or message.get("bytes") or ""

    async def _send(self, frame: BaseModel) -> None:
        await self._socket.send_text(frame.model_dump_json())

    async def _end(self, refusal: Refusal) -> None:
        await self._send(error_of(refusal))
        await self._socket.close(1013 if refusal.code in ("unavailable", "rate_limited") else 1008)


def _id_in(frame: str | bytes) -> str | None:
    """Even a frame that was refused as malformed may say which message it was."""
    with suppress(ValueError, AttributeError, RecursionError):
        if isinstance(found := json.loads(frame).get("id"), str) and found.isprintable():
            return found[:200]
    return None
