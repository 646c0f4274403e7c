"""Writes a bot folder from a Rasa project, with a list of what will differ."""

import json
from collections.abc import Iterator
from pathlib import Path

import tomli_w

from models.errors import ChinwagError
from training.rasa import tests
from training.rasa.flows import SkillWriter, fixed_text
from training.rasa.project import Json, Project
from training.rasa.stories import Node, Stories

_BUILT_IN = ("affirm", "deny", "inform", "nlu_fallback", "session_start", "restart", "back")
_CALLED_BY_NAME = ("action_ask_", "action_session_start", "action_restart", "action_validate_slot_mappings")


def _skills(project: Project, stories: Stories, notes: list[str]) -> dict[str, Json]:
    skills: dict[str, Json] = {}
    writers: list[SkillWriter] = []

    def writer() -> SkillWriter:
        writers.append(SkillWriter(project, stories, notes.append))
        return writers[-1]

    for intent in dict.fromkeys([*project.examples, *project.domain["intents"]]):
        start, examples = stories.default(intent), project.examples.get(intent, [])
        if "/" in intent:  # a retrieval intent, faq/hours, has the response utter_faq/hours
            start = Node(then={f"utter_{intent}": Node(f"utter_{intent}", states=[{}])})
        if intent in ("affirm", "deny", "nlu_fallback") or any(
            own.startswith(f"{intent}/") for own in project.examples
        ):
            continue
        if start:
            skills[intent] = {"examples": examples} | writer().of_intent(start)
        elif examples and intent not in (*_BUILT_IN, *stories.repairs):
            notes.append(f"No rule or story says what follows the intent {intent}. Give its skill a `reply`.")
            skills[intent] = {"examples": examples}
    started = {skill.get("rasa", {}).get("form") for skill in skills.values()}
    waiting = project.domain["forms"].keys() - started  # an action may start these
    while waiting := (waiting | {form for own in writers for form in own.forms_named}) - skills.keys():
        skills |= {form: writer().of_form(form) for form in sorted(waiting)}
    for intent in {name for own in writers for name in own.intents_named} - skills.keys():
        skills[intent] = {"examples": project.examples.get(intent, [])}
    return skills


def _differences(project: Project, stories: Stories, skills: dict[str, Json]) -> Iterator[str]:
    domain, used = project.domain, json.dumps([skills, project.domain["slots"]])
    for title in dict.fromkeys(stories.repairs.values()):
        yield f"“{title}” breaks off a form. Here a form deals with cancelling, questions and other tasks itself, and the story's actions do not run."
    for name in domain["actions"]:
        if f'"{name}"' not in used and name not in domain["responses"] and not name.startswith(_CALLED_BY_NAME):
            yield f"The custom action {name} is never called, unless another action names it as a follow-up."
    for name, options in domain["responses"].items():
        if sum("condition" not in own and "channel" not in own for own in options) > 1:
            yield f"{name} has several variations; the first is used."
    for name, slot in domain["slots"].items():
        if any(mapping.get("action") for mapping in slot.get("mappings", ())):
            yield f"The action that extracts {name} runs before other actions and validators, and not after every message."
    if domain["forms"]:
        yield "A form that is run again asks afresh, where Rasa would reuse the last run's values."
    if domain.get("session_config", {}).get("session_expiration_time"):
        yield "Sessions do not expire. A conversation keeps its slots until /restart."
    yield from (
        f"{path.name} is in Markdown, and was not read. Convert it with `rasa data convert`." for path in project.unread
    )


def convert(root: Path, folder: Path) -> str:
    """Writes the bot, and returns a report."""
    if folder.exists() and any(folder.iterdir()):
        raise ChinwagError(f"{folder} is not empty. Choose a new folder; nothing was changed.")
    project, notes = Project(root), list[str]()
    try:
        stories = Stories(project)
        skills = _skills(project, stories, notes)
        transcripts = list(tests.transcripts(project, skills, notes.append))
    except (AttributeError, KeyError, TypeError) as error:
        raise ChinwagError(
            f"{root} has a rule, story or form that cannot be read ({error!r}). Run `rasa data validate` on it."
        ) from error
    files = {
        f"skills/{name.replace('/', '__')}.toml": tomli_w.dumps({"name": name} | skill)
        for name, skill in skills.items()
    }
    files["rasa/domain.json"] = json.dumps(
        project.domain | {"chinwag": project.learned()}, indent=1, ensure_ascii=False
    )
    files["config.toml"] = tomli_w.dumps({"actions": {"rasa_url": project.action_url}} if project.action_url else {})
    if transcripts:
        files["tests/imported.txt"] = "\n\n".join(transcripts) + "\n"
    fallback = stories.default("nlu_fallback")
    if unknown := fixed_text(project, next(iter(fallback.then)) if fallback else "utter_default"):
        files["wording/en.toml"] = tomli_w.dumps({"unknown": unknown})
    notes = list(dict.fromkeys([*notes, *_differences(project, stories, skills)]))
    listing = "".join(f"- {note}\n" for note in notes)
    files["IMPORTED.md"] = (
        f"# Imported from Rasa\n\nThe pipeline and policies in config.yml are not needed. What differs:\n\n{listing or 'Nothing.'}"
    )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return f"{listing}Imported {len(skills)} skills and {len(transcripts)} tests. The {len(notes)} points above are also in {folder / 'IMPORTED.md'}."
