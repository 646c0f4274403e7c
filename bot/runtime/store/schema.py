"""The tables. A released migration is never edited; a change is a new one."""

import json
import unicodedata
from collections.abc import Callable, Sequence

from bot.runtime.store.connections import Connection
from models.errors import ChinwagError

Statement = str | Callable[[Connection], None]


def searchable(text: str) -> str:
    """Without case or accents."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


def _describe_events(sql: Connection) -> None:
    last = ("", 0)
    while rows := sql(
        "SELECT conversation, seq, body FROM events WHERE (conversation, seq) > (?, ?) ORDER BY conversation, seq LIMIT 1000",
        *last,
    ):
        for conversation, seq, body in rows:
            event, last = json.loads(body), (conversation, seq)
            described = (searchable(event["text"]), event.get("source", "user"))
            sql("UPDATE events SET words = ?, source = ? WHERE conversation = ? AND seq = ?", *described, *last)


MIGRATIONS: list[list[Statement]] = [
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
    [
        "ALTER TABLE events ADD COLUMN words TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE events ADD COLUMN source TEXT NOT NULL DEFAULT ''",  # a reply's, or 'user'
        _describe_events,
        "ALTER TABLE inbox ADD COLUMN question TEXT NOT NULL DEFAULT ''",  # as it would stand alone
        "ALTER TABLE conversations ADD COLUMN operator TEXT",  # who has taken it
        "ALTER TABLE conversations ADD COLUMN message_left DOUBLE PRECISION",
        "CREATE INDEX conversations_by_time ON conversations (updated, id) WHERE seq > 0",
        "CREATE INDEX conversations_with_message ON conversations (message_left) WHERE message_left IS NOT NULL",
        "CREATE INDEX inbox_by_time ON inbox (at)",
        "CREATE TABLE desk (seen DOUBLE PRECISION NOT NULL)",  # when the queue was last looked at
        "INSERT INTO desk VALUES (0)",
        "CREATE TABLE probes (filler TEXT NOT NULL)",  # written and deleted, to see that there is room
    ],
]


def migrate(sql: Connection, migrations: Sequence[Sequence[Statement]] = MIGRATIONS) -> None:
    sql.lock_schema()
    sql("CREATE TABLE IF NOT EXISTS schema_version (version INTEGER NOT NULL)")
    version = sql("SELECT coalesce(max(version), 0) FROM schema_version")[0][0]
    if version > len(migrations):
        raise ChinwagError(
            f"The store has schema {version}, and this chinwag knows up to {len(migrations)}. Upgrade chinwag."
        )
    for number, statements in enumerate(migrations[version:], version + 1):
        for statement in statements:
            if isinstance(statement, str):
                sql(statement)
            else:
                statement(sql)
        sql("INSERT INTO schema_version VALUES (?)", number)
