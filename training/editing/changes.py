"""A change to a bot's files. It is worked out first and written afterwards, so that it can be undone."""

from pathlib import Path

from models.errors import ChinwagError
from models.text import read_text

Change = dict[Path, bytes | None]  # each file's new content; None removes it
EDITABLE = ("faq", "docs", "dialogues", "skills")


def present(change: Change) -> Change:
    return {path: path.read_bytes() if path.exists() else None for path in change}


def apply(change: Change) -> None:
    for path, content in change.items():
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.partial")
            partial.write_bytes(content)
            partial.replace(path)


def appended(path: Path, text: str) -> Change:
    before = read_text(path).rstrip("\n") + "\n" if path.exists() else ""
    return {path: (before + text).encode()}


def file_in(root: Path, name: str, parts: tuple[str, ...] = EDITABLE) -> Path:
    path = root / name
    steps = Path(name).parts
    is_inside = len(steps) > 1 and steps[0] in parts and path.resolve().is_relative_to((root / steps[0]).resolve())
    if not is_inside or path.is_dir() or any(step.startswith(".") for step in steps):
        raise ChinwagError(f"{name} is not a file in {', '.join(f'{part}/' for part in parts)}.")
    return path
