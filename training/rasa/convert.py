"""Rules and stories become skills, and test stories become transcripts."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import tomli_w

from bot.content.skills import PLACEHOLDER, RASA
from bot.rasa.bridge import rendered, variation
from models.errors import ChinwagError
from training.rasa.project import Json, Project, listed
from training.rasa.slots import convert_slot

_BUILT_IN = ("affirm", "deny", "inform", "nlu_fallback", "session_start", "restart", "back")


def _intents(step: Json) -> list[str]:
    return [option["intent"] for option in step.get("or", [step]) if "intent" in option]


class Converter:
    def __init__(self, project: Project) -> None:
        self.project, self.notes = project, list[str]()
        self._responses, self._forms = project.domain["responses"], project.domain["forms"]
        self.actions: dict[str, list[str]] = {}  # what follows each intent, and each form
        for flow in [*project.rules, *project.stories]:
            self._follow(flow)

    def _follow(self, flow: Json) -> None:
        """The first rule or story that says what follows an intent decides it. One that disagrees is listed."""
        steps, title = flow.get("steps") or [], flow.get("rule") or flow.get("story")
        conditions = flow.get("condition") or []
        in_form, is_kept = any(condition.get("active_loop") for condition in conditions), True
        for at, step in enumerate(steps):
            rest = list(itertools.takewhile(lambda later: not _intents(later), steps[at + 1 :]))
            following = [later["action"] for later in rest if later.get("action", "action_listen") != "action_listen"]
            # A form takes over the conversation; what comes after it belongs to the form.
            following = following[: next((i + 1 for i, name in enumerate(following) if name in self._forms), None)]
            ended = (
                "active_loop" in step and not step["active_loop"] and at and steps[at - 1].get("action") in self._forms
            )
            if ended and following:
                is_kept &= self.actions.setdefault(steps[at - 1]["action"], following) == following
            for intent in _intents(step) if following else ():
                contextual = in_form or (at > 0 and intent in _BUILT_IN) or any("slot_was_set" in c for c in conditions)
                is_kept &= (
                    self.actions.get(intent) == following
                    if contextual
                    else self.actions.setdefault(intent, following) == following
                )
            in_form = bool(step.get("active_loop", in_form))
        if not is_kept:
            self.notes.append(
                f"“{title}” depends on what came before. Each intent has one skill here, and forms handle corrections and interruptions themselves."
            )

    def skills(self) -> Iterator[tuple[str, Json]]:
        for intent, examples in self.project.examples.items():
            # A retrieval intent, faq/hours, has the response utter_faq/hours.
            actions = [f"utter_{intent}"] if "/" in intent else self.actions.get(intent, [])
            if not actions and intent in _BUILT_IN:
                continue
            if not actions:
                self.notes.append(f"No rule or story says what follows the intent {intent}. Give its skill a `reply`.")
            yield intent, {"examples": examples} | self._behaviour(intent, actions)

    def _behaviour(self, intent: str, actions: list[str]) -> Json:
        link: Json = {}
        slots: Json = {}
        if actions and (form := actions[-1]) in self._forms:
            slots = {
                name: convert_slot(self.project, form, name, self.notes.append)
                for name in listed((self._forms[form] or {}).get("required_slots"))
            }
            link = {"form": form} | (
                {"validator": f"validate_{form}"} if f"validate_{form}" in self.project.domain["actions"] else {}
            )
            for name, definition in self.project.domain["slots"].items():
                for mapping in definition.get("mappings") or ():
                    if mapping["type"] == "from_trigger_intent" and intent in listed(mapping.get("intent")):
                        link.setdefault("slots", {})[name] = mapping["value"]
                        slots.pop(name, None)
            if slots and (opening := " ".join(filter(None, map(self.fixed_text, actions[:-1])))):
                first = next(iter(slots.values()))
                first["ask"] = f"{opening} {first['ask']}"
            self.notes += [
                f"{name} ran before the form {form}, and no longer does."
                for name in actions[:-1]
                if not self.fixed_text(name)
            ]
            actions = self.actions.get(form, [])
        known = [name for name in actions if name in self._responses or name in self.project.domain["actions"]]
        self.notes += [f"{name}, after {intent}, has no equivalent." for name in actions if name not in known]
        skill: Json = {}
        if all(self.fixed_text(name, slots) for name in known):
            parts = [rendered(variation(self._responses, name, {}), {}) for name in known]
            skill = {
                "reply": "\n\n".join(text for text, _ in parts),
                "buttons": {t: p for _, own in parts for t, p in own.items()},
            }
        else:
            skill, link["actions"] = {"action": RASA}, known
        return {key: value for key, value in (skill | {"slots": slots, "rasa": link}).items() if value}

    def fixed_text(self, name: str, slots: Json | None = None) -> str:
        """A response's text, if it needs nothing but these slots."""
        if any("condition" in option for option in self._responses.get(name, ())):
            return ""
        text = rendered(variation(self._responses, name, {}), {})[0]
        return text if set(PLACEHOLDER.findall(text)) <= set(slots or ()) else ""

    def transcripts(self, skills: dict[str, Json]) -> Iterator[str]:
        for story in self.project.tests:
            lines, skill = [f"# {story.get('story')}"], Json()
            turns = [step for step in story["steps"] if _intents(step)]
            if not all("user" in step for step in turns) or any(
                step.get("action") in self._forms for step in story["steps"][:1]
            ):
                self.notes.append(f"The test “{story.get('story')}” has no user's words, and was left out.")
                continue
            for step in story["steps"]:
                if "user" in step:
                    if skill.get("slots"):  # a test story skips the turns that fill a form
                        self.notes.append(f"The test “{story.get('story')}” is kept up to where its form begins.")
                        break
                    skill = skills.get(step.get("intent"), {})
                    lines += [
                        f"User: {' '.join(self.project.unmarked(step['user']).split())}",
                        *[f"Check: skill={step.get('intent')}"] * bool(skill),
                    ]
                elif (
                    skill.get("reply") and not skill.get("slots") and (text := self.fixed_text(step.get("action", "")))
                ):
                    lines.append(f"Bot: {' '.join(text.split()[:10])}")
            yield "\n".join(lines)


