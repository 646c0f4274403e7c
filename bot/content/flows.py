"""A skill's steps. Each runs as a small form of its own, so whatever works in a form works in a flow."""

from collections.abc import Iterator, Mapping, Sequence

from bot.content.settings import suggestion
from bot.content.skills import PLACEHOLDER, Branch, Skill, Slot, Step

END = "end"  # the target that ends a flow on purpose


class StepForm(Skill):
    flow: str  # the skill that it is a step of
    step: Step


def runnable(skills: Sequence[Skill]) -> dict[str, Skill]:
    """The skills and their steps, by name."""
    found: dict[str, Skill] = {skill.name: skill for skill in skills}
    return found | {own.name: own for skill in skills for own in _step_forms(skill)}


def flow_of(skill: Skill) -> str:
    return skill.flow if isinstance(skill, StepForm) else skill.name


def expecting(skill: Skill | None) -> Step | None:
    """The step, if it only listens for certain replies, and any other ends the flow."""
    if isinstance(skill, StepForm) and (skill.step.optional or (skill.step.on and not skill.step.ask)):
        return skill.step
    return None


def _slot_of(step: Step) -> Slot | None:
    if not (step.ask or step.on or step.yes or step.no or step.answers):
        return None
    inferred = "choice" if step.answers else "yes_no" if step.yes or step.no or not step.ask else "text"
    given = step.model_dump(include={"pattern", "synonyms", "buttons"})
    kind = {"type": step.type or inferred, "choices": list(step.answers), "only_when_asked": True}
    return Slot.model_validate(given | kind | {"ask": step.ask or "?"}).model_copy(update={"ask": step.ask})


def _routes(name: str, step: Step) -> list[Branch]:
    by_answer: list[tuple[bool | str, str]] = [(True, step.yes), (False, step.no), *step.answers.items()]
    return [*step.branches, *(Branch(when={name: [value]}, go=go) for value, go in by_answer if go)]


def _step_forms(skill: Skill) -> Iterator[StepForm]:
    for name, step in skill.steps.items():
        slot = _slot_of(step)
        yield StepForm.model_construct(
            name=f"{skill.name} > {name}",
            title=skill.label,
            flow=skill.name,
            step=step,
            slots={name: slot} if slot else {},
            branches=_routes(name, step),
            buttons={} if slot else step.buttons,
            **{key: getattr(step, key) for key in ("confirm", "action", "idempotent", "next", "rasa")},
        )


def target(skill: Skill, name: str, skills: Mapping[str, Skill]) -> Skill | None:
    """A step of the same flow, or else another skill."""
    return skills.get(f"{flow_of(skill)} > {name}") or (None if name == END else skills.get(name))


def _otherwise(skill: Skill) -> str:
    """Where it leads if no branch fits. A skill with no branches leads to its first step."""
    return skill.next or ("" if skill.branches else next(iter(skill.steps), ""))


def following(skill: Skill, values: Mapping[str, object], skills: Mapping[str, Skill]) -> Skill | None:
    chosen = next((branch.go for branch in skill.branches if branch.fits(values)), _otherwise(skill))
    return target(skill, chosen, skills)


def _targets(skill: Skill) -> list[str]:
    heard = skill.step.on.values() if isinstance(skill, StepForm) else ()
    return [name for name in (*(branch.go for branch in skill.branches), *heard, _otherwise(skill)) if name]


def _reachable(start: Skill, skills: Mapping[str, Skill], without_asking: bool = False) -> set[str]:
    seen: set[str] = set()
    waiting = [start]
    while waiting:
        skill = waiting.pop()
        if without_asking and (skill.confirm or any(slot.default is None for slot in skill.slots.values())):
            continue
        led_to = [own for name in _targets(skill) if (own := target(skill, name, skills)) and own.name not in seen]
        seen.update(own.name for own in led_to)
        waiting += led_to
    return seen


def forms_ahead(skill: Skill, skills: Mapping[str, Skill]) -> list[Skill]:
    """The other skills that it can lead to before it asks anything. Its opening message may fill their slots."""
    ahead = (skills[name] for name in _reachable(skill, skills, without_asking=True))
    return [own for own in ahead if not isinstance(own, StepForm)]


def _step_faults(form: StepForm, skills: Mapping[str, Skill]) -> Iterator[str]:
    step, flow = form.step, skills[form.flow]
    goes_on = f'Add `next`, or `next = "{END}"`.'
    if not (step.say or step.action or step.person or _targets(form)):
        yield "it leads nowhere, and says nothing. Add `say` or `next`."
    elif bool(step.yes) != bool(step.no) and not step.next and not expecting(form):
        yield f"a {'no' if step.yes else 'yes'} leads nowhere. {goes_on}"
    elif step.ask and not (step.action or step.person or _targets(form)):
        yield f"the answer leads nowhere. {goes_on}"
    if (step.yes or step.no or step.answers) and not step.ask and not step.optional:
        yield "it expects an answer, but has no `ask`. Add one, or `optional = true`."
    for name in step.on.keys() - skills.keys():
        yield f"on: there is no skill {name}. {suggestion(name, list(skills))}"
    if form.name not in _reachable(flow, skills):
        yield "no step leads to it. Name it in a `next`, or remove it."
    if not (flow.action or flow.rasa or any(own.action for own in flow.steps.values())):  # which add values
        named = [name for branch in step.branches for name in (*branch.when, *branch.has, *branch.lacks)]
        for name in {*named, *PLACEHOLDER.findall(f"{step.say} {step.ask}")} - {*flow.slots, *flow.steps}:
            yield f"it mentions {name!r}, which is no slot or step. {suggestion(name, [*flow.slots, *flow.steps])}"


def faults(skills: Mapping[str, Skill]) -> Iterator[str]:
    """Of all that is `runnable`."""
    for skill in skills.values():
        flow, place, found = skills[flow_of(skill)], "next", []
        for name in _targets(skill):
            if name != END and not target(skill, name, skills):
                known = [*flow.steps, *(own.name for own in skills.values() if not isinstance(own, StepForm))]
                found.append(f"there is no {'step or ' if flow.steps else ''}skill {name}. {suggestion(name, known)}")
        if (
            skill.branches
            and not skill.next
            and (not isinstance(skill, StepForm) or not (skill.step.yes or skill.step.answers or skill.step.no))
        ):
            found.append(f'where no branch fits, it leads nowhere. Add `next`, or `next = "{END}"`.')
        if skill.name in _reachable(skill, skills, without_asking=True):
            found.append("it would go round for ever. Remove a `next`.")
        if isinstance(skill, StepForm):
            place = f"steps.{skill.name.rpartition(' > ')[2]}"
            found += _step_faults(skill, skills)
        yield from (f"skills/{flow.name}.toml: {place}: {fault}" for fault in found)
