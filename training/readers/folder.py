"""A whole bot folder, with every problem in it gathered into one report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import RootModel, ValidationError
from tqdm import tqdm

from bot import builtin
from bot.content import flows
from bot.content.material import Content
from bot.content.settings import read_toml, suggestion, validated
from bot.content.skills import RASA, Skill, Step
from bot.dialogue import slot_rules
from bot.retrieval.search_text import owners_names
from bot.runtime.actions import Actions
from models.errors import ChinwagError
from models.text import read_text
from nlu.grammar import Grammar
from training.dialogues.logs import APPROVED, Log
from training.readers import dialogues, documents, tables, taught
from training.readers.docs_folder import DocsFolder
from training.readers.faq import read_faq
from training.readers.translations import read_translations

PARTS = ("faq", "docs", "dialogues", "skills", "grammars", "wording", "translations", "rasa")
MAX_FILE_BYTES = 100_000_000


def content_files(root: Path) -> list[Path]:
    """Without what editors and file managers leave behind."""
    found = (path for part in PARTS for path in sorted((root / part).rglob("*")) if path.is_file())
    return [
        path
        for path in found
        if not any(name.startswith((".", "~$")) or name == "node_modules" for name in path.relative_to(root).parts)
        and path.name.lower() not in ("thumbs.db", "desktop.ini")
        and not path.name.endswith("~")
    ]


class FolderReader:
    def __init__(
        self, root: Path, logs_of: Callable[[Path, bool], list[Log]], docs_url: str = "", may_be_empty: bool = False
    ) -> None:
        self.root, self._logs_of = root, logs_of
        self.logs: list[Log] = []
        self._docs = DocsFolder(root, docs_url)
        self._may_be_empty = may_be_empty
        self.content = Content()
        self.notes: list[str] = []
        self._problems: list[str] = []
        self._examples: list[taught.Example] = []

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except ChinwagError as error:
            self._problems += str(error).split("\n")

    def read(self, answers_before: Mapping[str, str] | None = None) -> Content:
        for path in tqdm(content_files(self.root), "Reading", delay=2, unit="file"):
            with self._reporting():
                self._read_file(path)
        content = self.content
        content.passages, notes = self._docs.finish()
        self.notes += notes
        taught.attach(content, self._examples, answers_before or {})
        if (self.root / "actions.py").exists():
            content.actions_source = read_text(self.root / "actions.py")
        if not self._problems:
            self._check_together({skill.name: skill for skill in content.skills})
        if self._problems:
            more = [f"…and {len(self._problems) - 50} more."] * (len(self._problems) > 50)
            raise ChinwagError("\n".join(self._problems[:50] + more))
        content.own_names = owners_names([f"{entry.questions[0]} {entry.answer}" for entry in content.faq])
        return content

    def _read_file(self, path: Path) -> None:
        relative, suffix, content = path.relative_to(self.root), path.suffix.lower(), self.content
        part = relative.parts[0]
        readable = {
            "faq": (*tables.SUFFIXES, ".qna"),
            "docs": documents.SUFFIXES,
            "dialogues": dialogues.SUFFIXES,
            "skills": (".toml", *tables.SUFFIXES),
            "grammars": (".cfg", ".pcfg"),
            "wording": (".toml",),
            "translations": tables.SUFFIXES,
            "rasa": (".json",),
        }[part]
        if part == "docs" and not self._docs.wants(path):
            return
        if suffix not in readable:
            raise ChinwagError(
                f"{path}: {part}/ takes {', '.join(readable)} files. Save it as one of those, or move it out."
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ChinwagError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it.")
        if part == "faq":
            content.faq += read_faq(path, relative.as_posix())
        elif part == "docs":
            self._docs.read(path)
        elif part == "dialogues":
            self.logs += self._logs_of(path, relative.parts[1] == APPROVED)
        elif part == "grammars":
            content.grammars[path.stem] = read_text(path)
            Grammar.read(content.grammars[path.stem], str(path))
        elif part == "rasa":
            content.rasa_domain = dialogues.decoded_json(read_text(path), path)
        elif part == "wording":
            content.wording[path.stem] = _wording(path)
        elif part == "translations":
            content.translations.setdefault(path.stem, {}).update(read_translations(path))
        elif suffix == ".toml":
            content.skills.append(_skill(path))
        else:
            self._examples += taught.read_examples(path, relative.as_posix() == taught.TAUGHT)

    def _check_together(self, skills: dict[str, Skill]) -> None:
        content = self.content
        if not (skills or content.faq or content.passages or self.logs or self._may_be_empty):
            self._problems.append(
                f"{self.root} has nothing to answer from. Put a table with question and answer columns in faq/, "
                "or documents in docs/, or run `chinwag init` for an example."
            )
        for skill in skills.values():
            parts: list[Skill | Step] = [skill, *skill.steps.values()]
            if any((own.rasa or own.action == RASA) and not (own.rasa and content.rasa_domain) for own in parts):
                self._problems.append(
                    f"skills/{skill.name}.toml needs its [rasa] table and rasa/domain.json. Run `chinwag import` again."
                )
            if skill.amended_by and skill.amended_by not in skills:
                self._problems.append(
                    f"skills/{skill.name}.toml: amended_by: there is no skill {skill.amended_by}. {suggestion(skill.amended_by, list(skills))}"
                )
        runnable = flows.runnable(content.skills)
        self._problems += flows.faults(runnable)
        for name, source in content.grammars.items():
            named = {name.lower(), *(symbol.lower() for symbol in Grammar.read(source).nonterminals)}
            if not any(skill.lower() in named for skill in skills):
                self._problems.append(
                    f"grammars/{name}.cfg: name the file, or one of its nonterminals, after the skill that it starts."
                )
        with self._reporting():
            Actions(self.root / "actions.py", content.actions_source, list(runnable.values()), 1)


def _skill(path: Path) -> Skill:
    skill = validated(Skill, {"name": path.stem} | read_toml(path), str(path))
    try:
        flows.runnable([skill])
    except ValidationError as error:
        raise ChinwagError(f"{path}: steps: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from error
    for name, slot in skill.slots.items():
        for key in ("min", "max", "default"):
            written = getattr(slot, key)
            if written is not None and key != "default" and slot.type not in slot_rules.ORDERED:
                raise ChinwagError(f"{path}: slots.{name}.{key}: a {slot.type} slot has no range. Remove it.")
            if written is not None and (
                slot_rules.read_written(slot, written, datetime.now(UTC)) is None
                or (slot.choices and written not in slot.choices)
            ):
                raise ChinwagError(
                    f"{path}: slots.{name}.{key}: {written!r} is not a {slot.type} that this slot could take."
                )
    return skill


def _wording(path: Path) -> dict[str, str]:
    sentences = validated(RootModel[dict[str, str]], read_toml(path), str(path)).root
    known = list(builtin.wording("en"))
    if unknown := [f"{path}: {key}: unknown key. {suggestion(key, known)}" for key in sentences if key not in known]:
        raise ChinwagError("\n".join(unknown))
    return sentences
