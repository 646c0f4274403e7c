"""Handing a conversation to a person, or saying honestly that it cannot be done."""

from bot.content.skills import Skill
from bot.dialogue import answering
from bot.dialogue.asking import MISSES_BEFORE_WAY_OUT
from bot.dialogue.state import Reply
from bot.dialogue.turn import Turn
from nlu.tokens import plain


def hand_off(turn: Turn) -> Reply:
    if not turn.settings.can_hand_off:
        return with_contact(turn, turn.built_in("no_handoff"))
    turn.state.with_person, turn.state.is_attended, turn.state.left = True, False, {}
    return turn.built_in("handed_off").model_copy(update={"buttons": [turn.say("leave")]})


def given_up(turn: Turn) -> Reply:
    """The last answer did not help, and there is no other. A person is offered at once."""
    turn.state.misses = MISSES_BEFORE_WAY_OUT
    return Reply(text=turn.say("no_other_answer"), source="unknown")


def while_waiting(turn: Turn) -> Reply:
    """What is said to a person is never a command. Until one has come, the word on the Cancel button is."""
    ways_out = [turn.say("leave"), *([] if turn.state.is_attended else [turn.say("cancel")])]
    turn.state.with_person = plain(turn.heard.text) not in map(plain, ways_out)
    return Reply(text="", source="human") if turn.state.with_person else turn.built_in("back_with_bot")


def _has_answer(turn: Turn) -> bool:
    """A message for the staff often reads like a request, and must not be lost to one."""
    best = turn.best
    resembles_a_skill = best and isinstance(best.candidate.source, Skill) and not best.is_recognised
    return not resembles_a_skill and answering.has_answer(turn)


def take_message(turn: Turn) -> Reply | None:
    """After nobody came. None if the visitor would rather carry on with the bot."""
    state, heard = turn.state, turn.heard
    asked, state.leaving = state.leaving, None
    contact = heard.contact or state.memory.get("email") or state.memory.get("phone number", "")
    declines = turn.acts.answer is False or turn.acts.is_exactly("cancel", "thanks", "goodbye")
    if not heard.contact and (asked == "contact" or declines or _has_answer(turn) or heard.picked or heard.command):
        return None
    if turn.acts.is_exactly("yes"):
        state.leaving = asked
        return turn.built_in("take_your_time")
    state.left = {"message": state.left.get("message") or heard.text, "contact": contact}
    state.leaving = None if contact else "contact"
    return turn.built_in("message_taken", contact=contact) if contact else turn.built_in("ask_contact")


def offered_if_needed(turn: Turn, reply: Reply) -> Reply:
    """After repeated misses, after anger, or at the first miss for someone who is unhappy."""
    state, possible = turn.state, turn.settings.can_hand_off
    state.offered_person = False
    misses = state.forms[-1].misses if reply.asking and state.forms else state.misses
    unhelpful = reply.source in ("unknown", "chat") or reply.asking
    is_angry = unhelpful and turn.acts.best_of(("anger", "abuse"))
    is_let_down = not reply.sure and turn.evidence.talk.mood == "negative" and reply.source != "error"
    if misses < MISSES_BEFORE_WAY_OUT and not (is_angry or is_let_down):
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
    gap = "\n\n" if "\n" in reply.text else " "  # a quote ends its own paragraph
    return reply.model_copy(update={"text": f"{reply.text}{gap}{sentence}"})
