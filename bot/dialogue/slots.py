"""What a skill's file says about its slots, and the values that a run starts with."""

import re
from collections.abc import Mapping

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
ARRIVING, _LEAVING = {"arrive", "arrival", "arriving"}, {"depart", "departing", "leave", "leaving"}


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


def role(name: str, slot: Slot) -> set[str]:
    """The words that would come before this slot's value, if it is a start or an end."""
    for described in (name_words(name).replace("check in", "checkin"), slot.ask):
        said = words(described)
        marked = set(said) - {"to"} | set(said[:1] + said[-1:])  # "like to" marks nothing
        if slot.type == "place":
            marked |= {"to"} if marked & ARRIVING else set()
        elif marked & {*ARRIVING, "checkin"}:  # a stay begins by arriving, and ends by leaving
            return STARTS - _LEAVING | ARRIVING
        elif marked & {"checkout", "out"}:
            return ENDS | _LEAVING
        if bool(marked & STARTS) != bool(marked & ENDS):
            return STARTS if marked & STARTS else ENDS
    return set()


def start_slot(skill: Skill, name: str) -> str | None:
    """If this date slot is the end of a period, the slot that is its start."""
    dates = {other: role(other, slot) for other, slot in skill.slots.items() if slot.type == "date"}
    return next((other for other in dates if "from" in dates[other]), None) if "until" in dates.get(name, ()) else None


def remembered_for(memory: dict[str, str], name: str, slot: Slot) -> str | None:
    if slot.type == "pattern":
        return memory[name] if re.fullmatch(slot.pattern, memory.get(name, "")) and name in memory else None
    if "to" in role(name, slot) or re.search(r"(?i)recipient|payee|receiver|friend|\bto\?", f"{name} {slot.ask}"):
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
