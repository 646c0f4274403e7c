"""The tree of what follows an intent, as one skill and its steps."""

from collections.abc import Callable

from bot.content.flows import END
from bot.content.skills import CONFIRM, PLACEHOLDER, RASA
from bot.rasa.bridge import BUILT_IN_ACTIONS
from bot.rasa.entities import listed
from bot.rasa.responses import rendered, variation
from training.rasa.project import Json, Project
from training.rasa.slots import convert_slot
from training.rasa.stories import SET, Node, Stories

_ANSWERS = {"affirm": "yes", "deny": "no"}


def fixed_text(project: Project, name: str, slots: Json | None = None) -> str:
    """A response's text, if it is always the same and needs nothing but these slots."""
    responses = project.domain["responses"]
    if any({"condition", "channel", "custom"} & option.keys() for option in responses.get(name, ())):
        return ""
    text = rendered(variation(responses, name, {}), {})[0]
    return text if set(PLACEHOLDER.findall(text)) <= set(slots or ()) else ""


def _given(values: Json) -> Json:
    return {key: value for key, value in values.items() if value}


class SkillWriter:
    """Writes one skill."""

    def __init__(self, project: Project, stories: Stories, note: Callable[[str], None]) -> None:
        self._project, self._stories, self._note = project, stories, note
        self._forms = project.domain["forms"]
        self._steps: dict[str, Json] = {}
        self._names: dict[tuple[Node, bool], str] = {}
        self.forms_named: set[str] = set()  # these need a skill of their own
        self.intents_named: set[str] = set()

    def of_intent(self, start: Node) -> Json:
        actions, end = self._run_from(start)
        options = self._forks(end)
        opening = [fixed_text(self._project, name) for name in actions]
        if len(options) == 1 and not options[0][0] and options[0][1].action in self._forms and all(opening):
            return self.of_form(options[0][1].action, " ".join(opening))
        return self._skill(self._doing(actions, "reply"), end)

    def of_form(self, form: str, opening: str = "") -> Json:
        domain = self._project.domain
        required = listed(self._forms[form].get("required_slots"))
        validator = f"validate_{form}" if f"validate_{form}" in domain["actions"] else ""
        # A validator can ask for slots that the form does not list.
        listed_anywhere = {name for own in self._forms.values() for name in listed(own.get("required_slots"))}
        askable = {*domain["responses"], *domain["actions"]} if validator else set()
        extra = [
            name
            for name in domain["slots"]
            if name not in listed_anywhere
            and askable & {f"utter_ask_{name}", f"utter_ask_{form}_{name}", f"action_ask_{name}"}
        ]
        names = {f"{name}_slot" if name == CONFIRM else name: name for name in [*required, *extra]}
        slots = {ours: convert_slot(self._project, form, theirs, self._note) for ours, theirs in names.items()}
        if slots and opening:
            first = next(iter(slots.values()))
            first["ask"] = f"{opening} {first['ask']}"
        renamed = {ours: theirs for ours, theirs in names.items() if ours != theirs}
        link = _given({"form": form, "validator": validator, "names": renamed, "on_request": extra})
        actions, end = self._run_from(self._stories.after(form))
        if not actions and not self._forks(end):
            self._note(f"No rule or story says what follows the form {form}, so nothing is done with its values.")
        doing = self._doing(actions, "reply", slots)
        return self._skill(doing | {"slots": slots, "rasa": link | doing.get("rasa", {})}, end)

    def _skill(self, body: Json, end: Node) -> Json:
        return _given(body | self._onward(end) | {"steps": self._steps})

    def _forks(self, node: Node) -> list[tuple[list[Json], Node]]:
        """Each action that can follow, with the slots under which it does. The one with none is the default."""
        options = self._stories.actions_after(node)
        states = [state for option in options for state in option.states]
        telling = {name for state in states for name in state if any(own.get(name) != state[name] for own in states)}
        taken: list[Json] = []
        forks = []
        for option in options:
            own = [{name: state.get(name) for name in sorted(telling)} for state in option.states]
            if new := [state for at, state in enumerate(own) if state not in taken and state not in own[:at]]:
                taken += new
                forks.append((new, option))
            else:
                self._note(
                    f"The stories disagree on whether {forks[0][1].action} or {option.action} comes next. The first is used."
                )
        forks.sort(key=lambda fork: any(not any(value is not None for value in state.values()) for state in fork[0]))
        return [*forks[:-1], *(([], option) for _, option in forks[-1:])]

    def _run_from(self, node: Node) -> tuple[list[str], Node]:
        """The actions that follow with no choice and no form, and where they end."""
        actions: list[str] = []
        while len(forks := self._forks(node)) == 1 and forks[0][1].action not in (*self._forms, *actions):
            node = forks[0][1]
            actions.append(node.action)
        return actions, node

    def _doing(self, actions: list[str], text_key: str, slots: Json | None = None) -> Json:
        domain = self._project.domain
        known = [name for name in actions if name in (*domain["responses"], *domain["actions"], *BUILT_IN_ACTIONS)]
        for name in set(actions) - set(known):
            self._note(f"The action {name} has no equivalent, and is passed over.")
        if not all(fixed_text(self._project, name, slots) for name in known):
            return {"action": RASA, "rasa": {"actions": known}}
        parts = [rendered(variation(domain["responses"], name, {}), {}) for name in known]
        buttons = {title: payload for _, own in parts for title, payload in own.items()}
        return _given({text_key: "\n\n".join(text for text, _ in parts), "buttons": buttons})

    def _onward(self, node: Node) -> Json:
        forks = self._forks(node)
        if not forks:
            return {"next": self._listening(node)} if self._stories.expected(node) else {}
        branches = [
            _given(
                {
                    "when": {name: value for name, value in state.items() if value not in (None, SET)},
                    "has": [name for name, value in state.items() if value == SET],
                    "lacks": [name for name, value in state.items() if value is None],
                    "go": self._acting(option),
                }
            )
            for states, option in forks
            for state in states
        ]
        return _given({"branches": branches, "next": self._acting(forks[-1][1])})

    def _named(self, node: Node, name: str, listens: bool) -> str:
        numbered = (f"{name}_{number}" if number > 1 else name for number in range(1, len(self._steps) + 2))
        name = self._names[node, listens] = next(own for own in numbered if own not in self._steps)
        self._steps[name] = {}
        return name

    def _acting(self, node: Node) -> str:
        """The step that runs the node's own action, if it has one, and goes on from there."""
        if node.action in self._forms:
            self.forms_named.add(node.action)
            return node.action
        if (node, False) not in self._names:
            actions, end = self._run_from(node)
            actions = [*filter(None, [node.action]), *actions]
            name = self._named(
                node, next(iter(actions), "choose").removeprefix("utter_").removeprefix("action_"), False
            )
            self._steps[name] |= self._doing(actions, "say") | (self._onward(end) or {"next": END})
        return self._names[node, False]

    def _listening(self, node: Node) -> str:
        if (node, True) not in self._names:
            name = self._named(node, f"after_{node.action.removeprefix('utter_').removeprefix('action_')}", True)
            routes = {intent: self._acting(own) for intent, own in self._stories.expected(node).items()}
            answers = {_ANSWERS[intent]: routes.pop(intent) for intent in _ANSWERS if intent in routes}
            self.intents_named.update(routes)
            self._steps[name] |= _given({"optional": True, **answers, "on": routes})
        return self._names[node, True]
