"""Builds a bot folder into `.chinwag/`, reusing whatever the last build worked out."""

import hashlib
import shutil
import sys
import threading
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from bot import builtin
from bot.content.material import Exchange
from bot.content.settings import Settings, load_settings
from bot.retrieval.knowledge import BUILD, BUILD_FORMAT, Knowledge, build_path
from models import weights
from models.errors import ChinwagError
from nlu.analysis import language_identifier
from training import languages
from training.crawling import manifest
from training.readers.folder import FolderReader, content_files, read_exchanges
from training.text_cache import TextCache

_EXCHANGES = TypeAdapter(list[Exchange])


def fingerprint(folder: Path, settings: Settings) -> str:
    root = folder / settings.content.dir
    digest = hashlib.sha256(f"{BUILD_FORMAT} {settings.bot.languages} {settings.content}".encode())
    for path in [
        *content_files(root),
        *root.glob("actions.py"),
        *sorted(root.glob(f"docs/**/{manifest.NAME}")),
        *sorted(builtin.FOLDER.rglob("*.toml")),
    ]:
        with path.open("rb") as file:
            digest.update(
                "/".join(path.parts[-2:]).encode(errors="replace") + hashlib.file_digest(file, "sha256").digest()
            )
    return digest.hexdigest()


def build(folder: Path, settings: Settings) -> tuple[Knowledge, list[str]]:
    """The new build, and notes for its author. If it fails, the previous one is untouched."""
    work = build_path(folder).parent
    masked: set[Path] = set()
    staff = [*settings.content.staff, settings.bot.name]
    threading.Thread(target=language_identifier).start()  # it unpacks on another core while the files are read

    def exchanges_of(path: Path) -> list[Exchange]:
        cached = (
            work
            / f"masked-{BUILD_FORMAT}-{hashlib.sha256(repr(staff).encode() + path.read_bytes()).hexdigest()[:20]}.json"
        )
        masked.add(cached)
        if not cached.exists():
            cached.with_suffix(".partial").write_bytes(_EXCHANGES.dump_json(read_exchanges(path, staff)))
            cached.with_suffix(".partial").replace(cached)
        return _EXCHANGES.validate_json(cached.read_bytes())

    try:
        work.mkdir(exist_ok=True)
        with FileLock(work / "lock"):
            stamp = fingerprint(folder, settings)
            reader = FolderReader(folder / settings.content.dir, exchanges_of, settings.content.docs_url)
            content = reader.read()
            reader.notes += languages.settle(content, settings.bot.languages)
            cache = TextCache(folder, content.encoder)
            languages.join_translations(content, cache.vectors)
            knowledge = Knowledge.fit(content, cache, stamp)
            if build_path(folder).exists() and not _has_fingerprint(folder, stamp):
                shutil.copyfile(build_path(folder), previous_build_path(folder))
            knowledge.save(build_path(folder))
            cache.save()
            for stale in set(work.glob("masked-*")) - masked:
                stale.unlink()
    except OSError as error:
        raise ChinwagError(f"Cannot build in {folder}: {error}. Check its permissions and the free space.") from error
    return knowledge, reader.notes


def previous_build_path(folder: Path) -> Path:
    return build_path(folder).with_stem("previous")


def _has_fingerprint(folder: Path, stamp: str) -> bool:
    try:
        return bool(weights.details(build_path(folder), BUILD)["fingerprint"] == stamp)
    except ChinwagError:
        return False


def is_current(folder: Path, settings: Settings) -> bool:
    return _has_fingerprint(folder, fingerprint(folder, settings))


def current_build(folder: Path, settings: Settings) -> Knowledge:
    """Builds if the content has changed. If that fails, says why and carries on with the last good build."""
    if not is_current(folder, settings):
        try:
            return build(folder, settings)[0]
        except ChinwagError as error:
            if not build_path(folder).exists():
                raise
            print(f"{error}\nUsing the previous build until this is mended.", file=sys.stderr)
    return Knowledge.load(build_path(folder))


if __name__ == "__main__":  # how a running server rebuilds without stalling
    try:
        build(Path(sys.argv[1]), load_settings(Path(sys.argv[1])))
    except ChinwagError as failure:
        sys.exit(str(failure))
