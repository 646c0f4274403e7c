"""What the studio reads: the inbox, searches across conversations, and daily figures."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any, Literal

from pydantic import BaseModel

from bot.runtime.store.connections import Connection
from bot.runtime.store.schema import searchable

INBOX_SIZE = 3000
DAYS = 30
_SAMPLE = 20_000  # recent events that the charts are drawn from
_TURNS_BEFORE = 2
_MOST_WORDS = 12
Key = tuple[str, str]  # a conversation and a message's id


class Search(BaseModel):
    text: str = ""
    since: float | None = None
    until: float | None = None
    source: str = ""
    thumbs: Literal["", "up", "down"] = ""
    after: tuple[float, str] | None = None  # the last conversation of the page before


def inbox(sql: Connection) -> list[Key]:
    return [
        (own, message)
        for own, message in sql("SELECT conversation, message_id FROM inbox ORDER BY at DESC LIMIT ?", INBOX_SIZE)
    ]


def exchanges(sql: Connection, keys: Sequence[Key]) -> dict[Key, dict[str, Any]]:
    """Each message with its reply, its thumb, and the question as the bot understood it."""
    found = {}
    for key in keys:
        rows = sql(
            """SELECT seq, body, helpful, question FROM events JOIN inbox USING (conversation, message_id)
            LEFT JOIN feedback USING (conversation, seq) WHERE conversation = ? AND message_id = ? ORDER BY seq""",
            *key,
        )
        if rows:
            (seq, said, _, question), (_, reply, helpful, _) = rows[0], rows[-1]
            text = json.loads(said)["text"]
            found[key] = {
                "seq": seq,
                "text": text,
                "question": question or text,
                "reply": json.loads(reply),
                "helpful": helpful,
            }
    return found


def turns_before(sql: Connection, conversation: str, seq: int) -> list[dict[str, Any]]:
    rows = sql(
        "SELECT body FROM events WHERE conversation = ? AND seq < ? ORDER BY seq DESC LIMIT ?",
        conversation,
        seq,
        2 * _TURNS_BEFORE,
    )
    return [json.loads(body) for (body,) in reversed(rows)]


def dismiss(sql: Connection, keys: Sequence[Key]) -> None:
    for key in sorted(keys):
        sql("DELETE FROM inbox WHERE conversation = ? AND message_id = ?", *key)


def _pattern(word: str) -> str:
    return "%" + word.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def search(sql: Connection, wanted: Search, limit: int) -> list[dict[str, Any]]:
    """The newest conversations that have all of the words, each with a message to know it by."""
    patterns = [_pattern(word) for word in searchable(wanted.text).split()[:_MOST_WORDS]]
    has = "EXISTS (SELECT 1 FROM {} WHERE conversation = id AND {})".format
    conditions: list[tuple[str, Sequence[Any]]] = [
        (has("events", "words LIKE ? ESCAPE '!'"), [own]) for own in patterns
    ]
    if wanted.since is not None:
        conditions.append(("updated >= ?", [wanted.since]))
    if wanted.until is not None:
        conditions.append((has("events", "at >= ? AND at < ?"), [wanted.since or 0, wanted.until]))
    if wanted.source:
        conditions.append((has("events", "source = ?"), [wanted.source]))
    if wanted.thumbs:
        conditions.append(("id IN (SELECT conversation FROM feedback WHERE helpful = ?)", [int(wanted.thumbs == "up")]))
    if wanted.after:
        conditions.append(("(updated, id) < (?, ?)", wanted.after))
    where = " AND ".join(["seq > 0", *(condition for condition, _ in conditions)])
    telling = "SELECT body FROM events WHERE conversation = id AND words LIKE ? ESCAPE '!' ORDER BY seq LIMIT 1"
    rows = sql(
        f"SELECT id, updated, seq, ({telling}) FROM conversations WHERE {where} ORDER BY updated DESC, id DESC LIMIT ?",
        *([*patterns, "%"][0], *(value for _, values in conditions for value in values), limit),
    )
    return [
        {"conversation": own, "at": at, "events": seq, "text": json.loads(body)["text"][:200]}
        for own, at, seq, body in rows
    ]


def user_messages(sql: Connection, limit: int) -> list[tuple[str, str]]:
    """The newest, each with its conversation."""
    rows = sql("SELECT conversation, body FROM events WHERE source = 'user' ORDER BY at DESC LIMIT ?", limit)
    return [(conversation, json.loads(body)["text"]) for conversation, body in rows]


def form_turns(sql: Connection) -> list[tuple[str, str, dict[str, Any]]]:
    """The latest replies of skills, in order, each with its conversation and the message that it answered."""
    rows = sql(
        """SELECT conversation, body, (SELECT body FROM events said WHERE said.conversation = events.conversation
        AND said.message_id = events.message_id ORDER BY seq LIMIT 1) FROM events WHERE source = 'skill' ORDER BY at DESC LIMIT ?""",
        INBOX_SIZE,
    )
    return [(own, json.loads(said)["text"], json.loads(reply)) for own, reply, said in reversed(rows)]


def daily_figures(sql: Connection) -> list[dict[str, Any]]:
    rows = sql(
        """SELECT conversation, message_id, at, source, helpful FROM events LEFT JOIN feedback USING (conversation, seq)
        WHERE at > {now} - ? ORDER BY at DESC LIMIT ?""",
        *(DAYS * 86400, _SAMPLE),
    )
    sent: dict[Key, float] = {}
    days = defaultdict(list)
    for conversation, message_id, at, source, helpful in sorted(rows, key=lambda row: row[3] != "user"):
        if source == "user":
            sent[conversation, message_id] = at
        elif (conversation, message_id) in sent:
            days[int(at // 86400)].append((source, helpful, at - sent[conversation, message_id]))
    today = int(datetime.now(UTC).timestamp() // 86400)
    return [_figures(day, days[day]) for day in range(min(days, default=today), today + 1)]


def _figures(day: int, turns: list[tuple[str, int | None, float]]) -> dict[str, Any]:
    answered = sum(source not in ("unknown", "error") for source, _, _ in turns)
    return {
        "day": f"{datetime.fromtimestamp(0, UTC) + timedelta(day):%Y-%m-%d}",
        "messages": len(turns),
        "answered": round(100 * answered / len(turns)) if turns else None,
        "helpful": sum(helpful == 1 for _, helpful, _ in turns),
        "unhelpful": sum(helpful == 0 for _, helpful, _ in turns),
        "milliseconds": round(1000 * median(seconds for _, _, seconds in turns)) if turns else None,
    }
