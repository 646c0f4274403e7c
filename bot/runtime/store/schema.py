"""The tables. A released migration is never edited; a change is a new one."""

from collections.abc import Sequence

from bot.runtime.store.database import Connection
from models.errors import ChinwagError

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY,  -- the token's SHA-256
            seq BIGINT NOT NULL DEFAULT 0,
            state TEXT NOT NULL,
            version BIGINT NOT NULL DEFAULT 0,
            updated DOUBLE PRECISION NOT NULL,
            handed_off DOUBLE PRECISION)""",
        "CREATE INDEX conversations_handed_off ON conversations (handed_off) WHERE handed_off IS NOT NULL",
        """CREATE TABLE events (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            seq BIGINT NOT NULL,
            message_id TEXT,
            at DOUBLE PRECISION NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (conversation, seq))""",
        "CREATE INDEX events_by_message ON events (conversation, message_id, seq)",
        """CREATE TABLE unanswered (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            seq BIGINT NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0,
            owner TEXT,
            lease_until DOUBLE PRECISION NOT NULL DEFAULT 0,
            cancelled INTEGER NOT NULL DEFAULT 0,
            actions TEXT NOT NULL DEFAULT '[]',  -- for each action begun: its outcome, or null
            PRIMARY KEY (conversation, seq))""",
        """CREATE TABLE feedback (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            seq BIGINT NOT NULL,
            helpful INTEGER NOT NULL,
            PRIMARY KEY (conversation, seq))""",
        """CREATE TABLE inbox (  -- messages that were declined or thumbed down, until a trainer has seen to them
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            message_id TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            PRIMARY KEY (conversation, message_id))""",
        "CREATE INDEX events_by_time ON events (at)",
    ],
]


def migrate(sql: Connection, migrations: Sequence[Sequence[str]] = MIGRATIONS) -> None:
    sql.lock_schema()
    sql("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER NOT NULL)")
    version = sql("SELECT coalesce(max(version), 0) FROM schema_version")[0][0]
    if version > len(migrations):
        raise ChinwagError(
            f"The store has schema {version}, and this chinwag knows up to {len(migrations)}. Upgrade chinwag."
        )
    for number, statements in enumerate(migrations[version:], version + 1):
        for statement in statements:
            sql(statement)
        sql("INSERT INTO schema_version VALUES (?)", number)
