"""What a message says about the forms that it could concern."""

import re
from collections.abc import Iterable

from bot.content.skills import CONFIRM, Skill
from bot.dialogue.evidence import Heard, Mention, Reading
from bot.dialogue.slots import opening_run
from bot.dialogue.state import Doubt, State
from bot.understanding import assign, choices
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.tokens import plain, stems


def of_current_form(
    message: Analysis, heard: Heard, state: State, skills: dict[str, Skill], reader: SlotReader
) -> Reading:
    """The running form, an answer to its doubt included, or else the form that was just finished."""
    run = state.forms[-1] if state.forms else state.finished if "correct" in heard.acts else None
    skill = skills.get(run.skill) if run else None
    if not run or not skill or skill.fingerprint != run.fingerprint or heard.consents:
        return Reading()
    if not state.forms:
        own = {name: filling for name, filling in run.filled.items() if name in skill.slots}
        run = run.model_copy(update={"asking": CONFIRM, "filled": own, "misses": 0})
    elif run.doubt and (index := _chosen(run.doubt, heard)) is not None:
        return Reading({run.doubt.slot: Mention(0, len(heard.text), (run.doubt.options[index].value,))})
    return assign.read(skill, run, message, heard.acts, reader)


def of_openings(
    message: Analysis, heard: Heard, state: State, skills: Iterable[Skill], known: dict[str, Skill], reader: SlotReader
) -> dict[str, Reading]:
    if heard.command and heard.command.slots:
        skill, given = heard.command
        found = {name: assign.given(name, skill.slots[name], message.of(text)) for name, text in given.items()}
        return {skill.name: Reading({name: own for name, own in found.items() if own})}
    if heard.picked:  # what the user first said may hold values for the skill that they have now picked
        message = message.of(state.history[-1][0] if state.history else "")
    return {
        skill.name: assign.read(skill, opening_run(skill, state, known), message, heard.acts, reader)
        for skill in skills
        if skill.slots
    }


def _chosen(doubt: Doubt, heard: Heard) -> int | None:
    labels = [plain(option.shown) for option in doubt.options]
    if plain(heard.text) in labels:
        return labels.index(plain(heard.text))
    if len(labels) == 1:
        return 0 if heard.acts.is_plain_yes else None
    return _pointed_at(doubt, heard.text)


def _pointed_at(doubt: Doubt, text: str) -> int | None:
    """Picks an option by "pm" or "morning", by a word that only it has, or by its position."""
    late, early = (
        re.search(rf"(?i)(?<![a-z])(?:{names})\b", text)
        for names in ("p\\.?m|evening|afternoon|night|tonight", "(?<!i )a\\.?m|morning")
    )
    if (late or early) and not re.search(r"\d", text):
        matching = [i for i, option in enumerate(doubt.options) if (option.shown >= "12") == bool(late)]
    else:
        matching = [
            i
            for i, option in enumerate(doubt.options)
            if {s for s in stems(text) if s.isalpha()} & set(stems(option.shown))
        ]
    if len(matching) == 1 and not re.search(r"(?i)\bnot\b|\d", text):
        return matching[0]
    return None if re.search(r"\d", text) else choices.by_position(text, len(doubt.options))
