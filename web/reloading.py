"""Swaps in a new build when the bot's files change."""

import asyncio
import logging
import threading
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
from training.build import is_current
from training.readers.folder import content_files

log = logging.getLogger("chinwag")


class Reloader:
    def __init__(self, service: Service) -> None:
        self._service, self._folder = service, service.assistant.folder
        self._adapter = tuned(self._folder)
        self._seen = self._signature()
        self._lock = threading.RLock()

    async def watch(self, seconds: float = 0.5) -> None:
        previous = self._seen
        while True:
            await asyncio.sleep(seconds)
            current = await asyncio.to_thread(self._signature)
            if current == previous != self._seen:  # changed, and no longer being written
                try:
                    await asyncio.to_thread(self._refresh)
                except Exception as error:
                    metrics.SWAPS.labels("refused").inc()
                    log.error("The change was refused, and the previous build is still serving:\n%s", error)
            previous = current

    def edit(self, change: Callable[[], Callable[[], None]]) -> None:
        """Makes a change to the files and serves it. If the bot no longer builds, the change is undone."""
        with self._lock:
            undo = change()
            try:
                self._swap(rebuild=True)
            except ChinwagError:
                undo()
                raise
            finally:
                self._seen = self._signature()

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

    def _refresh(self) -> None:
        with self._lock:
            if (current := self._signature()) != self._seen:
                self._seen = current
                self._swap(self._service.assistant.settings.server.watch)

    def _swap(self, rebuild: bool) -> None:
        old, settings = self._service.assistant, load_settings(self._folder)
        if rebuild and not is_current(self._folder, settings):
            if problem := runtime.run_module("training.build", str(self._folder)):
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
