"""What a message says about the forms that it could concern."""

from collections.abc import Iterable

from bot.content.skills import CONFIRM, Skill
from bot.dialogue.acts import Acts
from bot.dialogue.evidence import Heard, Mention, Reading
from bot.dialogue.slots import amending_skill, opening_run
from bot.dialogue.state import Doubt, Filling, State
from bot.understanding import assign, choices
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.lang import folded, value_grammar
from nlu.tokens import plain, stems, words


def of_current_form(
    message: Analysis, heard: Heard, state: State, skills: dict[str, Skill], reader: SlotReader
) -> Reading:
    """The running form, an answer to its doubt included, or else the form that was just finished."""
    run = state.running or (state.finished if "correct" in heard.acts else None)
    skill = skills.get(run.skill) if run else None
    if not run or not skill or skill.fingerprint != run.fingerprint or heard.consents:
        return Reading()
    if not state.forms:
        own = {name: filling for name, filling in run.filled.items() if name in skill.slots}
        run = run.model_copy(update={"asking": CONFIRM, "filled": own, "misses": 0})
    elif run.doubt and (index := _chosen(run.doubt, heard)) is not None:
        return Reading({run.doubt.slot: Mention(0, len(heard.text), (run.doubt.options[index].value,))})
    reading = assign.read(skill, run, message, heard.acts, reader)
    before = state.done.slots if state.done and amending_skill(state.done, skills) is skill else {}
    if run.asking and run.asking in before and run.asking not in reading.values and _says_the_same(heard):
        reading.values[run.asking] = Mention(0, 0, (before[run.asking],))
    return reading


def _says_the_same(heard: Heard) -> bool:
    """As "same day" does. The amendment's confirmation shows what was understood."""
    said = {(folded(word),) for word in words(heard.text)}
    return "no" not in heard.acts and not said.isdisjoint(value_grammar(heard.language).phrases("same"))


def of_openings(
    message: Analysis, heard: Heard, state: State, skills: Iterable[Skill], known: dict[str, Skill], reader: SlotReader
) -> dict[str, Reading]:
    if heard.command and heard.command.slots:
        skill, given = heard.command
        found = {name: assign.given(name, skill.slots[name], message.of(text)) for name, text in given.items()}
        return {skill.name: Reading({name: own for name, own in found.items() if own})}
    acts = heard.acts
    if heard.picked:  # what the user first said may hold values for the skill that they have now picked
        message, acts = message.of(state.history[-1][0] if state.history else ""), Acts({})
    return {
        skill.name: assign.read(skill, opening_run(skill, state, known), message, acts, reader)
        for skill in skills
        if skill.slots
    }


def _chosen(doubt: Doubt, heard: Heard) -> int | None:
    labels = [plain(option.shown) for option in doubt.options]
    if plain(heard.text) in labels:
        return labels.index(plain(heard.text))
    if len(labels) == 1:
        return 0 if heard.acts.is_plain_yes else None
    # A figure is a new value, and what is refused is not chosen.
    is_pointing = "no" not in heard.acts and not any(map(str.isdigit, heard.text))
    return _pointed_at(doubt, heard) if is_pointing else None


def _pointed_at(doubt: Doubt, heard: Heard) -> int | None:
    """Picks an option by the time of day, by a word that only it has, or by its position."""
    said, grammar = tuple(map(folded, words(heard.text))), value_grammar(heard.language)

    def has(*symbols: str) -> bool:
        phrases = ([*filter(str.isalpha, own)] for symbol in symbols for own in grammar.phrases(symbol))
        return any(f" {' '.join(own)} " in f" {' '.join(said)} " for own in phrases)

    is_late = has("Period_pm", "hint_pm", "hint_night")
    if is_late or has("Period_am", "hint_am"):
        matching = [at for at, option in enumerate(doubt.options) if _is_afternoon(option) == is_late]
    else:
        named = set(stems(heard.text))
        matching = [at for at, option in enumerate(doubt.options) if named.intersection(stems(option.shown))]
    return matching[0] if len(matching) == 1 else choices.by_position(heard.text, len(doubt.options), heard.language)


def _is_afternoon(option: Filling) -> bool:
    return str(option.value) >= "12:00"
