"""A project's rules and stories, merged into trees of what follows what."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.rasa.entities import listed
from training.rasa.project import Json, Project

SET = "__set__"  # a slot whose value does not matter to Rasa, only that it has one
_MOST_JOINS = 2000  # stories made by joining others at checkpoints


@dataclass(eq=False)
class Node:
    """A point in a conversation: after an action, or after the user has spoken."""

    action: str = ""
    then: dict[str, "Node"] = field(default_factory=dict)  # by the action that follows
    heard: dict[str, "Node"] = field(default_factory=dict)  # by the intent that follows
    states: list[Json] = field(default_factory=list)  # the slots in each story that came this way


def intents_of(step: Json) -> list[str]:
    return [option["intent"] for option in step.get("or", [step]) if "intent" in option]


def slots_of(step: Json) -> Json:
    """A bare name stands for a slot or entity with some value."""
    items = [*listed(step.get("slot_was_set")), *listed(step.get("entities"))]
    pairs = (
        {item["entity"]: item.get("value", SET)} if isinstance(item, dict) and "entity" in item else item
        for item in items
    )
    return {name: value for own in pairs for name, value in (own if isinstance(own, dict) else {own: SET}).items()}


def _joined(stories: list[Json]) -> Iterator[Json]:
    """Each story that does not begin at a checkpoint, continued in every way. A loop is taken once."""

    def beginning(story: Json) -> str | None:
        return next((str(step["checkpoint"]) for step in story["steps"][:1] if "checkpoint" in step), None)

    waiting = [(story, [story]) for story in stories if not beginning(story)]
    while waiting:
        story, used = waiting.pop(0)
        end = story["steps"][-1].get("checkpoint")
        sequels = [own for own in stories if end and beginning(own) == end and used.count(own) < 2]
        if not sequels:
            yield story
        waiting += [(story | {"steps": story["steps"] + own["steps"]}, [*used, own]) for own in sequels]


class Stories:
    def __init__(self, project: Project) -> None:
        self._domain = project.domain
        self._opening: dict[str, Node] = defaultdict(Node)  # intents that begin a rule or story
        self._anywhere: dict[str, Node] = defaultdict(Node)
        self._after: dict[str, Node] = {}
        self.repairs: dict[str, str] = {}  # intents that break off a form, each with a story in which it does
        stories = [story for story in project.stories if story.get("steps")]
        for story in [*project.rules, *itertools.islice(_joined(stories), len(stories) + _MOST_JOINS)]:
            self._follow(story)

    def default(self, intent: str) -> Node | None:
        """What follows the intent where nothing came before it."""
        return next(
            (own[intent] for own in (self._opening, self._anywhere) if intent in own and own[intent].then), None
        )

    def after(self, action: str) -> Node:
        return self._after.setdefault(action, Node(action))

    def actions_after(self, node: Node) -> list[Node]:
        """The commonest first."""
        options = node.then or ({} if node.heard else self.after(node.action).then)
        return sorted(options.values(), key=lambda own: -len(own.states))

    def expected(self, node: Node) -> dict[str, Node]:
        """The intents that lead elsewhere from here than they do by themselves."""
        heard = {intent: own for intent, own in (self.after(node.action).heard | node.heard).items() if own.then}
        is_answer = ("affirm", "deny").__contains__
        return {name: own for name, own in heard.items() if is_answer(name) or self._differs(own, self.default(name))}

    def _differs(self, node: Node, usual: Node | None) -> bool:
        if usual is None or (node.then and not node.then.keys() <= usual.then.keys()):
            return True
        known = self.after(usual.action).heard | usual.heard
        return any(self._differs(own, usual.then[name]) for name, own in node.then.items()) or any(
            self._differs(own, known.get(intent) or self.default(intent))
            for intent, own in node.heard.items()
            if own.then
        )

    def _featurized(self, slots: Json) -> Iterator[tuple[str, object]]:
        for name, value in slots.items():
            slot = self._domain["slots"].get(name) or {"type": "any"}
            if slot.get("type") != "any" and slot.get("influence_conversation", True) and name != "requested_slot":
                yield name, value if value is None or slot.get("type") in ("bool", "categorical") else SET

    def _follow(self, story: Json) -> None:
        steps, conditions = story.get("steps") or [], story.get("condition") or []
        form = next((own["active_loop"] for own in conditions if own.get("active_loop")), None)
        slots = {name: value for own in conditions for name, value in self._featurized(slots_of(own))}
        places: list[Node] = []
        last = ""
        for at, step in enumerate(steps):
            slots |= dict(self._featurized(slots_of(step)))
            action, intents = step.get("action", "action_listen"), intents_of(step)
            if intents and form:  # a form deals with its own answers and repairs
                following = [
                    own.get("action") for own in itertools.takewhile(lambda s: not intents_of(s), steps[at + 1 :])
                ]
                if form not in following:
                    self.repairs |= dict.fromkeys(intents, str(story.get("rule") or story.get("story")))
                    return
                places = [self._anywhere[intent] for intent in intents if following[0] != form]
            elif intents:
                places += [self.after(last)] if last and self.after(last) not in places else []
                places = [place.heard.setdefault(intent, Node()) for place in places for intent in intents]
                places += [(self._anywhere if last else self._opening)[intent] for intent in intents]
            elif action == form:
                places = []
            elif action != "action_listen":
                places = [place.then.setdefault(action, Node(action)) for place in places] or [self.after(action)]
                for place in places:
                    place.states.append(dict(slots))
                last = action
                if action in self._domain["forms"]:
                    form, places = action, []
            elif "active_loop" in step and not step["active_loop"] and form:
                places, last = [self.after(form)], form
                form = None
