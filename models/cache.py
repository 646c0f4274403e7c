"""Where converted networks and other rebuildable files are kept."""

import os
import threading
from contextlib import suppress
from pathlib import Path


def cache_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    return Path(os.environ.get("CHINWAG_CACHE", base / "chinwag"))


def remember(name: str, content: bytes) -> None:
    """Saves a small file that only spares work, so a read-only cache is no error."""
    with suppress(OSError):
        (path := cache_folder() / name).parent.mkdir(parents=True, exist_ok=True)
        (partial := path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")).write_bytes(content)
        partial.replace(path)


def recall(name: str) -> bytes:
    with suppress(OSError):
        return (cache_folder() / name).read_bytes()
    return b""
