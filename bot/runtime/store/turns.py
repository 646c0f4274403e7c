"""The life of a message: stored, leased to one server, answered exactly once.

Each function is one transaction's work, and begins by locking the conversation's row.
"""

import json
from dataclasses import dataclass
from typing import Any, TypeVar

from bot.dialogue.events import STORED_EVENT, Event, OperatorEvent, Refusal, ReplyEvent, UserEvent, unknown_conversation
from bot.dialogue.state import State, Tracker
from bot.runtime.store.connections import Connection
from bot.runtime.store.schema import searchable

MAX_UNANSWERED = 100
MESSAGE_LEFT = ("ask_contact", "message_taken")  # the replies to a message that is left for the staff
AnyEvent = TypeVar("AnyEvent", UserEvent, ReplyEvent, OperatorEvent)


@dataclass(frozen=True)
class LeaseOwner:
    name: str
    lease_seconds: float


@dataclass(frozen=True)
class Claim:
    """A lease on a conversation's oldest unanswered message."""

    conversation: str
    message: UserEvent
    at: float
    state: str
    version: int
    attempts: int
    cancelled: bool
    actions: list[Any]
    worker: LeaseOwner
    has_waited: bool = False  # later events were stored before its turn began


class LeaseLost(Exception):
    """Another server has taken the message over, or its conversation is gone."""


def create(sql: Connection, conversation: str, sender: str = "") -> None:
    sql(
        "INSERT INTO conversations (id, state, updated) VALUES (?, ?, {now}) ON CONFLICT DO NOTHING",
        conversation,
        State(tracker=Tracker(sender=sender)).model_dump_json(),
    )


def lock(sql: Connection, conversation: str) -> tuple[int, str, int]:
    """The conversation's newest seq, its state and the state's version."""
    for seq, state, version in sql("SELECT seq, state, version FROM conversations WHERE id = ? {lock}", conversation):
        return seq, state, version
    raise unknown_conversation()


def append(sql: Connection, conversation: str, seq: int, event: AnyEvent, message_id: str | None) -> AnyEvent:
    event = event.model_copy(update={"seq": seq})
    sql(
        "INSERT INTO events (conversation, seq, message_id, at, body, words, source) VALUES (?, ?, ?, {now}, ?, ?, ?)",
        conversation,
        seq,
        message_id,
        event.model_dump_json(),
        searchable(event.text),
        "user" if isinstance(event, UserEvent) else event.source,
    )
    sql("UPDATE conversations SET seq = ?, updated = {now} WHERE id = ?", seq, conversation)
    sql.notify(conversation)
    return event


def events_of(sql: Connection, conversation: str, message_id: str) -> list[Event]:
    rows = sql(
        "SELECT body FROM events WHERE conversation = ? AND message_id = ? ORDER BY seq", conversation, message_id
    )
    return [STORED_EVENT.validate_json(body) for (body,) in rows]


def accept(
    sql: Connection, conversation: str, message: UserEvent, worker: LeaseOwner
) -> tuple[list[Event], bool, Claim | None]:
    """The message's stored events, whether it is new, and a claim if its turn can start at once."""
    seq, _, _ = lock(sql, conversation)
    if known := events_of(sql, conversation, message.id):
        if known[0].text != message.text:
            raise Refusal("id_conflict", "This id was already used for another text. Give each message its own id.")
        return known, False, None
    if sql("SELECT count(*) FROM unanswered WHERE conversation = ?", conversation)[0][0] >= MAX_UNANSWERED:
        raise Refusal("rate_limited", f"{MAX_UNANSWERED} messages are waiting for a reply. Send this one later.")
    stored = append(sql, conversation, seq + 1, message, message.id)
    sql("INSERT INTO unanswered (conversation, seq) VALUES (?, ?)", conversation, stored.seq)
    return [stored], True, claim(sql, conversation, worker)


def claim(sql: Connection, conversation: str, worker: LeaseOwner) -> Claim | None:
    newest, state, version = lock(sql, conversation)
    rows = sql(
        """SELECT seq, body, at, attempts, cancelled, actions, lease_until < {now} FROM unanswered
        JOIN events USING (conversation, seq) WHERE conversation = ? ORDER BY seq LIMIT 1""",
        conversation,
    )
    if not rows or not rows[0][-1]:
        return None
    seq, body, at, attempts, cancelled, actions, _ = rows[0]
    sql(
        "UPDATE unanswered SET owner = ?, attempts = ?, lease_until = {now} + ? WHERE conversation = ? AND seq = ?",
        *(worker.name, attempts + 1, worker.lease_seconds, conversation, seq),
    )
    message = UserEvent.model_validate_json(body)
    return Claim(
        conversation,
        message,
        at,
        state,
        version,
        attempts + 1,
        bool(cancelled),
        json.loads(actions),
        worker,
        newest > seq,
    )


