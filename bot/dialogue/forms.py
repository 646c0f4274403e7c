"""Steers the running form: takes values, repairs, asks, confirms, and hands over to the action."""

import re
from datetime import datetime

from bot.content.skills import CONFIRM, Skill, Slot
from bot.content.wording import Wording, fill
from bot.dialogue import slot_rules
from bot.dialogue.memory import remembered_for
from bot.dialogue.plans import RunAction, Validate
from bot.dialogue.state import Doubt, Filling, Reply, Run, State
from bot.message import Message
from bot.runtime.actions import Outcome
from bot.understanding import assign, choices
from bot.understanding.acts import plain
from bot.understanding.mentions import Mention, mentions, slot_label
from nlu.tokens import stems
from nlu.types import Value
from nlu.values import find_values

MISSES_BEFORE_WAY_OUT = 3
MAX_OPEN_FORMS = 3
REPAIRS = ("cancel", "restart", "back", "skip", "why", "repeat", "unsure")
Step = Reply | RunAction | Validate


class Forms:
    """Works on one turn's copy of the state."""

    def __init__(self, state: State, message: Message, say: Wording) -> None:
        self.state, self.message, self.say = state, message, say
        self.now, self.skills = message.analysis.now, message.knowledge.skills
        self.lead: list[str] = []  # said before the next question

    @property
    def run(self) -> Run:
        return self.state.forms[-1]

    @property
    def skill(self) -> Skill:
        return self.skills[self.run.skill]

    @property
    def label(self) -> str:
        return self.say.authored(self.skill.label)

    def drop_outdated(self) -> bool:
        """Ends the forms whose skill has changed or gone. True if the running one was among them."""
        current = [
            run
            for run in self.state.forms
            if run.skill in self.skills and self.skills[run.skill].fingerprint == run.fingerprint
        ]
        ended = self.state.forms[-1:] != current[-1:]
        self.state.forms = current
        return ended

    def start(self, skill: Skill, message: Message | None = None, given: dict[str, str] | None = None) -> Step:
        """`given` holds slots' texts from a grammar. An interrupted run of the same skill is resumed."""
        waiting = next((run for run in self.state.forms if run.skill == skill.name), None)
        others = [run for run in self.state.forms if run is not waiting][1 - MAX_OPEN_FORMS :]
        self.state.forms = [*others, waiting or Run(skill=skill.name, fingerprint=skill.fingerprint)]
        reading = assign.Reading() if given else assign.read(skill, self.run, message or self.message)
        for name, text in (given or {}).items():
            found = mentions(name, skill.slots[name], self.message.reworded(text), asked=True)
            reading.values |= {name: found[0]} if found else {}
        return self.take(reading)

    def reading(self) -> assign.Reading:
        """What the message says about the running form, an answer to its doubt included."""
        doubt, text = self.run.doubt, self.message.text
        if doubt:
            labels = [plain(option.shown) for option in doubt.options]
            index = labels.index(plain(text)) if plain(text) in labels else None
            if len(labels) == 1 and self.message.literal_act == "yes":
                index = 0
            elif index is None and len(labels) > 1:
                index = _pointed_at(doubt, text)
            if index is not None:
                return assign.Reading({doubt.slot: Mention(0, len(text), (doubt.options[index].value,))})
        return assign.read(self.skill, self.run, self.message)

    def take(self, reading: assign.Reading) -> Step:
        run, refused, changed = self.run, None, []
        run.doubt = None
        for name, rejected in reading.rejected.items():
            if name not in reading.values:
                run.filled.pop(name, None)
                left = [c for c in self.skill.slots[name].choices if not any(c in m.readings for m in rejected)]
                if len(left) == 1:
                    run.doubt = Doubt(slot=name, options=[Filling(value=left[0], shown=self.say.authored(left[0]))])
        for name, mention in sorted(reading.values.items(), key=lambda item: item[1].start):
            slot = self.skill.slots[name]
            readings = [self._default(slot)] if mention.readings == (None,) else list(mention.readings)
            if (start := self._start_of(name)) and readings[0] and str(readings[0]) < start:
                # In "3 March to the 5th", the 5th is counted from the start and not from today.
                again = find_values(self.message.text[mention.start : mention.end], datetime.fromisoformat(start))
                readings = [
                    found.value
                    for found in again
                    if found.label == "date" and not found.text.lower().startswith(("to", "in "))
                ] or readings
            unit = None if self.skill.rasa else mention.unit  # Rasa's templates write their own currency
            valid = slot_rules.acceptable(slot, readings, self.say, self.now)
            options = [
                slot_rules.shown(slot, value, self.say, self.now, unit) for value in valid[: 1 if mention.firm else 8]
            ]
            before = run.filled.get(name)
            if len(options) == 1 and before and before.value == options[0].value:
                continue
            run.filled.pop(name, None)
            if not options:
                self.lead.append(slot_rules.objection(slot, readings[0], self.say, self.now) or "")
                refused = refused or name
            elif len(options) > 1:
                run.doubt = run.doubt or Doubt(slot=name, options=options)
            else:
                run.filled[name] = options[0]
                changed += [options[0].shown] * bool(before)
                if slot.type == "person" and options[0].value and re.search(r"(?i)\byour (?:\w+ )?name", slot.ask):
                    self.state.memory["name"] = options[0].shown
                    run.offered.append(name)
        if changed and not run.repeat:
            self.lead.insert(0, self.say("changed", value=", ".join(changed)))
        run.misses = run.misses + 1 if refused else 0
        return self.ask(refused) if refused else self.advance()

    def repair(self, act: str) -> Step:
        run, slot = self.run, self.skill.slots.get(self.run.asking or "")
        if act == "cancel":
            name = self.state.forms.pop().skill
            return self._closing(Reply(text=self.say("cancelled"), source="skill", skill=name))
        if act == "restart":
            self.state.forms[-1] = Run(skill=run.skill, fingerprint=run.fingerprint, repeat=run.repeat)
            self.lead.append(self.say("restarted"))
        elif act == "back" and (
            answered := [name for name in run.filled if name in self.skill.slots and self.skill.slots[name].ask]
        ):
            return self._reopen(answered[-1])
        elif act in ("skip", "unsure") and slot and run.asking and (slot.optional or slot.default is not None):
            return self.take(assign.Reading({run.asking: Mention(0, 0, (None,))}))
        elif act in ("skip", "unsure"):
            return self.miss(self.say("required"))
        elif act == "why":
            self.lead.append((slot and self.say.authored(slot.why)) or self.say("why", skill=self.label))
        return self.ask(self.run.asking) if self.run.asking else self.advance()

    def answer(self) -> Step | None:
        """Handles a yes, a no or the name of a slot to change, if the message is one."""
        run, said = self.run, set(stems(self.message.text))
        if run.asking == CONFIRM or assign.is_correction(self.message.text):
            for name in run.filled:
                if (
                    name in self.skill.slots
                    and said & assign.cue_words(self.skill, name)
                    and self.message.answer != "yes"
                    and (not self.message.is_question or assign.is_correction(self.message.text))
                ):
                    return self._reopen(name)
        if run.asking == CONFIRM and self.message.answer == "yes":
            return self._complete()
        if run.asking == CONFIRM and self.message.answer == "no":
            again = self.state.last and self.state.last.text == self.say("what_to_change") and self.message.literal_act
            if run.repeat or again or not self.skill.slots:
                return self.repair("cancel")
            labels = {label: label for name in run.filled if name in self.skill.slots for label in [slot_label(name)]}
            return self._reply(self.say("what_to_change"), [*self._offered(labels), self.say("cancel")])
        slot = self.skill.slots.get(run.asking or "")
        if self.message.answer == "no" and run.doubt:
            run.doubt = None
            return self.ask(run.asking)
        return self.repair("skip") if self.message.literal_act == "no" and slot and slot.optional else None

    def miss(self, reason: str = "") -> Step:
        slot = self.skill.slots.get(self.run.asking or "")
        options = self.say.either([*map(self.say.authored, slot.choices)][:12]) if slot and slot.choices else ""
        self.run.misses += 1
        listed = slot and slot.choices and all(choice.lower() in slot.ask.lower() for choice in slot.choices)
        self.lead.append(
            reason or self.say(f"need_{'text' if listed else slot.type if slot else 'yes_no'}", options=options)
        )
        return self.ask(self.run.asking)

    def advance(self) -> Step:
        run = self.run
        if self.skill.rasa and self.skill.rasa.validator and run.validated != run.slots:
            return Validate(self.skill)
        if run.doubt:
            return self.ask(run.doubt.slot)
        for name, slot in self.skill.slots.items():
            if not all(
                other in run.filled and run.filled[other].value in values for other, values in slot.when.items()
            ):
                run.filled.pop(name, None)
            elif (start := self._start_of(name)) and str(run.slots.get(name) or start) < start:
                self.lead.append(self.say("too_early", limit=slot_rules.shown(slot, start, self.say, self.now).shown))
                return self._reopen(name)
            elif name not in run.filled and slot.ask and (slot.default is None or slot.optional):
                return self.ask(name)
            elif name not in run.filled:
                run.filled = {name: slot_rules.shown(slot, self._default(slot), self.say, self.now), **run.filled}
        return self.ask(CONFIRM) if self.skill.confirm or run.repeat else self._complete()

    def ask(self, name: str | None) -> Reply:
        run, yes_no = self.run, [self.say("yes"), self.say("no")]
        run.asking = name
        if name == CONFIRM or name is None:
            values = ", ".join(filling.shown for filling in run.filled.values()) or self.label
            return self._reply(self._filled_in(self.skill.confirm) or self.say("go_ahead", values=values), yes_no)
        slot = self.skill.slots[name]
        question = self._filled_in(slot.ask) or self.say("what_to_change")
        if run.doubt and run.doubt.slot != name:
            run.doubt = None
        if not run.doubt and name not in run.offered and (known := remembered_for(self.state.memory, name, slot)):
            run.offered.append(name)
            run.doubt = Doubt(slot=name, options=[Filling(value=known, shown=known)])
        if run.doubt and len(labels := [option.shown for option in run.doubt.options]) > 1:
            return self._reply(self.say("which_value", options=self.say.either(labels)), labels)
        if run.doubt:
            return self._reply(f"{question} {self.say('offer_value', value=run.doubt.options[0].shown)}", yes_no)
        if slot.buttons:
            return self._reply(question, self._offered(slot.buttons))
        buttons = (
            yes_no
            if slot.type == "yes_no"
            else [*map(self.say.authored, slot.choices)]
            if slot.type == "choice" and len(slot.choices) <= 8
            else []
        )
        return self._reply(question, buttons + [self.say("skip")] * slot.optional)

    def resumed(self, reply: Reply) -> Reply:
        """`reply`, followed by the running form's open question."""
        self.lead = [reply.text, "\n\n" + self.say("resume", skill=self.label)]
        question = self.ask(self.run.asking)
        buttons = reply.buttons * (reply.source == "unknown") + question.buttons
        kept = {"text": question.text, "buttons": buttons, "asking": question.asking}
        own = reply.source == "skill" and reply.skill in self.skills and reply.slots
        return reply.model_copy(update=kept if own else kept | {"skill": question.skill, "slots": question.slots})

    def after_action(self, outcome: Outcome) -> Step:
        run = self.run
        self.state.tracker.apply(outcome.events)
        if outcome.failure:
            self.state.forms.pop()
            return self._closing(
                Reply(text=self.say(f"action_{outcome.failure}"), source="error", skill=run.skill, slots=run.slots)
            )
        for name, reason in outcome.refuse.items():
            self.lead.append(self.say.authored(reason))
            return self._reopen(name)
        for name, value in outcome.slots.items():
            run.filled[name] = Filling(value=value, shown=str(value))
            if name not in self.skill.slots and len(self.state.memory) < 40:
                self.state.memory[name] = str(value)
        return self._finish(outcome.text, outcome.buttons)

    def after_validation(self, outcome: Outcome) -> Step:
        """`outcome.slots` holds what the validator set; None refuses a value."""
        run = self.run
        self.state.tracker.apply(outcome.events)
        self.lead.append(outcome.text)
        for name, value in outcome.slots.items():
            if name in self.skill.slots and value is None:
                run.misses += bool(run.filled.pop(name, None))
            elif name in self.skill.slots and run.slots.get(name) != value:
                run.filled[name] = Filling(value=value, shown=str(value))
        wanted = outcome.slots.get("requested_slot", "")
        if any(event["event"] == "active_loop" and not event.get("name") for event in outcome.events):
            return self._closing(
                Reply(text=self._said() or self.say("cancelled"), source="skill", skill=self.state.forms.pop().skill)
            )
        if wanted is None:  # the validator needs no more
            run.filled = {name: Filling(value=None) for name in self.skill.slots} | run.filled
        run.validated = run.slots
        return self.ask(str(wanted)) if wanted in self.skill.slots else self.advance()

    def correct_finished(self) -> Step | None:
        """A correction that comes after the form is over never repeats its action unasked."""
        done = self.state.finished
        skill = self.skills.get(done.skill) if done else None
        if not done or not skill or skill.fingerprint != done.fingerprint:
            return None
        again = done.model_copy(update={"asking": CONFIRM, "repeat": bool(skill.action), "misses": 0}, deep=True)
        again.filled = {name: filling for name, filling in again.filled.items() if name in skill.slots}
        reading = assign.read(skill, again, self.message)
        if not reading.values or not (reading.rejected or assign.is_correction(self.message.text)):
            return None
        self.state.forms.append(again)
        self.lead += [self.say("already_done")] * again.repeat
        return self.take(reading)

    def _start_of(self, name: str) -> str:
        return str(self.run.slots.get(assign.start_slot(self.skill, name) or "") or "")

    def _default(self, slot: Slot) -> Value:
        return slot_rules.read_written(slot, slot.default, self.now)

    def _reopen(self, name: str) -> Reply:
        self.run.filled.pop(name, None)
        self.run.doubt, self.run.misses = None, 0
        return self.ask(name)

    def _complete(self) -> Step:
        # Time passes between turns: "today" may have become yesterday.
        for name, slot in self.skill.slots.items():
            if reason := slot_rules.objection(slot, self.run.slots.get(name), self.say, self.now):
                self.lead.append(reason)
                return self._reopen(name)
        return RunAction(self.skill) if self.skill.action else self._finish("", {})

    def _finish(self, text: str, buttons: dict[str, str]) -> Step:
        skill = self.skill
        text = self.say.authored(text) or self._filled_in(skill.reply)
        if not text and not skill.next:
            text = self.say("done") if skill.action or skill.slots else self.say("no_reply_written", topic=self.label)
        done = self.state.forms.pop()
        self.state.finished = done if skill.slots else self.state.finished
        self.lead.append(text)
        if following := self.skills.get(skill.next):
            self.state.forms = [run for run in self.state.forms if run.skill != following.name]
            self.state.forms.append(Run(skill=following.name, fingerprint=following.fingerprint))
            return self.advance()
        reply = Reply(
            text=self._said(),
            source="skill",
            skill=skill.name,
            slots=done.slots,
            buttons=self._offered(buttons or skill.buttons),
        )
        return self._closing(reply)

    def _offered(self, buttons: dict[str, str]) -> list[str]:
        buttons = {self.say.authored(title): payload for title, payload in buttons.items()}
        self.state.payloads |= {title: payload for title, payload in buttons.items() if payload != title}
        return list(buttons)

    def _closing(self, reply: Reply) -> Reply:
        return self.resumed(reply) if self.state.forms else reply

    def _filled_in(self, template: str) -> str:
        return fill(
            self.say.authored(template),
            dict.fromkeys([*self.skill.slots, *self.message.knowledge.content.rasa_domain.get("slots", ())], "")
            | self.state.tracker.slots
            | {name: filling.shown for name, filling in self.run.filled.items()},
        )

    def _said(self) -> str:
        text, self.lead = " ".join(filter(None, self.lead)).replace(" \n", "\n"), []
        return text

    def _reply(self, question: str, buttons: list[str]) -> Reply:
        if self.run.misses >= MISSES_BEFORE_WAY_OUT:
            self.lead.append(self.say("way_out"))
            buttons = [*buttons, self.say("restart"), self.say("cancel")]
        self.lead.append(question)
        run = self.run
        return Reply(
            text=self._said(), source="skill", skill=run.skill, slots=run.slots, asking=run.asking, buttons=buttons
        )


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
