"""(state, evidence or outcome) -> (state, plan). Pure: no model is run, and the state passed in is not changed."""

from dataclasses import dataclass

from bot.content.material import AGENTS_WORK
from bot.content.prompts import HISTORY_TURNS
from bot.content.settings import Settings
from bot.dialogue import answering, built_ins, handoff, in_form
from bot.dialogue.evidence import Evidence
from bot.dialogue.plans import Outcome, Plan, RunAction, Validate, Written
from bot.dialogue.state import Reply, State
from bot.dialogue.turn import Turn
from bot.retrieval.knowledge import Knowledge
from bot.retrieval.next_reply import REMEMBERED_TURNS


@dataclass(frozen=True)
class Decider:
    """A plan that is a `Reply` ends the turn. Any other is carried out, and its outcome comes back here."""

    knowledge: Knowledge
    settings: Settings

    def decide(self, state: State, evidence: Evidence) -> tuple[State, Plan]:
        turn = self._turn(state, evidence)
        turn.state.options = {}
        return _ended(turn, _plan(turn))

    def after_action(
        self, state: State, evidence: Evidence, plan: RunAction | Validate, outcome: Outcome
    ) -> tuple[State, Plan]:
        turn = self._turn(state, evidence)
        take = turn.forms.after_action if isinstance(plan, RunAction) else turn.forms.after_validation
        return _ended(turn, in_form.with_its_answer(turn, take(outcome)))

    def after_writing(self, state: State, evidence: Evidence, written: Written) -> tuple[State, Plan]:
        turn = self._turn(state, evidence)
        if written.rest or written.reply.source == "document":
            turn.state.rest = written.rest
        return _ended(turn, written.reply)

    def _turn(self, state: State, evidence: Evidence) -> Turn:
        return Turn(State.model_validate_json(state.model_dump_json()), evidence, self.knowledge, self.settings)


def _plan(turn: Turn) -> Plan:
    """In order: safety, a hand-off, what the user pressed, the running form, built-in skills, the owner's material."""
    state, heard = turn.state, turn.heard
    if built_ins.is_crisis(turn):
        return turn.built_in("crisis")
    if state.with_person:
        return handoff.while_waiting(turn)
    if state.leaving and (taken := handoff.take_message(turn)):
        return taken
    if turn.forms.drop_outdated():
        return turn.built_in("skill_changed")
    if state.offered_person and turn.acts.is_plain_yes:
        return handoff.hand_off(turn)
    if heard.picked:
        was_offered = heard.picked in state.runners_up
        state.runners_up = [own for own in state.runners_up if was_offered and own != heard.picked]
    if heard.picked and (plan := answering.open_option(turn, heard.picked)):
        return plan
    if heard.command and state.forms and (plan := in_form.expected(turn)):
        return plan
    if heard.command:
        return turn.forms.start(heard.command.skill)
    if built_ins.wants_forgetting(turn):
        return built_ins.forget(turn)
    built_ins.remember(turn)
    if state.forms and (plan := in_form.expected(turn)):
        return plan
    if state.forms:
        return in_form.respond(turn)
    return built_ins.respond(turn) or answering.respond(turn)


def _ended(turn: Turn, plan: Plan) -> tuple[State, Plan]:
    if isinstance(plan, Reply):
        return turn.state, _concluded(turn, plan)
    turn.state.unsaid = turn.forms.lead
    return turn.state, plan


def _concluded(turn: Turn, reply: Reply) -> Reply:
    """Records the turn, and adds the way back to a form or the way to a person."""
    state = turn.state
    state.unsaid = []
    if unsaid := " ".join(turn.forms.lead).strip():  # as the greeting of a Rasa session is
        reply, turn.forms.lead = reply.model_copy(update={"text": f"{unsaid}\n\n{reply.text}"}), []
    if turn.forms.wants_person:
        handed = handoff.hand_off(turn)
        reply = handed.model_copy(update={"text": f"{reply.text} {handed.text}".strip()})
    if reply.source == "human" or (state.with_person and reply.skill == "crisis"):
        return reply
    state.misses = state.misses + 1 if reply.source == "unknown" else 0
    if state.forms and not reply.asking and not (state.with_person or state.leaving) and reply.skill != "crisis":
        reply = turn.forms.resumed(reply)
    reply = handoff.offered_if_needed(turn, reply).model_copy(update={"language": turn.say.language})
    state.options = {label: option for label, option in state.options.items() if label in reply.buttons}
    if reply.source == "unknown":
        state.question = ""
    if state.last and "skill" not in (reply.source, state.last.source):
        state.finished = None  # the conversation has moved on
    if reply.skill != "forgotten":
        state.history = [*state.history, (turn.heard.text[:400], reply.text[:600])][-HISTORY_TURNS:]
    if turn.knowledge.content.reply_groups and reply.skill != "forgotten":
        said = AGENTS_WORK if reply.skill == "agents_work" else reply.text[:2000]
        state.dialogue = (
            [] if "goodbye" in turn.acts else [*state.dialogue, (turn.heard.text[:400], said)][-REMEMBERED_TURNS:]
        )
    state.last = reply
    return reply