def _hold(sql: Connection, held: Claim) -> tuple[int, int, bool]:
    """Checks the lease. Returns the newest seq, the state's version and whether the message was cancelled."""
    try:
        seq, _, version = lock(sql, held.conversation)
    except Refusal:
        raise LeaseLost from None
    mine = "conversation = ? AND seq = ? AND owner = ? AND attempts = ?"
    for (cancelled,) in sql(
        f"SELECT cancelled FROM unanswered WHERE {mine}",
        held.conversation,
        held.message.seq,
        held.worker.name,
        held.attempts,
    ):
        return seq, version, bool(cancelled)
    raise LeaseLost


def renew(sql: Connection, held: Claim) -> bool:
    """Extends the lease. True if the message has been cancelled meanwhile."""
    cancelled = _hold(sql, held)[2]
    sql(
        "UPDATE unanswered SET lease_until = {now} + ? WHERE conversation = ? AND seq = ?",
        held.worker.lease_seconds,
        held.conversation,
        held.message.seq,
    )
    return cancelled


def release(sql: Connection, held: Claim) -> None:
    """Hands the message back without counting the attempt as a crash."""
    _hold(sql, held)
    sql(
        "UPDATE unanswered SET owner = NULL, lease_until = 0, attempts = attempts - 1 WHERE conversation = ? AND seq = ?",
        held.conversation,
        held.message.seq,
    )


def record_actions(sql: Connection, held: Claim) -> bool:
    """Stores an action's start or result. False, and nothing stored, if the message was cancelled first."""
    if _hold(sql, held)[2]:
        return False
    sql(
        "UPDATE unanswered SET actions = ? WHERE conversation = ? AND seq = ?",
        json.dumps(held.actions),
        held.conversation,
        held.message.seq,
    )
    return True


def cancel(sql: Connection, conversation: str, message_id: str) -> bool:
    """True if the message is unanswered and no action has started."""
    lock(sql, conversation)
    marked = sql(
        """UPDATE unanswered SET cancelled = 1 WHERE conversation = ? AND actions = '[]'
        AND seq IN (SELECT seq FROM events WHERE conversation = ? AND message_id = ?) RETURNING seq""",
        *(conversation, conversation, message_id),
    )
    return bool(marked)


def add_to_inbox(sql: Connection, conversation: str, message_id: str, question: str = "") -> None:
    sql("INSERT INTO inbox VALUES (?, ?, {now}, ?) ON CONFLICT DO NOTHING", conversation, message_id, question)


def save_state(sql: Connection, conversation: str, state: State) -> None:
    waiting = "coalesce(handed_off, {now})" if state.with_person else "NULL, operator = NULL"
    sql(
        f"UPDATE conversations SET state = ?, version = version + 1, handed_off = {waiting} WHERE id = ?",
        state.model_dump_json(),
        conversation,
    )


def commit(
    sql: Connection, held: Claim, state: State | None, reply: ReplyEvent, question: str = ""
) -> tuple[ReplyEvent | None, Claim | None]:
    """Stores reply and state together, and claims the next message.

    If the state has changed under the turn, nothing is stored and the same message is claimed again.
    """
    seq, version, cancelled = _hold(sql, held)
    stored = None
    if version != held.version:
        release(sql, held)
    else:
        if cancelled:
            state, reply = None, ReplyEvent(text="", source="cancelled", to=reply.to)
        stored = append(sql, held.conversation, seq + 1, reply, reply.to)
        sql("DELETE FROM unanswered WHERE conversation = ? AND seq = ?", held.conversation, held.message.seq)
        if not reply.sure and reply.source != "error":
            add_to_inbox(sql, held.conversation, reply.to, question)
        if reply.skill in MESSAGE_LEFT:
            sql("UPDATE conversations SET message_left = {now} WHERE id = ?", held.conversation)
        if state:
            save_state(sql, held.conversation, state)
    return stored, claim(sql, held.conversation, held.worker)


def abandoned(sql: Connection) -> list[str]:
    """Conversations with an unanswered message and no live lease."""
    return [
        row[0]
        for row in sql(
            "SELECT conversation FROM unanswered GROUP BY conversation HAVING max(lease_until) < {now} LIMIT 200"
        )
    ]
