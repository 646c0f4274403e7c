"""Builds a bot folder into `.chinwag/`, reusing whatever the last build worked out."""

import hashlib
import json
import sys
import threading
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from bot import builtin
from bot.content.material import Content
from bot.content.settings import Settings, load_settings
from bot.retrieval.knowledge import BUILD, BUILD_FORMAT, Knowledge, build_path
from models import weights
from models.errors import ChinwagError
from nlu.analysis import language_identifier
from training import languages
from training.crawling import manifest
from training.dialogues import lessons, proposals
from training.dialogues.logs import Log, read_logs
from training.readers.folder import FolderReader, content_files
from training.text_cache import TextCache

CANNOT_WRITE, MAY_BE_EMPTY = "Cannot build in", "--may-be-empty"
_LOGS = TypeAdapter(list[Log])


def fingerprint(folder: Path, settings: Settings) -> str:
    root = folder / settings.content.dir
    digest = hashlib.sha256(f"{BUILD_FORMAT} {settings.bot.languages} {settings.content}".encode())
    for path in [
        *content_files(root),
        *root.glob("actions.py"),
        *sorted(root.glob(f"docs/**/{manifest.NAME}")),
        *sorted(builtin.FOLDER.rglob("*.toml")),
    ]:
        name = path.relative_to(builtin.FOLDER if path.is_relative_to(builtin.FOLDER) else root).as_posix()
        with path.open("rb") as file:
            digest.update(name.encode(errors="replace") + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class MaskedLogs:
    """Masking is slow, so each file's result is kept for as long as the file is."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._work, self._staff = build_path(folder).parent, [*settings.content.staff, settings.bot.name]
        self._used: set[Path] = set()

    def __call__(self, path: Path, is_approved: bool) -> list[Log]:
        digest = hashlib.sha256(repr((self._staff, is_approved)).encode() + path.read_bytes()).hexdigest()
        cached = self._work / f"masked-{BUILD_FORMAT}-{digest[:20]}.json"
        self._used.add(cached)
        if not cached.exists():
            cached.with_suffix(".partial").write_bytes(_LOGS.dump_json(read_logs(path, self._staff, is_approved)))
            cached.with_suffix(".partial").replace(cached)
        return _LOGS.validate_json(cached.read_bytes())

    def remove_unused(self) -> None:
        """A tuning run that was interrupted has learned from them too."""
        unused = set(self._work.glob("masked-*")) - self._used
        for path in (*unused, *(self._work.glob("tuning-*") if unused else ())):
            path.unlink()


def build(folder: Path, settings: Settings, may_be_empty: bool = False) -> tuple[Knowledge, list[str]]:
    """The new build, and notes for its author. If it fails, the previous one is untouched."""
    work, root, logs = build_path(folder).parent, folder / settings.content.dir, MaskedLogs(folder, settings)
    threading.Thread(target=language_identifier).start()  # it unpacks on another core while the files are read
    try:
        work.mkdir(exist_ok=True)
        with FileLock(work / "lock"):
            stamp = fingerprint(folder, settings)
            reader = FolderReader(root, logs, settings.content.docs_url, may_be_empty)
            content = reader.read(_named_answers(folder))
            exchanges = [" ".join(turn) for log in reader.logs for turn in log.turns]
            notes = reader.notes + languages.settle(content, settings.bot.languages, exchanges)
            cache = TextCache(folder, content.encoder)
            languages.join_translations(content, cache.vectors)
            notes += lessons.learn(content, reader.logs, cache.vectors) + proposals.propose(root, content)
            content.notes = notes
            knowledge = Knowledge.fit(content, cache, stamp)
            if not _has_fingerprint(folder, stamp):
                _keep_for_comparison(folder)
            knowledge.save(build_path(folder))
            cache.save()
            logs.remove_unused()
    except OSError as error:
        raise ChinwagError(f"{CANNOT_WRITE} {folder}: {error}. Check its permissions and the free space.") from error
    return knowledge, notes


def _named_answers(folder: Path) -> dict[str, str]:
    """From the last build."""
    with suppress(ChinwagError):
        found: dict[str, str] = weights.details(build_path(folder), BUILD)["named_answers"]
        return found
    return {}


def _keep_for_comparison(folder: Path) -> None:
    """The content that is about to be replaced, without its dialogues, which may have been removed for good."""
    previous_build_path(folder).unlink(missing_ok=True)
    with suppress(ChinwagError):  # there is none, or it has another format
        packed = weights.load(build_path(folder), BUILD, "content")[0]["content"]
        content = json.loads(weights.unpack(packed))
        if content["dialogues"] or content["held_back"]:
            packed = weights.pack(
                json.dumps(content | {"dialogues": [], "reply_groups": [], "held_back": []}).encode(), level=1
            )
        weights.save(previous_build_path(folder), BUILD, {"content": packed})


def previous_content(folder: Path) -> Content:
    return Content.model_validate_json(weights.unpack(weights.load(previous_build_path(folder), BUILD)[0]["content"]))


def previous_build_path(folder: Path) -> Path:
    return build_path(folder).with_stem("previous")


def _has_fingerprint(folder: Path, stamp: str) -> bool:
    try:
        return bool(weights.details(build_path(folder), BUILD)["fingerprint"] == stamp)
    except ChinwagError:
        return False


def _is_readable(folder: Path) -> bool:
    with suppress(ChinwagError):
        return bool(weights.details(build_path(folder), BUILD))
    return False


def is_current(folder: Path, settings: Settings) -> bool:
    return _has_fingerprint(folder, fingerprint(folder, settings))


def current_build(folder: Path, settings: Settings, may_be_empty: bool = False) -> Knowledge:
    """Builds if the content has changed. If that fails, says why and carries on with the last good build."""
    try:
        if not is_current(folder, settings):
            return build(folder, settings, may_be_empty and not build_path(folder).exists())[0]
    except (ChinwagError, OSError) as error:
        if not _is_readable(folder):
            raise
        print(f"{error}\nUsing the previous build until this is mended.", file=sys.stderr)
    return Knowledge.load(build_path(folder))


if __name__ == "__main__":  # how a running server rebuilds without stalling
    try:
        build(Path(sys.argv[1]), load_settings(Path(sys.argv[1])), MAY_BE_EMPTY in sys.argv)
    except ChinwagError as failure:
        sys.exit(str(failure))
