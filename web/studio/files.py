"""Documents, skills and other files: how each was read, uploading and removing them, and crawling a site."""

import asyncio
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from bot.content.passages import as_markdown
from bot.dialogue.events import Refusal
from models.text import read_text
from training.crawling import manifest
from training.editing.changes import Change, file_in
from training.readers.folder import content_files
from web.protocol import Text
from web.requests import body, raw_body, service_of
from web.studio.editing import edit, refusing, require_editor, root_of

router = APIRouter()
MAX_UPLOAD = 25 * 2**20
_CRAWLED_PAGES, _CRAWL_RATE = 2000, 5


@dataclass
class Crawl:
    """The latest one."""

    scratch: Path | None = None  # while it runs


class Address(BaseModel):
    url: Text


@router.get("/files")
async def list_files(request: Request, part: str) -> list[dict[str, Any]]:
    root, content = root_of(request), service_of(request).assistant.knowledge.content
    counts = Counter(own.file for own in content.passages)
    names = [path.relative_to(root).as_posix() for path in await asyncio.to_thread(content_files, root)]
    return [{"name": name, "count": counts[name]} for name in names if name.startswith(f"{part}/")]


@router.get("/passages")
async def passages(request: Request, name: str) -> list[dict[str, str]]:
    found = (own for own in service_of(request).assistant.knowledge.content.passages if own.file == name)
    return [{"title": own.title, "text": as_markdown(own.parts)} for own in found]


@router.get("/file")
async def read_file(request: Request, name: str) -> dict[str, str]:
    with refusing(request):
        return {"text": read_text(file_in(root_of(request), name, ("skills",)))}


@router.put("/file", status_code=204)
async def write_file(request: Request, name: str, is_new: bool = False) -> None:
    content = await raw_body(request, MAX_UPLOAD)

    def plan() -> Change:
        path = file_in(root_of(request), name)
        if is_new and path.exists():
            raise Refusal("id_conflict", f"There is already a {name}.")
        return {path: content}

    await edit(request, f"Saved {name}", plan)


@router.delete("/file", status_code=204)
async def remove_file(request: Request, name: str) -> None:
    await edit(request, f"Removed {name}", lambda: {file_in(root_of(request), name): None})


def _files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _crawled(url: str, docs: Path, scratch: Path) -> tuple[list[str], Change]:
    """It crawls into a copy of the saved sites, so that the bot sees all of the change at once."""
    from training.crawling import crawl

    for saved in docs.glob(f"*/{manifest.NAME}"):
        shutil.copytree(saved.parent, scratch / saved.parent.name)
    before = _files(scratch)
    report = [line.replace(str(scratch), "docs") for line in crawl.crawl(url, scratch, _CRAWLED_PAGES, _CRAWL_RATE)]
    after = _files(scratch)
    return report, {
        docs / name: after.get(name) for name in before.keys() | after.keys() if before.get(name) != after.get(name)
    }


@router.post("/crawl")
async def crawl_site(request: Request) -> dict[str, list[str]]:
    url, running = (await body(request, Address)).url.strip(), request.app.state.crawl
    require_editor(request)
    if running.scratch:
        raise Refusal("busy", "A crawl is already running.")
    with tempfile.TemporaryDirectory() as scratch, refusing(request):
        running.scratch = Path(scratch)
        try:
            report, change = await asyncio.to_thread(_crawled, url, root_of(request) / "docs", Path(scratch))
            await edit(request, f"Crawled {url}", lambda: change)
        finally:
            running.scratch = None
    return {"report": report}


@router.get("/crawl")
async def crawl_progress(request: Request) -> dict[str, int | None]:
    scratch = request.app.state.crawl.scratch
    return {"pages": sum(1 for _ in scratch.rglob("*.[hp][td][mf]*")) if scratch else None}
