"""Searching and exporting conversations, and the daily figures."""

import csv
import io
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from bot.dialogue.events import Refusal
from bot.runtime.service import Service
from bot.runtime.store import records, review
from bot.runtime.store.connections import Connection
from training.readers.tables import as_cell
from web.protocol import Text
from web.requests import body, service_of

router = APIRouter()
_PAGE, _EXPORTED_AT_ONCE = 50, 500


class Search(review.Search):
    text: Text = ""
    source: Text = ""


@router.post("/search")
async def search(request: Request) -> Any:
    return await service_of(request).read(review.search, await body(request, Search), _PAGE)


def _rows(sql: Connection, conversations: list[str]) -> bytes:
    table = io.StringIO()
    for conversation in conversations:
        with suppress(Refusal):
            for event in records.events_with_times(sql, conversation):
                time, speaker = datetime.fromtimestamp(event["at"], UTC), event["type"].replace("reply", "bot")
                csv.writer(table).writerow(
                    [
                        conversation[:16],
                        f"{time:%Y-%m-%d %H:%M:%S}",
                        speaker,
                        event.get("source", ""),
                        as_cell(event["text"]),
                    ]
                )
    return table.getvalue().encode()


async def _table(service: Service, wanted: review.Search) -> AsyncIterator[bytes]:
    """Which conversations it holds is settled first, as one that goes on meanwhile would change its place."""
    found = [own["conversation"] for own in await service.read(review.search, wanted, 2**31 - 1)]
    yield "conversation,time,speaker,source,text\r\n".encode("utf-8-sig")
    for start in range(0, len(found), _EXPORTED_AT_ONCE):
        yield await service.read(_rows, found[start : start + _EXPORTED_AT_ONCE])


@router.post("/export")
async def export(request: Request) -> StreamingResponse:
    return StreamingResponse(_table(service_of(request), await body(request, Search)), media_type="text/csv")


@router.get("/figures")
async def figures(request: Request) -> Any:
    return await service_of(request).read(review.daily_figures)
