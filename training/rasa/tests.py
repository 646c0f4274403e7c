"""Test stories, as transcripts."""

import json
import shlex
from collections.abc import Callable, Iterator

from training.rasa.flows import fixed_text
from training.rasa.project import Json, Project
from training.rasa.stories import SET, intents_of, slots_of


def transcripts(project: Project, skills: dict[str, Json], note: Callable[[str], None]) -> Iterator[str]:
    for story in project.tests:
        steps, title = story.get("steps") or [], story.get("story")
        turns = [step for step in steps if intents_of(step)]
        if not turns or not all("user" in step for step in turns) or "action" in steps[0]:
            note(f"The test “{title}” does not give the user's words from the start, and was left out.")
            continue
        actions = {step.get("action") for step in steps}
        custom = {name for name in project.domain["actions"] if name not in project.domain["responses"]}
        needs_server = not custom.isdisjoint([*actions, *(f"validate_{name}" for name in actions)])
        needs = ["Needs: action server"] if needs_server else []
        yield "\n".join([f"# {title}", *needs, *_lines(project, skills, story, note)])


def _lines(project: Project, skills: dict[str, Json], story: Json, note: Callable[[str], None]) -> Iterator[str]:
    steps, form, is_fixed = story["steps"], "", False
    for at, step in enumerate(steps):
        action, turn = step.get("action", ""), _rest_of_turn(steps, at)
        if "user" in step:
            actions = [own["action"] for own in turn if "action" in own]
            if form and form not in actions:
                note(f"The test “{story.get('story')}” is kept up to where it breaks off the form {form}.")
                return
            yield from _pretended(turn)
            yield f"User: {' '.join(project.unmarked(step['user']).split())}"
            is_fixed = not form and all(fixed_text(project, name) for name in actions)
            if at == 0 and step.get("intent") in skills and not set(actions) & skills.keys():
                yield f"Check: skill={step['intent']}"
        elif action in project.domain["forms"]:
            form = action
        elif "active_loop" in step and not step["active_loop"] and form:
            yield from _pretended(turn)
            yield f"Fill: {shlex.join(f'{name}={value}' for name, value in _samples(project, steps, form).items())}"
            form = ""
        elif is_fixed and action:
            yield f"Bot: {' '.join(fixed_text(project, action).split()[:10])}"


def _rest_of_turn(steps: list[Json], at: int) -> list[Json]:
    end = next((later for later in range(at + 1, len(steps)) if "user" in steps[later]), len(steps))
    return steps[at + 1 : end]


def _pretended(turn: list[Json]) -> Iterator[str]:
    """The slots that the story says its actions set, since a flow may branch on them."""
    first = next((at for at, step in enumerate(turn) if "action" in step), len(turn))
    events = [{"event": "slot", "name": n, "value": v} for step in turn[first:] for n, v in slots_of(step).items()]
    if events:
        yield f"Action: {json.dumps({'events': events}, ensure_ascii=False)}"


def _samples(project: Project, steps: list[Json], form: str) -> Json:
    """A value for each slot, from the story or else from the training examples."""
    told = {
        name: value
        for step in steps
        for name, value in slots_of(step).items()
        if isinstance(value, str) and value != SET
    }
    found = {}
    for name in project.domain["forms"][form].get("required_slots") or ():
        mappings = project.domain["slots"].get(name, {}).get("mappings", ())
        seen = (value for mapping in mappings for value in project.values.get(mapping.get("entity"), ()))
        found[name] = told.get(name) or next(seen, None)
    return {name: value for name, value in found.items() if value}
