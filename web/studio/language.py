"""Synonyms for the forms' choices."""

import tomllib
from typing import Any

from fastapi import APIRouter, Request
from pydantic import RootModel

from bot.runtime.store import review
from training.editing import synonyms
from web.learning import CurrentJob
from web.requests import body, service_of
from web.studio.editing import edit, root_of

router = APIRouter()


@router.get("/synonyms")
async def suggested(request: Request, job: CurrentJob) -> list[dict[str, Any]]:
    service, slots = service_of(request), tomllib.loads(job.status.suggestions).get("slots", {})
    groups = [[word, *others] for slot in slots.values() for word, others in slot.get("synonyms", {}).items()]
    learned = {word: group for group in groups for word in group}
    found = synonyms.suggest(await service.read(review.form_turns), service.assistant.knowledge.skills, learned)
    return [own._asdict() | {"count": count} for own, count in found.most_common(50)]


@router.post("/synonyms", status_code=204)
async def add(request: Request) -> None:
    synonym = (await body(request, RootModel[synonyms.Synonym])).root
    await edit(request, f"Added “{synonym.word}” for {synonym.choice}", lambda: synonyms.add(root_of(request), synonym))
