"""Words that customers used for a form's choices, and adding one to its skill file."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from bot.content.skills import Skill
from models.errors import ChinwagError
from models.text import read_text
from nlu.tokens import content_words, plain
from training.editing.changes import Change

_LONGEST = 3  # words


class Synonym(NamedTuple):
    skill: str
    slot: str
    choice: str
    word: str


def suggest(
    turns: Sequence[tuple[str, str, dict[str, Any]]], skills: Mapping[str, Skill], learned: Mapping[str, list[str]]
) -> Counter[Synonym]:
    """Answers that a form did not take, with the choice that the customer then made, and `learned` words' synonyms."""
    found: Counter[Synonym] = Counter()
    last: dict[str, dict[str, Any]] = {}
    missed: dict[str, list[str]] = defaultdict(list)
    for conversation, message, reply in turns:
        before, last[conversation] = last.get(conversation), reply
        name = before["asking"] if before and before["skill"] == reply["skill"] else None
        if name and reply["asking"] == name and 0 < len(content_words(message)) <= _LONGEST:
            missed[conversation].append(" ".join(content_words(message)))
            continue
        words = missed.pop(conversation, [])
        if name and isinstance(choice := reply["slots"].get(name), str):
            found.update(Synonym(reply["skill"], name, choice, word) for word in words)
    for skill in skills.values():
        for name, slot in skill.slots.items():
            found.update(
                Synonym(skill.name, name, own, word) for own in slot.choices for word in learned.get(plain(own), ())
            )
    return Counter({own: count for own, count in found.items() if _is_new(own, skills)})


def _is_new(synonym: Synonym, skills: Mapping[str, Skill]) -> bool:
    slot = skills[synonym.skill].slots.get(synonym.slot) if synonym.skill in skills else None
    if not slot or synonym.choice not in slot.choices:
        return False
    known = [
        *slot.choices,
        *(word for table in (slot.choices, slot.synonyms) for own in table.values() for word in own),
    ]
    return synonym.word not in map(plain, known)


def add(root: Path, synonym: Synonym) -> Change:
    for path in sorted((root / "skills").rglob("*.toml")):
        document: Any = tomlkit.parse(read_text(path))
        if document.get("name", path.stem) == synonym.skill and synonym.slot in document.get("slots", {}):
            slot = document["slots"][synonym.slot]
            if "synonyms" not in slot:
                slot["synonyms"] = tomlkit.inline_table()
            slot["synonyms"][synonym.choice] = [*slot["synonyms"].get(synonym.choice, ()), synonym.word]
            return {path: tomlkit.dumps(document).encode()}
    raise ChinwagError(f"No file in skills/ has the slot {synonym.slot} of {synonym.skill}.")
