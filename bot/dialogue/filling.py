"""Puts what a message gave into the running form's slots, where they can take it."""

import re
from datetime import datetime

from bot.dialogue import slot_rules
from bot.dialogue.asking import Asker
from bot.dialogue.evidence import Mention, Reading
from bot.dialogue.slots import start_of
from bot.dialogue.state import Doubt, Filling
from nlu.types import Value
from nlu.values import find_values

_MOST_OPTIONS = 8
_ASKS_OWN_NAME = re.compile(r"(?i)\byour (?:\w+ )?name")


def take(form: Asker, reading: Reading) -> str | None:
    """Returns the first slot whose value was refused. The reason is added to the form's `lead`."""
    run, before = form.run, dict(form.run.filled)
    run.doubt = None
    for name, rejected in reading.rejected.items():
        if name not in reading.values:
            _rule_out(form, name, rejected)
    refused = []
    for name, mention in sorted(reading.values.items(), key=lambda item: item[1].start):
        if reason := _fill(form, name, mention):
            form.lead.append(reason)
            refused.append(name)
    changed = [own.shown for name, own in run.filled.items() if name in before and own.value != before[name].value]
    if changed and not (run.repeat and form.lead):
        form.lead.insert(0, form.say("changed", value=", ".join(changed)))
    return next(iter(refused), None)


def _rule_out(form: Asker, name: str, rejected: list[Mention]) -> None:
    """If one choice is left, it is offered."""
    form.run.filled.pop(name, None)
    left = [own for own in form.skill.slots[name].choices if not any(own in other.readings for other in rejected)]
    if len(left) == 1:
        form.run.doubt = Doubt(slot=name, options=[Filling(value=left[0], shown=form.say.authored(left[0]))])


def _fill(form: Asker, name: str, mention: Mention) -> str | None:
    """Returns why the slot cannot take it."""
    run, slot, said = form.run, form.skill.slots[name], form.heard.text.strip()
    if slot.takes_any and mention.readings == (said,):
        run.filled[name] = Filling(value=said, shown=said)
        return None
    unit = None if form.skill.rasa else mention.unit  # Rasa's templates write their own currency
    if not slot_rules.is_own_currency(slot, unit, form.region):
        return form.say("need_currency", currency=slot_rules.currency_name(slot, form.region, form.say))
    readings = _readings(form, name, mention)
    valid = slot_rules.acceptable(slot, readings, form.say, form.now)[: 1 if mention.firm else _MOST_OPTIONS]
    if name in run.filled and valid == [run.filled[name].value]:
        return None
    run.filled.pop(name, None)
    if not valid:
        return slot_rules.objection(slot, readings[0], form.say, form.now)
    options = [slot_rules.shown(slot, value, form.say, form.now, unit) for value in valid]
    if len(options) > 1 or mention.unsure:
        run.doubt = run.doubt or Doubt(slot=name, options=options)
        return None
    run.filled[name] = options[0]
    if slot.type == "person" and options[0].value and _ASKS_OWN_NAME.search(slot.ask):
        form.state.memory["name"] = options[0].shown
        run.offered.append(name)
    return None


def _readings(form: Asker, name: str, mention: Mention) -> list[Value]:
    if mention.readings == (None,):
        return [slot_rules.default_of(form.skill.slots[name], form.now)]
    start = start_of(form.skill, form.run, name)
    if not start or str(mention.readings[0]) >= start:
        return list(mention.readings)
    # In "3 March to the 5th", the 5th is counted from the start and not from today.
    said = form.heard.text[mention.start : mention.end]
    again = find_values(said, datetime.fromisoformat(start), form.region, form.heard.language)
    days = [own.value for own in again if own.label == "date" and not own.text.lower().startswith(("to", "in "))]
    return days or list(mention.readings)
