"""One connection on one thread. Work that arrives together shares a transaction, and so an fsync."""

import asyncio
import os
import queue
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from models.errors import ChinwagError

T = TypeVar("T")
CHANNEL = "chinwag"


class StoreUnavailable(Exception):
    """Nothing is known to have been stored: the disk is full, or the database is away."""


class Connection:
    """What differs between the databases. SQL uses ? for values, {now} for the clock and {lock} for a row lock."""

    errors: tuple[type[Exception], ...]
    begin: str
    _fragments: dict[str, str]
    _raw: Any

    def __call__(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        cursor = self._raw.execute(self._translated(sql), values)
        return list(cursor.fetchall()) if cursor.description else []

    def _translated(self, sql: str) -> str:
        return sql.format_map(self._fragments)

    def notify(self, conversation: str) -> None:
        """Tells other servers, where the database can."""

    def lock_schema(self) -> None:
        """Keeps two servers from migrating at once."""

    def close(self) -> None:
        self._raw.close()


class Sqlite(Connection):
    errors = (sqlite3.Error, OSError)
    begin = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        self._fragments = {"now": "((julianday('now') - 2440587.5) * 86400)", "lock": ""}
        if not path.exists():  # closing a second handle on an open database would drop its locks
            os.close(os.open(path, os.O_CREAT, 0o600))
        self._raw = sqlite3.connect(path, timeout=5, isolation_level=None)
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON"):
            self(f"PRAGMA {pragma}")


class Postgres(Connection):
    begin = "BEGIN"

    def __init__(self, url: str) -> None:
        self._fragments = {"now": "extract(epoch FROM clock_timestamp())::float8", "lock": "FOR UPDATE"}
        self._raw = self.connect(url)
        import psycopg

        self.errors = (psycopg.Error,)

    @staticmethod
    def connect(url: str) -> Any:
        import psycopg

        # Transaction poolers do not keep prepared statements.
        return psycopg.connect(url, autocommit=True, prepare_threshold=None, connect_timeout=5, tcp_user_timeout=15_000)

    def _translated(self, sql: str) -> str:
        return super()._translated(sql).replace("?", "%s")

    def notify(self, conversation: str) -> None:
        self("SELECT pg_notify(?, ?)", CHANNEL, conversation)

    def lock_schema(self) -> None:
        self("SELECT pg_advisory_xact_lock(hashtext(?))", CHANNEL)


@dataclass
class _Job:
    key: str
    work: Callable[[Connection], Any]
    done: asyncio.Future[Any]


class Database:
    def __init__(self, url: str, folder: Path) -> None:
        self._url, self._is_postgres = url, url.startswith(("postgresql://", "postgres://"))
        if not self._is_postgres and not url.startswith("sqlite:///"):
            raise ChinwagError("[store] url must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE.")
        self._path = folder / url.removeprefix("sqlite:///")
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._connection: Connection | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="store", daemon=True)
        self._thread.start()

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
        job = _Job(key, work, asyncio.get_running_loop().create_future())
        self._jobs.put(job)
        return job.done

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
        self._jobs.put(None)
        await asyncio.to_thread(self._thread.join, 10)

    def _serve(self) -> None:
        while True:
            waiting = [self._jobs.get()]
            while len(waiting) < 200 and not self._jobs.empty():
                waiting.append(self._jobs.get())
            # Every server takes row locks in the same order, so none can deadlock with another.
            if jobs := sorted(filter(None, waiting), key=lambda job: job.key):
                outcomes = self._attempt(jobs)
                with suppress(RuntimeError):  # the loop has closed
                    jobs[0].done.get_loop().call_soon_threadsafe(_resolve, jobs, outcomes)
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
            return [StoreUnavailable(str(error).partition("\n")[0]) if isinstance(error, sql.errors) else error]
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
                self._connection(self._connection.begin)
                return self._connection
            except self._connection.errors:  # the database may have restarted
                self._disconnect()
        self._connection = Postgres(self._url) if self._is_postgres else Sqlite(self._path)
        self._connection(self._connection.begin)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(*self._connection.errors):
                self._connection.close()
        self._connection = None


def _resolve(jobs: Sequence[_Job], outcomes: list[Any]) -> None:
    for job, outcome in zip(jobs, outcomes, strict=True):
        if job.done.cancelled():
            continue
        if isinstance(outcome, Exception):
            job.done.set_exception(outcome)
        else:
            job.done.set_result(outcome)
