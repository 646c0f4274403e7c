"""A few connections, each on a thread. Work that arrives together on one shares a transaction, and so an fsync."""

import asyncio
import queue
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bot.runtime.store.connections import CHANNEL, Connection, Postgres, Sqlite
from models.errors import ChinwagError

T = TypeVar("T")
_POSTGRES_WRITERS = 3


class StoreUnavailable(Exception):
    """Nothing is known to have been stored: the disk is full, or the database is away."""


class _Blocked(StoreUnavailable):
    """Another server holds the conversation's lock."""


@dataclass
class _Job:
    key: str
    work: Callable[[Connection], Any]
    done: asyncio.Future[Any]
    deadline: float  # until which it waits for another server's lock


class Database:
    def __init__(self, url: str, folder: Path, lease_seconds: float = 5) -> None:
        self._url, self._is_postgres = url, url.startswith(("postgresql://", "postgres://"))
        if not self._is_postgres and not url.startswith("sqlite:///"):
            raise ChinwagError("[store] url must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE.")
        self._path = folder / url.removeprefix("sqlite:///")
        self._patience = 2 * lease_seconds + 1
        self._closed = threading.Event()
        self.has_deleted = threading.Event()  # set it, and the next transaction is followed by a scrub

        def connect() -> Connection:
            return Postgres(url, lease_seconds) if self._is_postgres else Sqlite(self._path)

        # SQLite has one writer. On PostgreSQL the first is for work on no one conversation, which no row can hold up.
        writers = 1 + _POSTGRES_WRITERS if self._is_postgres else 1
        self._writers = [_Lane(connect, self.has_deleted) for _ in range(writers)]
        self._reader = _Lane(connect, None)

    @property
    def name(self) -> str:
        """For messages: without the password."""
        return (
            f"PostgreSQL at {self._url.partition('://')[2].rpartition('@')[2].partition('?')[0]}"
            if self._is_postgres
            else str(self._path)
        )

    def run(self, key: str, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        """Resolves once `work` is committed. `key` names the conversation that it locks."""
        lanes = self._writers[1:] if key and self._is_postgres else self._writers[:1]
        return lanes[zlib.crc32(key.encode(errors="replace")) % len(lanes)].submit(key, work, self._patience)

    def read(self, work: Callable[[Connection], T]) -> asyncio.Future[T]:
        """For a long look at many conversations. It holds up no message."""
        return self._reader.submit("", work, 0)

    def listen(self, on_change: Callable[[str], object]) -> None:
        """Calls back with the id of each conversation that a server has changed. Some may be missed."""
        loop = asyncio.get_running_loop()

        def receive() -> None:
            while not self._closed.is_set():
                with suppress(Exception), Postgres.connect(self._url) as connection:  # polling covers any gap
                    connection.execute(f"LISTEN {CHANNEL}")
                    while not self._closed.is_set():
                        for notice in connection.notifies(timeout=1):
                            loop.call_soon_threadsafe(on_change, notice.payload)
                self._closed.wait(1)

        if self._is_postgres:
            threading.Thread(target=receive, name="store listener", daemon=True).start()

    async def close(self) -> None:
        self._closed.set()
        for lane in (self._reader, *self._writers):
            await asyncio.to_thread(lane.close)


class _Lane:
    def __init__(self, connect: Callable[[], Connection], has_deleted: threading.Event | None) -> None:
        """With no `has_deleted`, it only reads."""
        self._connect, self._has_deleted = connect, has_deleted
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._connection: Connection | None = None
        self._thread = threading.Thread(target=self._serve, name="store", daemon=True)
        self._thread.start()

    def submit(self, key: str, work: Callable[[Connection], T], patience: float) -> asyncio.Future[T]:
        job = _Job(key, work, asyncio.get_running_loop().create_future(), time.monotonic() + patience)
        self._jobs.put(job)
        return job.done

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(10)

    def _serve(self) -> None:
        while True:
            waiting = [self._jobs.get()]
            while len(waiting) < 200 and not self._jobs.empty():
                waiting.append(self._jobs.get())
            # Every server takes row locks in the same order, so none can deadlock with another.
            if jobs := sorted(filter(None, waiting), key=lambda job: job.key):
                outcomes = self._attempt(jobs)
                self._scrub()
                with suppress(RuntimeError):  # the loop has closed
                    jobs[0].done.get_loop().call_soon_threadsafe(self._resolve, jobs, outcomes)
            if None in waiting:
                self._disconnect()
                return

    def _attempt(self, jobs: Sequence[_Job]) -> list[Any]:
        """Each job's result or exception."""
        try:
            sql = self._begin()
        except Exception as error:
            return [StoreUnavailable(str(error).strip().partition("\n")[0])] * len(jobs)
        try:
            results = [job.work(sql) for job in jobs]
        except Exception as error:
            with suppress(*sql.errors):
                sql("ROLLBACK")
            if len(jobs) > 1:  # one job's failure is not its neighbours'
                return [self._attempt([job])[0] for job in jobs]
            unavailable = _Blocked if sql.is_blocked(error) else StoreUnavailable
            return [unavailable(str(error).partition("\n")[0]) if isinstance(error, sql.errors) else error]
        try:
            sql("COMMIT")
        except sql.errors as error:
            with suppress(*sql.errors):
                sql("ROLLBACK")
            return [StoreUnavailable(str(error).partition("\n")[0])] * len(jobs)
        return results

    def _begin(self) -> Connection:
        if self._connection:
            try:
                self._connection(self._connection.begin if self._has_deleted else self._connection.begin_reading)
                return self._connection
            except self._connection.errors:  # the database may have restarted
                self._disconnect()
        self._connection = self._connect()
        self._connection(self._connection.begin if self._has_deleted else self._connection.begin_reading)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(*self._connection.errors):
                self._connection.close()
        self._connection = None

    def _scrub(self) -> None:
        if self._connection and self._has_deleted and self._has_deleted.is_set():
            with suppress(*self._connection.errors):
                if self._connection.scrub():
                    self._has_deleted.clear()

    def _resolve(self, jobs: Sequence[_Job], outcomes: list[Any]) -> None:
        for job, outcome in zip(jobs, outcomes, strict=True):
            if job.done.cancelled():
                continue
            if isinstance(outcome, _Blocked) and time.monotonic() < job.deadline:
                job.done.get_loop().call_later(0.5, self._jobs.put, job)
            elif isinstance(outcome, Exception):
                job.done.set_exception(outcome)
            else:
                job.done.set_result(outcome)
