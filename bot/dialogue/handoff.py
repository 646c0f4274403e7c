"""Handing a conversation to a person, or saying honestly that it cannot be done."""

from bot.dialogue.forms import MISSES_BEFORE_WAY_OUT
from bot.dialogue.state import Reply
from bot.dialogue.turn import Turn


def hand_off(turn: Turn) -> Reply:
    turn.state.with_person = turn.settings.can_hand_off
    return turn.built_in("handed_off") if turn.state.with_person else with_contact(turn, turn.built_in("no_handoff"))


def given_up(turn: Turn) -> Reply:
    """The last answer did not help, and there is no other. A person is offered at once."""
    turn.state.misses = MISSES_BEFORE_WAY_OUT
    return Reply(text=turn.say("no_other_answer"), source="unknown")


def while_waiting(turn: Turn) -> Reply:
    turn.state.with_person = not turn.acts.is_exactly("cancel")
    return Reply(text="", source="human") if turn.state.with_person else turn.built_in("back_with_bot")


def offered_if_needed(turn: Turn, reply: Reply) -> Reply:
    """After repeated misses, or anger."""
    state, possible = turn.state, turn.settings.can_hand_off
    state.offered_person = False
    misses = state.forms[-1].misses if reply.asking and state.forms else state.misses
    unhelpful = reply.source in ("unknown", "chat") or reply.asking
    if misses < MISSES_BEFORE_WAY_OUT and not (unhelpful and turn.acts.best_of(("anger", "abuse"))):
        return reply
    offer = reply.model_copy(update={"buttons": [*reply.buttons, turn.say("person")]})
    if reply.asking:  # a second question would make "yes" ambiguous
        return offer if possible else reply
    state.misses, state.offered_person = 0, possible
    return _followed_by(offer, turn.say("offer_person")) if possible else with_contact(turn, reply)


def with_contact(turn: Turn, reply: Reply) -> Reply:
    contact = turn.settings.bot.contact
    return _followed_by(reply, turn.say("contact", contact=contact)) if contact else reply


def _followed_by(reply: Reply, sentence: str) -> Reply:
    return reply.model_copy(update={"text": f"{reply.text} {sentence}"})
