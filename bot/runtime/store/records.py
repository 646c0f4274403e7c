"""Reading and looking after stored conversations."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from bot.dialogue.events import STORED_EVENT, Event, Refusal, unknown_conversation
from bot.dialogue.state import State
from bot.runtime.store import turns
from bot.runtime.store.connections import Connection

PAGE = 200
_MOST_PARAMETERS = 500


def newest(sql: Connection, conversations: Sequence[str]) -> dict[str, int]:
    """The number of the last event of each that exists."""
    found: dict[str, int] = {}
    for start in range(0, len(conversations), _MOST_PARAMETERS):
        some = conversations[start : start + _MOST_PARAMETERS]
        found.update(sql(f"SELECT id, seq FROM conversations WHERE id IN ({', '.join('?' * len(some))})", *some))
    return found


def all_exist(sql: Connection, conversations: Sequence[str]) -> bool:
    return len(newest(sql, conversations)) == len(conversations)


def events_after(sql: Connection, conversation: str, seq: int) -> list[Event]:
    """At most a page."""
    rows = sql(
        "SELECT body FROM events WHERE conversation = ? AND seq > ? ORDER BY seq LIMIT ?", conversation, seq, PAGE
    )
    if not rows and not newest(sql, [conversation]):
        raise unknown_conversation()
    return [STORED_EVENT.validate_json(body) for (body,) in rows]


def export(sql: Connection, conversation: str) -> dict[str, Any]:
    state = State.model_validate_json(turns.lock(sql, conversation)[1])
    return {"format": 1, "memory": state.memory, "events": events_with_times(sql, conversation)}


def events_with_times(sql: Connection, conversation: str) -> list[dict[str, Any]]:
    rows = sql(
        "SELECT body, at, helpful FROM events LEFT JOIN feedback USING (conversation, seq) WHERE conversation = ? ORDER BY seq",
        conversation,
    )
    return [
        json.loads(body) | {"at": at} | ({} if helpful is None else {"helpful": bool(helpful)})
        for body, at, helpful in rows
    ]


def delete(sql: Connection, conversation: str) -> None:
    turns.lock(sql, conversation)
    sql("DELETE FROM conversations WHERE id = ?", conversation)
    sql.notify(conversation)


def expire(sql: Connection, days: float) -> int:
    """Deletes some of the conversations that have been quiet for that long. Returns how many."""
    old = "SELECT id FROM conversations WHERE updated < {now} - ? AND id NOT IN (SELECT conversation FROM unanswered) ORDER BY id LIMIT 500 {lock}"
    return len(sql(f"DELETE FROM conversations WHERE id IN ({old}) RETURNING id", days * 86400))


def rate(sql: Connection, conversation: str, seq: int, helpful: bool) -> None:
    if not 0 < seq <= turns.lock(sql, conversation)[0]:
        raise Refusal("bad_request", f"The conversation has no event {seq}.")
    for (message_id,) in sql("SELECT message_id FROM events WHERE conversation = ? AND seq = ?", conversation, seq):
        if message_id and not helpful:
            turns.add_to_inbox(sql, conversation, message_id)
    sql(
        "INSERT INTO feedback VALUES (?, ?, ?) ON CONFLICT (conversation, seq) DO UPDATE SET helpful = excluded.helpful",
        conversation,
        seq,
        int(helpful),
    )


def latest(sql: Connection, conversation: str) -> tuple[State, list[Event]]:
    """The state, and the last page of events."""
    seq, state, _ = turns.lock(sql, conversation)
    return State.model_validate_json(state), events_after(sql, conversation, max(0, seq - PAGE))


def probe(sql: Connection) -> None:
    """It fails where a message would."""
    sql("INSERT INTO probes VALUES (?)", filler := secrets.token_hex(16_000))
    sql("DELETE FROM probes WHERE filler = ?", filler)
