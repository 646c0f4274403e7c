"""What a skill's file says about its slots, and the values that a run starts with."""

import re
from collections.abc import Mapping
from typing import Literal

from bot.content.skills import CONFIRM, Skill, Slot, name_words
from bot.dialogue.state import Run, State
from nlu.tokens import stems, words

_REMEMBERED_AS = {"person": "name", "place": "home", "email": "email", "phone": "phone number"}
ALIKE = [
    set(stems(group))
    for group in (
        "people person persons guests party passengers travellers travelers diners heads pax covers size riders seats",
        "adults adult grownups grown",
        "children child kids kid infants toddlers",
        "tickets places",
        "day date",
        "time hour",
        "area part side location neighbourhood town",
        "price cost budget range",
        "food cuisine",
        "phone mobile telephone",
    )
]
_PEOPLE = set.union(*ALIKE[:3])
# Two slots of one type usually differ as a start and an end do.
STARTS = set(
    words(
        "from origin source depart departure departing leave leaving start starting pickup pick checkin since between"
    )
)
ENDS = set(words("to destination until till end ending return returning back dropoff drop checkout out going through"))
ARRIVING = {"arrive", "arrival", "arriving"}


def alike(cues: set[str]) -> set[str]:
    return cues.union(*(group for group in ALIKE if group & cues))


def slot_label(name: str) -> str:
    return name_words(name).capitalize()


def cue_words(skill: Skill, name: str) -> set[str]:
    """Stems that point to this slot and to none of the others."""

    def own(name: str) -> set[str]:
        slot = skill.slots[name]
        found = set(stems(" ".join([name_words(name), *slot.cues, *re.findall(r"(?i)how many (\w+)", slot.ask)])))
        return alike(found)

    others = set().union(*(own(other) for other in skill.slots if other != name))
    found = own(name)
    return (found | (_PEOPLE if found & ALIKE[0] else set())) - others


def role(name: str, slot: Slot) -> Literal["start", "end"] | None:
    for described in (name_words(name).replace("check in", "checkin"), slot.ask):
        said = words(described)
        marked = set(said)
        if "to" not in (*said[:1], *said[-1:]):  # "like to" marks nothing
            marked.discard("to")
        if slot.type == "place":
            marked |= {"to"} if marked & ARRIVING else set()
        elif marked & {*ARRIVING, "checkin"}:  # a stay begins by arriving, and ends by leaving
            return "start"
        elif marked & {"checkout", "out"}:
            return "end"
        if bool(marked & STARTS) != bool(marked & ENDS):
            return "start" if marked & STARTS else "end"
    return None


def start_of(skill: Skill, run: Run, name: str) -> str:
    """If this date slot is the end of a period, the day on which that starts, where it has been given."""
    roles = {other: role(other, slot) for other, slot in skill.slots.items() if slot.type == "date"}
    starts = [other for other in roles if roles[other] == "start"]
    return str(run.slots.get(starts[0]) or "") if starts and roles.get(name) == "end" else ""


def remembered_for(memory: dict[str, str], name: str, slot: Slot) -> str | None:
    if slot.type == "pattern":
        return memory[name] if re.fullmatch(slot.pattern, memory.get(name, "")) and name in memory else None
    if role(name, slot) == "end" or re.search(r"(?i)recipient|payee|receiver|friend|\bto\?", f"{name} {slot.ask}"):
        return None
    return memory.get(_REMEMBERED_AS.get(slot.type, ""))


def opening_run(skill: Skill, state: State, skills: Mapping[str, Skill]) -> Run:
    """An interrupted run is resumed, and an amendment starts from the current values."""
    for run in state.forms:
        if (run.skill, run.fingerprint) == (skill.name, skill.fingerprint):
            return run
    run, done = Run.of(skill), state.done
    if done and amending_skill(done, skills) is skill:
        run.filled = {name: filling for name, filling in done.filled.items() if name in skill.slots}
        run.asking = CONFIRM
    return run


def amending_skill(done: Run, skills: Mapping[str, Skill]) -> Skill | None:
    """An amendment is amended by the same skill again."""
    skill = skills.get(done.skill)
    if skill and skill.amended_by:
        return skills.get(skill.amended_by)
    return skill if any(other.amended_by == done.skill for other in skills.values()) else None
