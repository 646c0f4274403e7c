"""Hand-offs in the store: the queue, who has taken each, and the messages that were left when nobody came."""

from typing import Any

from bot.dialogue.events import OperatorEvent, Refusal
from bot.dialogue.state import State
from bot.runtime.store import turns
from bot.runtime.store.connections import Connection
from bot.runtime.store.records import PAGE

_PRESENT_SECONDS = 120


def queue(sql: Connection) -> list[tuple[str, float, int, str | None]]:
    """Each waiting conversation, since when it has waited, its newest seq, and who has taken it."""
    rows = sql(
        "SELECT id, handed_off, seq, operator FROM conversations WHERE handed_off IS NOT NULL ORDER BY handed_off LIMIT ?",
        PAGE,
    )
    return [(conversation, since, seq, operator) for conversation, since, seq, operator in rows]


def seen(sql: Connection) -> None:
    """Somebody is watching the queue."""
    sql("UPDATE desk SET seen = {now} WHERE seen < {now} - 20")


def require_on_the_desk(sql: Connection, conversation: str) -> None:
    query = "SELECT 1 FROM conversations WHERE id = ? AND (handed_off IS NOT NULL OR message_left IS NOT NULL)"
    if not sql(query, conversation):
        raise Refusal("not_handed_off", "This conversation is with the bot, not waiting for a person.")


def _locked(sql: Connection, conversation: str, name: str = "") -> tuple[int, State, str | None]:
    seq, stored, _ = turns.lock(sql, conversation)
    state = State.model_validate_json(stored)
    if not state.with_person:
        raise Refusal("not_handed_off", "This conversation is with the bot, not waiting for a person.")
    [(operator,)] = sql("SELECT operator FROM conversations WHERE id = ?", conversation)
    if name and operator and operator != name:
        raise Refusal("busy", f"{operator} has taken this conversation.")
    return seq, state, operator


def take(sql: Connection, conversation: str, name: str, notice: str) -> None:
    """With no name, as from a program, nobody is announced."""
    seq, state, operator = _locked(sql, conversation, name)
    if operator is None or (name and not operator):
        sql("UPDATE conversations SET operator = ? WHERE id = ?", name, conversation)
        turns.save_state(sql, conversation, state.model_copy(update={"is_attended": True}))
        if name:
            turns.append(sql, conversation, seq + 1, OperatorEvent(text=notice, name=name, kind="joined"), None)


def say(sql: Connection, conversation: str, event: OperatorEvent, message_id: str | None, notice: str) -> OperatorEvent:
    """A repeated id says nothing again."""
    take(sql, conversation, event.name, notice)
    key = message_id and f"\toperator {message_id}"
    for known in turns.events_of(sql, conversation, key) if key else ():
        if isinstance(known, OperatorEvent):
            return known
    return turns.append(sql, conversation, turns.lock(sql, conversation)[0] + 1, event, key)


def hand_back(sql: Connection, conversation: str, notice: OperatorEvent) -> None:
    seq, stored, _ = turns.lock(sql, conversation)
    state = State.model_validate_json(stored)
    if state.with_person:
        state.with_person, state.leaving = False, "message" if notice.kind == "unattended" else None
        turns.append(sql, conversation, seq + 1, notice, None)
    turns.save_state(sql, conversation, state)


def overdue(sql: Connection, seconds: float, if_nobody_is_there: float) -> list[str]:
    """Conversations that nobody has taken in time."""
    [(is_watched,)] = sql("SELECT seen > {now} - ? FROM desk", _PRESENT_SECONDS)
    wait = seconds if is_watched else min(seconds, if_nobody_is_there)
    rows = sql("SELECT id FROM conversations WHERE handed_off < {now} - ? AND operator IS NULL LIMIT ?", wait, PAGE)
    return [conversation for (conversation,) in rows]


def give_up(sql: Connection, conversation: str, notice: OperatorEvent) -> None:
    if _locked(sql, conversation)[2] is None:
        hand_back(sql, conversation, notice)


def left_messages(sql: Connection) -> list[dict[str, Any]]:
    rows = sql(
        "SELECT id, message_left, state FROM conversations WHERE message_left IS NOT NULL ORDER BY message_left LIMIT ?",
        PAGE,
    )
    return [{"conversation": own, "at": at, **State.model_validate_json(state).left} for own, at, state in rows]


def dismiss_message(sql: Connection, conversation: str) -> None:
    turns.lock(sql, conversation)
    sql("UPDATE conversations SET message_left = NULL WHERE id = ?", conversation)
