"""FAQ entries: listing, searching, writing and deleting them."""

import hashlib
from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from bot.content.material import FaqEntry, topic_name
from bot.dialogue.events import Refusal
from bot.runtime.store.schema import searchable
from training.editing import entries
from training.editing.changes import Change
from web.protocol import Text
from web.requests import body, service_of
from web.studio.editing import edit, root_of

router = APIRouter()
_PAGE = 50


class Draft(BaseModel):
    questions: Annotated[list[Text], Field(max_length=500)]
    answer: Text

    def entry(self) -> FaqEntry:
        if not self.answer.strip():
            raise Refusal("bad_request", "Write the answer first.")
        return FaqEntry(questions=entries.as_questions(self.questions), answer=self.answer.strip())


def _version(entry: FaqEntry) -> str:
    """It names the entry as it was shown, so that one edit never overwrites another."""
    return hashlib.sha256(entry.model_dump_json().encode()).hexdigest()[:16]


@router.get("/answers")
async def read_answers(request: Request, text: str = "", start: int = 0) -> dict[str, Any]:
    found, words = service_of(request).assistant.knowledge.content.faq, searchable(text).split()
    if words:
        found = [
            own for own in found if all(word in searchable(" ".join([*own.questions, own.answer])) for word in words)
        ]
    return {
        "total": len(found),
        "entries": [own.model_dump() | {"id": _version(own)} for own in found[start : start + _PAGE]],
    }


@router.post("/answers", status_code=204)
async def add(request: Request) -> None:
    draft = await body(request, Draft)
    await edit(request, "Added an answer", lambda: new_entry(request, draft.entry()))


def new_entry(request: Request, entry: FaqEntry) -> Change:
    if topic_name(entry) in service_of(request).assistant.knowledge.by_name:
        raise Refusal("bad_request", "There is already an answer to that question. Edit it under Answers.")
    return entries.add(root_of(request), entry)


def _replaced(request: Request, version: str, new: FaqEntry | None) -> Change:
    content = service_of(request).assistant.knowledge.content
    old = next((own for own in content.faq if _version(own) == version), None)
    if not old:
        raise Refusal("id_conflict", "That answer has been changed since it was shown. Reload the page.")
    taught = [text for text in old.questions if content.taught.get(text) == topic_name(old)]
    return entries.replace(root_of(request), old, new, taught)


@router.put("/answers/{version}", status_code=204)
async def replace(request: Request, version: str) -> None:
    draft = await body(request, Draft)
    await edit(request, "Edited an answer", lambda: _replaced(request, version, draft.entry()))


@router.delete("/answers/{version}", status_code=204)
async def delete(request: Request, version: str) -> None:
    await edit(request, "Deleted an answer", lambda: _replaced(request, version, None))
