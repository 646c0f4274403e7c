"""A Rasa project's YAML files, merged."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import yaml

from models.errors import ChinwagError
from nlu.tokens import words
from training.rasa import version_2
from training.readers.dialogues import read_yaml

Json = dict[str, Any]
_ANNOTATION = re.compile(r"\[([^\]]+)\](?:\(([^):]+)(?::([^)]+))?\)|(\{[^}]*\})|\[(\{[^}]*\})[^\]]*\])")


class _Yaml12(yaml.CSafeLoader):
    """As Rasa reads it: `yes`, `no` and dates are text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [
            (tag, pattern)
            for tag, pattern in resolvers
            if "timestamp" not in tag and ("bool" not in tag or first in list("tTfF"))
        ]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


def _names(items: Any) -> list[str]:
    return [next(iter(item)) if isinstance(item, dict) else item for item in items or ()]


class Project:
    def __init__(self, root: Path) -> None:
        self.domain: Json = {"intents": [], "entities": [], "actions": [], "slots": {}, "responses": {}, "forms": {}}
        self.examples: dict[str, list[str]] = defaultdict(list)
        self.values: dict[str, dict[str, list[str]]] = defaultdict(dict)  # entity -> value -> synonyms
        self.patterns: dict[str, str] = {}
        self.rules: list[Json] = []
        self.stories: list[Json] = []
        self.tests: list[Json] = []
        self.action_url = ""
        self._synonyms: dict[str, list[str]] = defaultdict(list)
        self._entities_of: dict[str, set[str]] = defaultdict(set)  # each intent
        self._roles: Counter[tuple[str, str, str]] = Counter()  # an entity, the word before it, its role and group
        self._ordinary: set[str] = set()
        self.unread = sorted((root / "data").rglob("*.md"))
        places = [
            *root.glob("*.y*ml"),
            *(path for name in ("data", "domain", "tests") for path in (root / name).rglob("*.y*ml")),
        ]
        for path in sorted(places):
            try:
                self._read(
                    read_yaml(path, _Yaml12) or {},
                    path.name.startswith("test_") or path.relative_to(root).parts[0] == "tests",
                )
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise ChinwagError(
                    f"{path} is not in Rasa's format ({error!r}). Run `rasa data validate` on the project."
                ) from error
        if not self.examples or not self.domain["intents"]:
            raise ChinwagError(
                f"{root} is no Rasa project: it needs a domain.yml with intents, and NLU examples under data/."
            )
        version_2.migrate(self.domain)
        for values in self.values.values():
            for value, synonyms in self._synonyms.items():
                if spellings := [known for known in values if known == value or known in synonyms]:
                    values[value] = sorted({*synonyms, *(word for known in spellings for word in values.pop(known))})

    def learned(self) -> Json:
        """What serving needs of the NLU data."""
        roles: Json = defaultdict(dict)
        for (entity, before, marks), _ in reversed(self._roles.most_common()):
            roles[entity][before] = json.loads(marks)
        spellings = [self._synonyms, *self.values.values()]
        return {
            "format": 1,
            "values": {name: values for name, values in self.values.items() if values},
            "patterns": {name: own for name, own in self.patterns.items() if name in self.domain["entities"]},
            "synonyms": {
                word.lower(): value for own in spellings for value, known in own.items() for word in (value, *known)
            },
            "intents": {intent: sorted(names) for intent, names in self._entities_of.items() if intent},
            "ordinary": sorted(self._ordinary),
            "roles": {entity: own for entity, own in roles.items() if any(own.values())},
        }

    def _read(self, found: Json, is_test: bool) -> None:
        (self.tests if is_test else self.stories).extend(found.get("stories") or ())
        if is_test:
            return
        self.rules += found.get("rules") or []
        self.action_url = (found.get("action_endpoint") or {}).get("url", self.action_url)
        for key in ("intents", "entities", "actions"):
            self.domain[key] += _names(found.get(key))
        for key, empty in (("slots", {}), ("responses", []), ("forms", {})):
            given = found.get(key) or {}
            given = dict.fromkeys(given) if isinstance(given, list) else given
            self.domain[key] |= {name: value or empty.copy() for name, value in given.items()}
        if session := found.get("session_config"):
            self.domain["session_config"] = session
        for item in found.get("nlu") or ():
            block = item.get("examples") or ""
            lines = (
                [entry["text"].strip() for entry in block]
                if isinstance(block, list)
                else re.findall(r"(?m)^\s*- *(.+?)\s*$", block)
            )
            if "intent" in item:
                self.examples[str(item["intent"])] += [self.unmarked(line, str(item["intent"])) for line in lines]
            elif "synonym" in item:
                self._synonyms[str(item["synonym"])] += lines
            elif "lookup" in item:
                self.values[item["lookup"]] = {line: [] for line in lines} | self.values[item["lookup"]]
            elif "regex" in item:
                self.patterns[item["regex"]] = "|".join(lines)

    def unmarked(self, example: str, intent: str = "") -> str:
        """The example's text. Its entities' values are noted on the way."""

        def note(found: re.Match[str]) -> str:
            details = (
                json.loads(found[4] or found[5]) if found[4] or found[5] else {"entity": found[2], "value": found[3]}
            )
            self._entities_of[intent].add(details["entity"])
            before = "".join(words(_ANNOTATION.sub(r"\1", example[: found.start()]))[-1:])
            self._roles[
                details["entity"],
                before,
                json.dumps({key: details[key] for key in ("role", "group") if key in details}),
            ] += 1
            value = str(details.get("value") or found[1])
            synonyms = self.values[details["entity"]].setdefault(value, [])
            synonyms += [found[1]] * (found[1] != value and found[1] not in synonyms)
            return found[1]

        self._ordinary.update(words(_ANNOTATION.sub(" ", example)) if intent else ())
        return _ANNOTATION.sub(note, example)
