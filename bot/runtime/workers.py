"""Further processes that take quick turns when this one is busy.

The networks run on every core by themselves, but the Python around them does not. A worker only turns a state and
a text into a state and a reply. The store, the limits, the metrics, the generator and the author's actions stay in
the server's own process, so a worker can be lost or replaced at any moment.
"""

import asyncio
import logging
import pickle
import time
from collections import deque
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from bot import workload
from bot.dialogue.state import Reply, State
from bot.runtime.assistant import Assistant
from models import runtime

SIZE_BYTES = 4  # before each pickle
_MOST_IN_HAND = 2  # one being answered, and the next
_PATIENCE = 2  # seconds, after which the server answers the turn itself
_RESTART_SECONDS = 10
log = logging.getLogger("chinwag")


class Answered(NamedTuple):
    state: State
    reply: Reply
    question: str  # as it would stand alone


def framed(value: object) -> bytes:
    content = pickle.dumps(value)
    return len(content).to_bytes(SIZE_BYTES) + content


class _Worker:
    def __init__(self, assistant: Assistant) -> None:
        self.in_hand: deque[asyncio.Future[Answered | None]] = deque()
        self._input: asyncio.StreamWriter | None = None  # once it is ready
        self._started = time.monotonic()
        self.life = asyncio.create_task(self._live(assistant))

    @property
    def has_room(self) -> bool:
        return self._input is not None and len(self.in_hand) < _MOST_IN_HAND

    @property
    def is_due_again(self) -> bool:
        """It has ended. One that cannot start is not tried at every turn."""
        return self.life.done() and time.monotonic() > self._started + _RESTART_SECONDS

    def ask(self, state: State, text: str, at: datetime) -> asyncio.Future[Answered | None]:
        assert self._input
        self._input.write(framed((state.model_dump_json(), text, at)))
        self.in_hand.append(answer := asyncio.get_running_loop().create_future())
        return answer

    async def _live(self, assistant: Assistant) -> None:
        how, pipe = runtime.module_process("bot.runtime.worker"), asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *how["args"], env=how["env"], stdin=pipe, stdout=pipe, start_new_session=True
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(framed((assistant.folder, assistant.settings, assistant.knowledge.fingerprint)))
            await _received(process.stdout)
            self._input = process.stdin
            while True:
                answer = await _received(process.stdout)
                _settle(self.in_hand.popleft(), answer)
        except asyncio.IncompleteReadError:
            log.warning("A worker has ended; the server answers its turns")
        finally:
            self._input = None
            while self.in_hand:
                _settle(self.in_hand.popleft(), None)
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _received(output: asyncio.StreamReader) -> Answered | None:
    size = int.from_bytes(await output.readexactly(SIZE_BYTES))
    answer: Answered | None = pickle.loads(await output.readexactly(size))
    return answer


def _settle(waiting: asyncio.Future[Answered | None], answer: Answered | None) -> None:
    if not waiting.done():
        waiting.set_result(answer)


class Workers:
    """They are started by the first load that needs them, and again after a new build or the loss of one."""

    def __init__(self) -> None:
        self._assistant: Assistant | None = None
        self._workers: list[_Worker] = []

    async def respond(self, assistant: Assistant, state: State, text: str, at: datetime) -> Answered | None:
        """None if the server should answer it itself."""
        if not workload.QUICK.in_hand or not assistant.pipeline.may_be_quick(state, text):
            return None
        if assistant is not self._assistant or any(worker.is_due_again for worker in self._workers):
            self._replace(assistant)
        if not (free := [worker for worker in self._workers if worker.has_room]):
            return None
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                return await min(free, key=lambda worker: len(worker.in_hand)).ask(state, text, at)
        return None

    def _replace(self, assistant: Assistant) -> None:
        for worker in self._workers:
            worker.life.cancel()
        # The networks' threads and the store fill the other half of the cores.
        processes = assistant.settings.server.workers or runtime.cores() // 2
        self._assistant, self._workers = assistant, [_Worker(assistant) for _ in range(processes - 1)]

    async def close(self) -> None:
        for worker in self._workers:
            worker.life.cancel()
        await asyncio.gather(*(worker.life for worker in self._workers), return_exceptions=True)