def convert(root: Path, folder: Path) -> str:
    """Writes the bot, and returns a report."""
    if folder.exists() and any(folder.iterdir()):
        raise ChinwagError(f"{folder} is not empty. Choose a new folder; nothing was changed.")
    project = Project(root)
    converter = Converter(project)
    skills = dict(converter.skills())
    learned = {
        "format": 1,
        "values": {name: values for name, values in project.values.items() if values},
        "patterns": {n: p for n, p in project.patterns.items() if n in project.domain["entities"]},
    }
    files = {
        f"skills/{name.replace('/', '__')}.toml": tomli_w.dumps({"name": name} | skill)
        for name, skill in skills.items()
    }
    files["rasa/domain.json"] = json.dumps(project.domain | {"chinwag": learned}, indent=1, ensure_ascii=False)
    files["config.toml"] = tomli_w.dumps({"actions": {"rasa_url": project.action_url}} if project.action_url else {})
    if tests := list(converter.transcripts(skills)):
        files["tests/imported.txt"] = "\n\n".join(tests) + "\n"
    fallback = [converter.fixed_text(name) for name in converter.actions.get("nlu_fallback", ["utter_default"])]
    if any(fallback):
        files["wording/en.toml"] = tomli_w.dumps({"unknown": " ".join(filter(None, fallback))})
    used = json.dumps(skills)
    notes = list(dict.fromkeys(converter.notes)) + [
        f"The custom action {name} is never called."
        for name in project.domain["actions"]
        if f'"{name}"' not in used and name not in project.domain["responses"]
    ]
    notes += [
        f"{name} has several variations; the first is used."
        for name, options in project.domain["responses"].items()
        if sum("condition" not in o for o in options) > 1
    ]
    notes += [
        f"{name} has a custom payload, which is not sent."
        for name, options in project.domain["responses"].items()
        if any("custom" in o for o in options)
    ]
    listing = "".join(f"- {note}\n" for note in notes)
    files["IMPORTED.md"] = (
        f"# Imported from Rasa\n\nThe pipeline and policies in config.yml are not needed. What has no equivalent:\n\n{listing or 'Nothing.'}"
    )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return f"{listing}Imported {len(skills)} skills and {len(tests)} tests. The {len(notes)} points above are also in {folder / 'IMPORTED.md'}."
