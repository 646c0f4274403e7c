"""While a form is running: is the message an answer, a repair, or about something else?"""

from bot.content import flows
from bot.content.skills import CONFIRM, Skill
from bot.dialogue import answering, built_ins
from bot.dialogue.acts import PLAIN, REPAIRS, Act
from bot.dialogue.built_ins import social_skill
from bot.dialogue.forms import Step
from bot.dialogue.plans import Answer, Plan
from bot.dialogue.state import Reply
from bot.dialogue.turn import Turn
from nlu.tokens import plain

_ASIDES: tuple[Act, ...] = ("person", "recall", "identity", "help", "meaning", "summary", "more")


def expected(turn: Turn) -> Plan | None:
    """For a step that listens for certain replies. If it has no `ask` to insist on, any other message ends its flow."""
    forms, acts, skill = turn.forms, turn.acts, turn.forms.skill
    if not isinstance(skill, flows.StepForm) or forms.run.asking == CONFIRM:
        return None
    meant = turn.heard.command.skill.name if turn.heard.command else social_skill(acts)
    if turn.best and turn.is_sure(turn.best) and isinstance(source := turn.best.candidate.source, Skill):
        meant = source.name
    route = ""
    if acts.answer is not None:
        route = skill.step.yes if acts.answer else skill.step.no
    if meant in skill.step.on and not route:
        return forms.go_to(skill.step.on[str(meant)])
    is_answer = route or (turn.evidence.reading and skill.step.ask and not _is_aside(turn))
    if flows.expecting(skill) and not is_answer:
        turn.state.forms.pop()
    return None


def respond(turn: Turn) -> Plan:
    forms, acts, reading = turn.forms, turn.acts, turn.evidence.reading
    if turn.state.last and turn.state.last.skill == "handed_off" and acts.answer is not None:
        return forms.ask(forms.run.asking)  # it may have been meant for the person
    if turn.heard.consents:
        return forms.confirmed()
    if _is_a_choice(turn) and reading:
        return forms.take(reading)
    if repair := _repair(turn):
        return forms.repair(repair)
    if _is_aside(turn) and not (acts.gives_and_asks and reading and not reading.is_guess):
        return built_ins.respond(turn) or answering.respond(turn)
    if reading and _gives_values(turn):
        return with_its_answer(turn, forms.take(reading))
    if step := forms.answer():
        return step
    if turn.heard.about_self or social_skill(acts):
        return built_ins.respond(turn) or forms.ask(forms.run.asking)
    if _restates_the_skill(turn):
        return forms.ask(forms.run.asking)
    return answering.respond(turn) if answering.has_answer(turn) else forms.miss()


def with_its_answer(turn: Turn, step: Step) -> Plan:
    """A question that came with the values is answered before the form goes on."""
    if not (isinstance(step, Reply) and turn.acts.gives_and_asks and turn.evidence.reading):
        return step
    aside = answering.aside(turn)
    return Answer([aside, step]) if aside else step


def _is_a_choice(turn: Turn) -> bool:
    """Even if it is spelled like a repair, as "back" is."""
    said = plain(turn.heard.text)
    return any(said == plain(choice) for slot in turn.forms.skill.slots.values() for choice in slot.choices)


def _takes_any_text(turn: Turn) -> bool:
    slot = turn.forms.skill.slots.get(turn.forms.run.asking or "")
    return slot is not None and slot.type == "text"


def _repair(turn: Turn) -> Act | None:
    acts, reading = turn.acts, turn.evidence.reading
    repair = acts.best_of(REPAIRS)
    if not repair or acts[repair] < max(acts.giving, acts["person"]):
        return None
    if repair == "skip" and not reading.is_guess:  # "any area, but cheap" gives values
        return None
    if repair == "back" and turn.forms.run.asking in reading.values and not reading.is_guess:  # "I go back on Friday"
        return None
    if repair == "wait" and acts.is_seeking and answering.has_answer(turn):  # the answer is what they wait for
        return None
    if repair == "wait" and turn.state.is_confirming and not reading.is_guess and _gives_values(turn):
        return None  # "one more is coming" holds the booking up by changing it
    # These lose what the user has typed, and free text can read like anything.
    needs_certainty = repair in ("cancel", "restart") or _takes_any_text(turn)
    return None if needs_certainty and reading and acts[repair] < PLAIN else repair


def _restates_the_skill(turn: Turn) -> bool:
    best = turn.best
    flow = turn.knowledge.skills[flows.flow_of(turn.forms.skill)]
    return best is not None and turn.is_sure(best) and best.candidate.source is flow


def _is_aside(turn: Turn) -> bool:
    """Whether the message is about something else, even if it could fill a slot: "is the terrace heated?"."""
    acts = turn.acts
    is_answered = turn.forms.run.asking in turn.evidence.reading.values and not _takes_any_text(turn)
    if is_answered and max(acts["ask"], *map(acts.__getitem__, _ASIDES)) < PLAIN and not answering.has_answer(turn):
        return False
    if acts.best_of(_ASIDES):
        return not _takes_any_text(turn) or acts.giving < 1 - PLAIN
    if not acts.is_seeking or acts.seeking <= acts.giving or _restates_the_skill(turn):
        return False
    if answering.has_answer(turn):
        return not _takes_any_text(turn) or acts.seeking > PLAIN
    is_question = acts["ask"] > acts["request"]
    if _takes_any_text(turn):  # a problem, stated as one, is what such a slot often asks for
        return is_question and acts.seeking > PLAIN and acts.kind not in ("symptom", "broad")
    # "Is there a cheap Thai place?" asks for nothing but the form's own work.
    return (is_question and len(turn.evidence.reading.values) < 2) or not turn.evidence.reading


def _gives_values(turn: Turn) -> bool:
    acts, reading, run = turn.acts, turn.evidence.reading, turn.forms.run
    if run.doubt and acts.answer is False and not acts.is_giving:
        return False
    if run.asking == CONFIRM:
        is_new = any(run.slots.get(name) not in own.readings for name, own in reading.values.items())
        return bool(reading.rejected or is_new) and (acts.is_giving or not reading.is_guess)
    is_courtesy = social_skill(acts) is not None and not acts.is_giving
    return not (reading.is_guess and is_courtesy)
