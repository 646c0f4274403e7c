"""What a crawl saved, kept beside the pages so that the next one can update them and citations can link."""

from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from models.errors import ChinwagError

NAME = ".crawl.json"


class Saved(BaseModel):
    file: str = Field(pattern=r"^(?:[\w-][\w.-]*)?$")  # empty for a page that is only followed
    etag: str = ""
    last_modified: str = ""
    links: list[str] = []


class Manifest(BaseModel):
    format: Literal[1] = 1
    pages: dict[str, Saved] = {}  # by address


class Origin(NamedTuple):
    url: str
    folder: Path


def load(folder: Path) -> Manifest:
    path = folder / NAME
    try:
        return Manifest.model_validate_json(path.read_bytes()) if path.exists() else Manifest()
    except ValidationError as error:
        raise ChinwagError(f"{path} is damaged, or from a later chinwag. Delete it and crawl again.") from error


def write(path: Path, content: bytes) -> None:
    """Whole or not at all, and untouched if nothing has changed."""
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def save(folder: Path, manifest: Manifest) -> None:
    write(folder / NAME, manifest.model_dump_json(indent=1).encode())


def addresses(docs: Path) -> dict[Path, Origin]:
    """Of every file that a crawl saved."""
    folders = [path.parent for path in docs.rglob(NAME)]
    return {f / own.file: Origin(url, f) for f in folders for url, own in load(f).pages.items() if own.file}
