"""A connection to SQLite or PostgreSQL, behind one interface."""

import os
import sqlite3
from pathlib import Path
from typing import Any

CHANNEL = "chinwag"


class Connection:
    """What differs between the databases. SQL uses ? for values, {now} for the clock and {lock} for a row lock."""

    errors: tuple[type[Exception], ...]
    begin: str
    begin_reading = "BEGIN"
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

    def is_blocked(self, error: Exception) -> bool:
        """Whether the error means only that another server holds a row's lock."""
        return False

    def scrub(self) -> bool:
        """Outside a transaction, clears deleted text from the database's log. False if it must be tried again."""
        return True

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

    def scrub(self) -> bool:
        self("PRAGMA busy_timeout=100")  # a long read must not hold up messages
        try:
            return not self("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self("PRAGMA busy_timeout=5000")


class Postgres(Connection):
    def __init__(self, url: str, lease_seconds: float) -> None:
        # A frozen server loses its locks with its lease, and meanwhile nobody waits long for them.
        idle = f"SET LOCAL idle_in_transaction_session_timeout = {int(1000 * max(lease_seconds, 1))}"
        self.begin, self.begin_reading = f"BEGIN; {idle}; SET LOCAL lock_timeout = 200", f"BEGIN; {idle}"
        self._fragments = {"now": "extract(epoch FROM clock_timestamp())::float8", "lock": "FOR UPDATE"}
        self._raw = self.connect(url)
        import psycopg

        self.errors = (psycopg.Error,)

    @staticmethod
    def connect(url: str) -> Any:
        import psycopg

        # Transaction poolers do not keep prepared statements.
        return psycopg.connect(
            url,
            autocommit=True,
            prepare_threshold=None,
            connect_timeout=5,
            tcp_user_timeout=15_000,
            keepalives_idle=10,
            keepalives_interval=5,
            keepalives_count=3,
        )

    def _translated(self, sql: str) -> str:
        return super()._translated(sql).replace("?", "%s")

    def is_blocked(self, error: Exception) -> bool:
        return getattr(error, "sqlstate", None) == "55P03"

    def notify(self, conversation: str) -> None:
        self("SELECT pg_notify(?, ?)", CHANNEL, conversation)

    def lock_schema(self) -> None:
        self("SET LOCAL lock_timeout = 0")
        self("SELECT pg_advisory_xact_lock(hashtext(?))", CHANNEL)
