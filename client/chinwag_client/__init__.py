"""An async client for chinwag. It reconnects, resumes, and resends whatever was not acknowledged."""

import asyncio
import json
import random
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake

__all__ = ["Client", "Frame", "Refused"]
Frame = dict[str, Any]
_RETRYABLE = ("unavailable", "rate_limited")
_MAX_FRAME = 64 * 1024


class Refused(Exception):
    """The server turned something down for good."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Client:
    """`async with Client("http://127.0.0.1:8000") as bot: reply = await bot.ask("hi")`

    `on_event` gets each delta, and each stored event once and in order.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        after: int = 0,
        on_event: Callable[[Frame], object] | None = None,
        connect_timeout: float = 30,
    ) -> None:
        self.token, self.seq = token, after
        self._url = url.replace("http", "ws", 1).rstrip("/") + "/v1/ws" if url.startswith("http") else url
        self._on_event, self._connect_timeout = on_event, connect_timeout
        self._outbox: dict[str, str] = {}  # frames by message id, oldest first
        self._replies: dict[str, asyncio.Future[Frame]] = {}
        self._socket: ClientConnection | None = None
        self._sent: str | None = None
        self._welcomed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._stay_connected())
        welcomed = asyncio.create_task(self._welcomed.wait())
        await asyncio.wait([self._task, welcomed], timeout=self._connect_timeout, return_when=asyncio.FIRST_COMPLETED)
        welcomed.cancel()
        if self._task.done():
            self._task.result()
        if not self._welcomed.is_set():
            await self.__aexit__()
            raise ConnectionError(f"No chinwag server answered at {self._url}.")
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def ask(self, text: str) -> Frame:
        """The `reply` event. It waits through restarts; cancelling the call cancels the message."""
        message_id = secrets.token_hex(9)
        frame = json.dumps({"type": "message", "id": message_id, "text": text}, ensure_ascii=False)
        if len(frame.encode()) > _MAX_FRAME:
            raise Refused("too_long", f"The message is larger than {_MAX_FRAME // 1024} KiB.")
        reply = self._replies[message_id] = asyncio.Future[Frame]()
        self._outbox[message_id] = frame
        try:
            await self._flush()
            either: list[asyncio.Future[Any]] = [reply, self._task]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not reply.done():
                self._task.result()
            return reply.result()
        except asyncio.CancelledError:
            await self._write(json.dumps({"type": "cancel", "id": message_id}))
            raise
        finally:
            self._outbox.pop(message_id, None)
            del self._replies[message_id]

    async def _stay_connected(self) -> None:
        failures = 0
        while True:
            with suppress(OSError, EOFError, ConnectionClosed, InvalidHandshake):
                async with connect(self._url, compression=None, max_size=None) as socket:
                    await socket.send(
                        json.dumps({"type": "hello", "protocol": 1, "token": self.token, "after": self.seq})
                    )
                    async for text in socket:
                        await self._receive(json.loads(text), socket)
                        failures *= self._socket is None
                        await self._flush()
            self._socket, failures = None, failures + 1
            await asyncio.sleep(min(5, 0.05 * 2 ** min(failures, 8)) * random.uniform(0.5, 1))

    async def _receive(self, frame: Frame, socket: ClientConnection) -> None:
        reply = self._replies.get(frame.get("to", ""))
        if frame["type"] == "welcome":
            self.token, self._socket, self._sent = frame["token"], socket, None
            self._welcomed.set()
        elif frame["type"] == "error" and frame["code"] in _RETRYABLE:
            await asyncio.sleep(0.5)
            self._sent = None
        elif frame["type"] == "error":
            if not frame.get("to"):
                raise Refused(frame["code"], frame["message"])
            if reply and not reply.done():
                self._outbox.pop(frame["to"], None)
                reply.set_exception(Refused(frame["code"], frame["message"]))
        elif frame.get("seq", self.seq + 1) > self.seq:
            self.seq = frame.get("seq", self.seq)
            self._outbox.pop(frame.get("id", ""), None)
            if reply and frame["type"] == "reply":
                reply.set_result(frame)
            if self._on_event:
                self._on_event(frame)

    async def _flush(self) -> None:
        """One at a time, so that a refused message is never overtaken by the next."""
        if self._socket and (first := next(iter(self._outbox), None)) and first != self._sent:
            self._sent = first
            await self._write(self._outbox[first])

    async def _write(self, frame: str) -> None:
        with suppress(ConnectionClosed):  # the reconnection sends it again
            if self._socket:
                await self._socket.send(frame)
