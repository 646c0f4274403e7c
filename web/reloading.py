"""Swaps in a new build when the bot's files change."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bot.answers.generators import tuned
from bot.content.settings import load_settings
from bot.retrieval.knowledge import Knowledge, build_path
from bot.runtime import metrics
from bot.runtime.assistant import Assistant, make_generator
from bot.runtime.service import Service
from models import runtime
from models.errors import ChinwagError
from training.build import CANNOT_WRITE, MAY_BE_EMPTY, is_current
from training.editing import changes
from training.editing.changes import Change
from training.readers.folder import content_files

log = logging.getLogger("chinwag")
_RETRY_SECONDS = 5
_UNDOABLE = 20


class Reloader:
    def __init__(self, service: Service) -> None:
        self._service, self._folder = service, service.assistant.folder
        self._adapter = tuned(self._folder)
        self._seen = self._signature()
        self._retry_at: float | None = None
        self._lock = threading.RLock()
        self._edits: deque[tuple[str, Change, Change]] = deque(maxlen=_UNDOABLE)  # what each was, did, and replaced

    async def watch(self, seconds: float = 0.5) -> None:
        previous, settings = self._seen, self._service.assistant.settings
        with suppress(ChinwagError, OSError):
            # The first build failed, or a file was saved while it ran.
            if settings.server.watch and not await asyncio.to_thread(is_current, self._folder, settings):
                self._retry_at = time.monotonic()
        while True:
            await asyncio.sleep(seconds)
            current = await asyncio.to_thread(self._signature)
            is_due = self._retry_at is not None and time.monotonic() > self._retry_at
            if current == previous and (current != self._seen or is_due):  # changed, and no longer being written
                self._retry_at = None
                try:
                    await asyncio.to_thread(self._refresh, is_due)
                except Exception as error:
                    metrics.SWAPS.labels("refused").inc()
                    log.error("The change was refused, and the previous build is still serving:\n%s", error)
                    if isinstance(error, OSError) or CANNOT_WRITE in str(error):  # no fault of the files'
                        self._retry_at = time.monotonic() + _RETRY_SECONDS
            previous = current

    @property
    def last_edit(self) -> str | None:
        return self._edits[-1][0] if self._edits else None

    def edit(self, description: str, plan: Callable[[], Change]) -> None:
        with self._lock:
            change = plan()
            self._edits.append((description, change, self._serve(change)))

    def undo(self) -> None:
        with self._lock:
            if not self._edits:
                raise ChinwagError("There is nothing to undo.")
            _, change, before = self._edits[-1]
            if touched := [path.name for path, content in changes.present(change).items() if content != change[path]]:
                raise ChinwagError(f"{touched[0]} has been changed since, and undoing would lose that.")
            self._serve(before)
            self._edits.pop()

    def _serve(self, change: Change) -> Change:
        """Returns what it replaced. If the bot no longer builds, that is put back."""
        before = changes.present(change)
        try:
            changes.apply(change)
            self._seen = self._signature()  # a file that is saved from now on is a further change
            self._swap(rebuild=True, may_be_empty=True)
        except (ChinwagError, OSError):
            changes.apply(before)
            raise
        return before

    def _signature(self) -> dict[Path, tuple[int, int]]:
        settings = self._service.assistant.settings
        root = self._folder / settings.content.dir
        sources = (
            [*content_files(root), root / "actions.py", self._folder / "config.toml"] if settings.server.watch else []
        )
        found = {}
        for path in [*sources, build_path(self._folder), *filter(None, [tuned(self._folder)])]:
            with suppress(OSError):
                found[path] = path.stat().st_mtime_ns, path.stat().st_size
        return found

    def _refresh(self, is_retry: bool) -> None:
        with self._lock:
            if (current := self._signature()) != self._seen or is_retry:
                self._seen = current
                self._swap(self._service.assistant.settings.server.watch)

    def _swap(self, rebuild: bool, may_be_empty: bool = False) -> None:
        old, settings = self._service.assistant, load_settings(self._folder)
        if rebuild and not is_current(self._folder, settings):
            options = [MAY_BE_EMPTY] if may_be_empty else []
            if problem := runtime.run_module("training.build", str(self._folder), *options):
                raise ChinwagError(problem)
            built = build_path(self._folder)
            self._seen = self._seen | {built: self._signature()[built]}
        adapter = tuned(self._folder)
        same_generator = (settings.generator, adapter) == (old.settings.generator, self._adapter)
        generator = old.generator if same_generator else make_generator(self._folder, settings)
        new = Assistant(self._folder, settings, Knowledge.load(build_path(self._folder)), generator)
        new.load_models()
        self._service.assistant, self._adapter = new, adapter
        runtime.release_memory()
        metrics.SWAPS.labels("swapped").inc()
        log.info("Now serving the new build")
