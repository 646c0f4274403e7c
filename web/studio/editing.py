"""What every edit shares: who may make one, its effect on the tests, and undoing it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request

from bot.dialogue.events import Refusal
from models.errors import ChinwagError
from training import assessment
from training.editing.changes import Change
from web.requests import service_of

router = APIRouter()
_STARTER = Path(__file__).parents[2] / "chinwag/starter"


def root_of(request: Request) -> Path:
    assistant = service_of(request).assistant
    return assistant.folder / assistant.settings.content.dir


def _objection(request: Request) -> str | None:
    settings = service_of(request).assistant.settings
    if root_of(request).resolve() == _STARTER.resolve():
        return "This is the starter that every new bot is copied from. Make your own with `chinwag init`."
    if not (settings.server.editor or settings.store.url.startswith("sqlite")):  # each has its own copy of the files
        return "This server shares its store with others. Set [server] editor = true on one of them."
    return None


def require_editor(request: Request) -> None:
    if objection := _objection(request):
        raise Refusal("forbidden", objection)


@contextmanager
def refusing(request: Request, outcome: str = "") -> Iterator[None]:
    """Our errors are for the owner, who knows the files by their names within the bot."""
    try:
        yield
    except (ChinwagError, OSError) as error:
        inside = f"{root_of(request)}/" if root_of(request).parts else "\0"
        raise Refusal("bad_request", outcome + str(error).replace(inside, "")) from error


async def edit(request: Request, description: str, plan: Callable[[], Change]) -> None:
    require_editor(request)
    with refusing(request, "Nothing was changed. "):
        await asyncio.to_thread(request.app.state.reloader.edit, description, plan)


@router.get("/status")
async def status(request: Request) -> dict[str, Any]:
    content = service_of(request).assistant.knowledge.content
    return {
        "is_empty": not (content.skills or content.faq or content.passages or content.dialogues),
        "read_only": _objection(request),
        "last_edit": request.app.state.reloader.last_edit,
        "notes": content.notes,
    }


@router.post("/undo", status_code=204)
async def undo(request: Request) -> None:
    require_editor(request)
    with refusing(request, "Nothing was changed. "):
        await asyncio.to_thread(request.app.state.reloader.undo)


@router.get("/tests")
async def tests(request: Request) -> dict[str, Any]:
    """Each conversation test, by its title, with its failure if it has one."""
    with refusing(request):
        results = await asyncio.to_thread(assessment.conversation_tests, service_of(request).assistant, False)
    inside = f"{root_of(request)}/"
    return {
        "tests": [{"title": title, "failure": failure and failure.removeprefix(inside)} for title, failure in results]
    }
