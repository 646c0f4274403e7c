"""What the skills do. Each function gets the slots, and a key that is the same if it is run again."""

import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any

Slots = dict[str, Any]
NOT_FOUND = {"refuse": {"reference": "I can't find a booking with that reference."}}


def _execute(statement: str, values: Slots) -> int:
    with closing(sqlite3.connect(Path(__file__).with_name("bookings.db"))) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS bookings (reference PRIMARY KEY, name, people, day, time, area, cancelled)"
        )
        return database.execute(statement, values).rowcount


def check_opening(slots: Slots) -> Slots | None:
    """Called as each value is given, so some slots may still be missing."""
    weekday = date.fromisoformat(slots["day"]).weekday() if "day" in slots else None
    if weekday == 0:
        return {"refuse": {"day": "Sorry, we're closed on Mondays."}}
    if weekday == 6 and slots.get("time", "") > "17:00":
        return {"refuse": {"time": "Sorry, our last table on Sundays is at 17:00."}}
    return None


def book_table(slots: Slots, key: str) -> Slots:
    reference = f"CK-{key[:6].upper()}"
    _execute(
        "INSERT OR IGNORE INTO bookings VALUES (:reference, :name, :people, :day, :time, :area, 0)",
        slots | {"reference": reference},
    )
    return {"slots": {"reference": reference}}


def change_booking(slots: Slots, key: str) -> Slots | None:
    change = (
        "UPDATE bookings SET people = :people, day = :day, time = :time WHERE reference = :reference AND NOT cancelled"
    )
    return None if _execute(change, slots) else NOT_FOUND


def cancel_booking(slots: Slots, key: str) -> Slots | None:
    return None if _execute("UPDATE bookings SET cancelled = 1 WHERE reference = :reference", slots) else NOT_FOUND
