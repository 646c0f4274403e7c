"""Messages whose meaning is fixed: a grammar's command, and the choice of an option just offered."""

from bot.content.wording import Wording
from bot.dialogue.acts import Acts
from bot.dialogue.evidence import Command
from bot.dialogue.state import Place, State
from bot.retrieval.knowledge import Knowledge
from bot.understanding import choices
from nlu.analysis import Analysis
from nlu.tokens import plain

_COMMAND_WORDS = 40


def parsed_command(message: Analysis, knowledge: Knowledge) -> Command | None:
    tokens = [token for token in message.tokens if any(map(str.isalnum, token.text))] if knowledge.parsers else []
    if not 0 < len(tokens) <= _COMMAND_WORDS:
        return None
    for name, parser in knowledge.parsers.items():
        if not (tree := parser.parse([token.text.casefold() for token in tokens]).best()):
            continue
        parts = {
            node.label.lower(): message.text[tokens[first].start : tokens[last - 1].end]
            for node, first, last in tree.spans()
            if last > first
        }
        named = (skill for skill in knowledge.skills.values() if skill.name.lower() in parts)
        if skill := knowledge.skills.get(name) or next(named, None):
            return Command(skill, {slot: parts[slot.lower()] for slot in skill.slots if slot.lower() in parts})
    return None


def pressed_option(text: str, state: State, language: str) -> str | Place | None:
    """By its button, or by its position. In a form, a position answers the form."""
    options = list(state.options.items())
    for label, option in options:
        if plain(label) == plain(text):
            return option
    index = choices.by_position(text, len(options), language) if options and not state.forms else None
    return None if index is None else options[index][1]


def accepted_option(acts: Acts, state: State, say: Wording) -> str | Place | None:
    """A yes to "Do you mean this?"."""
    was_asked = state.last is not None and state.last.text.startswith(say("did_you_mean")) and not state.forms
    return next(iter(state.options.values())) if was_asked and len(state.options) == 1 and acts.is_plain_yes else None
