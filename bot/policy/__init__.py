"""Decides what answers a message. It reads evidence and changes the turn's copy of the state, and nothing else."""

from bot.content.prompts import HISTORY_TURNS
from bot.dialogue import memory
from bot.dialogue.plans import Plan
from bot.dialogue.state import Reply
from bot.policy import built_ins, handoff, in_form, material
from bot.policy.turn import Turn
from bot.retrieval.knowledge import Topic
from bot.understanding import acts, choices
from nlu.tokens import words

_AROUND_A_POSITION = set(words("the one option number question please thanks yes ok i mean meant it is it's that"))


def decide(turn: Turn) -> Plan:
    state, message = turn.state, turn.message
    if state.with_person:
        return handoff.while_waiting(turn)
    if built_ins.is_crisis(message):
        return turn.built_in("crisis")
    if turn.forms.drop_outdated():
        return turn.built_in("skill_changed")
    if state.offered_person and message.literal_act == "yes":
        return handoff.hand_off(turn)
    if topic := _chosen_option(turn):
        # What the user first said may hold values for the skill that they have now picked.
        return turn.open(topic, message.reworded(state.history[-1][0] if state.history else ""))
    if memory.forget(state.memory, message.text):
        state.history, state.finished = [], None
        return turn.built_in("forgotten")
    turn.learned = memory.learn(state.memory, message.analysis)
    return in_form.respond(turn) if state.forms else material.respond(turn) or material.unknown(turn)


def conclude(turn: Turn, reply: Reply) -> Reply:
    """Records the turn, and adds the way back to a form or the way to a person."""
    state = turn.state
    if reply.source == "human":
        return reply
    state.misses = state.misses + 1 if reply.source == "unknown" else 0
    if state.forms and not reply.asking and not state.with_person:
        reply = turn.forms.resumed(reply)
    reply = handoff.offered_if_needed(turn, reply)
    reply.language = turn.say.language
    state.options = {label: name for label, name in turn.options.items() if label in reply.buttons}
    if reply.source == "unknown":
        state.question = ""
    elif turn.question and reply.source != "chat":
        state.question = turn.question[:300]
    if state.last and "skill" not in (reply.source, state.last.source):
        state.finished = None  # the conversation has moved on
    if reply.skill != "forgotten":
        state.history = [*state.history, (turn.message.text[:400], reply.text[:600])][-HISTORY_TURNS:]
    state.last = reply
    return reply


def _only_points(text: str) -> bool:
    return len(set(words(text)) - _AROUND_A_POSITION) == 1


def _chosen_option(turn: Turn) -> Topic | None:
    """The topic that the user picked from those just offered: by its button, its position, or a yes."""
    labels, message = list(turn.state.options), turn.message
    index = next((at for at, label in enumerate(labels) if acts.plain(label) == acts.plain(message.text)), None)
    # In a form, a yes or a position answers the form. "First class" is no position.
    if index is None and labels and not turn.state.forms and (message.literal_act or _only_points(message.text)):
        agreed = len(labels) == 1 and message.literal_act == "yes"
        index = 0 if agreed else choices.by_position(message.text, len(labels))
    return None if index is None else message.knowledge.by_name.get(turn.state.options[labels[index]])
