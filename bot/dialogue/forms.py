"""Steers the running form: takes values, repairs, asks, confirms, and hands over to the action."""

import re
from datetime import datetime

from bot.content import flows
from bot.content.skills import CONFIRM, Skill, Slot
from bot.content.wording import Wording, fill
from bot.dialogue import slot_rules
from bot.dialogue.acts import Act
from bot.dialogue.evidence import Evidence, Mention, Reading
from bot.dialogue.plans import Outcome, RunAction, Validate
from bot.dialogue.slots import amending_skill, cue_words, opening_run, remembered_for, slot_label, start_slot
from bot.dialogue.state import Doubt, Filling, Reply, Run, State
from bot.retrieval.knowledge import Knowledge
from nlu.tokens import stems
from nlu.types import Value
from nlu.values import find_values

MISSES_BEFORE_WAY_OUT = 3
MAX_OPEN_FORMS = 3
MAX_STEPS_BACK = 20
Step = Reply | RunAction | Validate


class Forms:
    """Works on one turn's copy of the state."""

    def __init__(self, state: State, evidence: Evidence, knowledge: Knowledge, say: Wording, region: str) -> None:
        self.state, self.evidence, self.knowledge, self.say = state, evidence, knowledge, say
        self.heard, self.now, self.skills = evidence.heard, evidence.heard.now, knowledge.skills
        self.region = region
        self.lead = list(state.unsaid)  # said before the next question
        self.wants_person = False  # a flow has ended in a hand-off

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

    def start(self, skill: Skill) -> Step:
        run, reading = opening_run(skill, self.state, self.skills), self.evidence.openings.get(skill.name, Reading())
        others = [own for own in self.state.forms if own is not run]
        is_amendment = run.asking == CONFIRM and len(others) == len(self.state.forms)
        run.repeat |= is_amendment  # so it needs a yes
        self.state.forms = [*others[1 - MAX_OPEN_FORMS :], run]
        return self._what_to_change() if is_amendment and not reading else self.take(reading)

    def take(self, reading: Reading) -> Step:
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
            if slot.takes_any and mention.readings == (self.heard.text.strip(),):
                run.filled[name] = Filling(value=mention.readings[0], shown=self.heard.text.strip())
                continue
            readings = [self._default(slot)] if mention.readings == (None,) else list(mention.readings)
            if (start := self._start_of(name)) and readings[0] and str(readings[0]) < start:
                # In "3 March to the 5th", the 5th is counted from the start and not from today.
                again = find_values(self.heard.text[mention.start : mention.end], datetime.fromisoformat(start))
                readings = [
                    found.value
                    for found in again
                    if found.label == "date" and not found.text.lower().startswith(("to", "in "))
                ] or readings
            unit = None if self.skill.rasa else mention.unit  # Rasa's templates write their own currency
            if not slot_rules.is_own_currency(slot, unit, self.region):
                self.lead.append(
                    self.say("need_currency", currency=slot_rules.currency_name(slot, self.region, self.say))
                )
                refused = refused or name
                continue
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
            elif len(options) > 1 or mention.unsure:
                run.doubt = run.doubt or Doubt(slot=name, options=options)
            else:
                run.filled[name] = options[0]
                changed += [options[0].shown] * bool(before)
                if slot.type == "person" and options[0].value and re.search(r"(?i)\byour (?:\w+ )?name", slot.ask):
                    self.state.memory["name"] = options[0].shown
                    run.offered.append(name)
        if changed and not (run.repeat and self.lead):
            self.lead.insert(0, self.say("changed", value=", ".join(changed)))
        run.misses = run.misses + 1 if refused else 0
        return self.ask(refused) if refused else self.advance()

    def repair(self, act: Act) -> Step:
        run, slot = self.run, self.skill.slots.get(self.run.asking or "")
        is_step = isinstance(self.skill, flows.StepForm)
        if act == "cancel":
            # An earlier step may have acted, so a flow cannot say that nothing was submitted.
            text, name = self.say("all_right" if is_step else "cancelled"), flows.flow_of(self.skill)
            self._end("cancelled")
            return self._closing(Reply(text=text, source="skill", skill=name))
        if act == "back" and run.trail and run.trail[-1] in self.skills:
            self.state.forms.pop()
            return self._enter(self.skills[run.trail[-1]], run.filled, run.trail[:-1])
        if act == "restart" and is_step:
            flow = self.skills[flows.flow_of(self.skill)]
            self.state.forms[-1] = Run(skill=flow.name, fingerprint=flow.fingerprint, repeat=bool(flow.action))
            self.lead.append(self.say("restarted"))
        elif act == "restart":
            self.state.forms[-1] = Run(skill=run.skill, fingerprint=run.fingerprint, repeat=run.repeat)
            self.lead.append(self.say("restarted"))
        elif act == "back" and (
            answered := [name for name in run.filled if name in self.skill.slots and self.skill.slots[name].ask]
        ):
            return self._reopen(answered[-1])
        elif act == "skip" and slot and run.asking and (slot.optional or slot.default is not None):
            return self.take(Reading({run.asking: Mention(0, 0, (None,))}))
        elif act == "skip":
            return self.miss(self.say("required"))
        elif act == "wait":
            self.lead.append(self.say("not_yet" if run.asking == CONFIRM else "take_your_time"))
        elif act == "why":
            self.lead.append((slot and self.say.authored(slot.why)) or self.say("why", skill=self.label))
        return self.ask(self.run.asking) if self.run.asking else self.advance()

    def confirmed(self) -> Step:
        """A yes counts only for the confirmation that was shown."""
        shown, current = self.state.last.text.split() if self.state.last else [], self._confirmation().split()
        return self._complete() if shown[-len(current) :] == current else self.ask(CONFIRM)

    def answer(self) -> Step | None:
        """Handles a no, or the name of a slot to change, if the message is one."""
        run, acts, said = self.run, self.heard.acts, set(stems(self.heard.text))
        was_asked_what = self.state.last is not None and self.state.last.text.endswith(self.say("what_to_change"))
        if "correct" in acts or was_asked_what:
            for name in run.filled:
                if name in self.skill.slots and said & cue_words(self.skill, name):
                    return self._reopen(name)
        if "correct" in acts and run.trail and run.asking != CONFIRM:
            return self.repair("back")
        if run.asking == CONFIRM and (acts.answer is False or "correct" in acts):
            # Only a bare no leaves open whether a detail is wrong or the whole thing is unwanted.
            is_refusal = "correct" not in acts and (run.repeat or was_asked_what or not acts.is_literal)
            if is_refusal or not self.skill.slots or isinstance(self.skill, flows.StepForm):
                return self.repair("cancel")
            return self._what_to_change()
        slot = self.skill.slots.get(run.asking or "")
        if acts.answer is False and run.doubt:
            run.doubt = None
            return self.ask(run.asking)
        return self.repair("skip") if acts.answer is False and slot and slot.optional else None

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
        is_checked = (self.skill.check and run.filled) or (self.skill.rasa and self.skill.rasa.form)
        if is_checked and run.validated != run.slots:
            return Validate(self.skill)
        if run.doubt:
            return self.ask(run.doubt.slot)
        for name, slot in self.skill.slots.items():
            if self.skill.rasa and name in self.skill.rasa.on_request:
                continue
            if not all(
                other in run.filled and run.filled[other].value in values for other, values in slot.when.items()
            ):
                run.filled.pop(name, None)
            elif (start := self._start_of(name)) and str(run.slots.get(name) or start) < start:
                self.lead.append(self.say("too_early", limit=slot_rules.shown(slot, start, self.say, self.now).shown))
                return self._reopen(name)
            elif slot_rules.has_passed(self.skill, run, name, self.now):
                self.lead.append(self.say("time_passed"))
                return self._reopen(name)
            elif name not in run.filled and (slot.default is None or (slot.ask and slot.optional)):
                return self.ask(name)
            elif name not in run.filled:
                run.filled = {name: slot_rules.shown(slot, self._default(slot), self.say, self.now), **run.filled}
        return self.ask(CONFIRM) if self.skill.confirm or run.repeat else self._complete()

    def ask(self, name: str | None) -> Reply:
        run, yes_no = self.run, [self.say("yes"), self.say("no")]
        run.asking = name
        if name == CONFIRM or name is None:
            return self._reply(self._confirmation(), yes_no)
        slot = self.skill.slots[name]
        if name in run.questions:
            return self._reply(run.questions[name][0], self._offered(run.questions[name][1]))
        if flows.expecting(self.skill) and not slot.ask:
            return self._reply("", self._offered(slot.buttons) or list(self.state.payloads))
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
        buttons = [*reply.buttons, *question.buttons] if reply.source == "unknown" else question.buttons
        kept = {"text": question.text, "buttons": buttons, "asking": question.asking}
        own = reply.source == "skill" and reply.skill in self.skills and reply.slots
        return reply.model_copy(update=kept if own else kept | {"skill": question.skill, "slots": question.slots})

    def after_action(self, outcome: Outcome) -> Step:
        run = self.run
        self.state.tracker.apply(outcome.events)
        if outcome.failure:
            return self._failed(outcome.failure)
        for name, reason in outcome.refuse.items():
            self.lead.append(self.say.authored(reason))
            return self._reopen(name)
        for name, value in outcome.slots.items():
            run.filled[name] = Filling(value=value, shown=str(value))
            if name not in self.skill.slots and len(self.state.memory) < 40:
                self.state.memory[name] = str(value)
        followups = [event["name"] for event in outcome.events if event["event"] in ("followup", "active_loop")]
        forms = (own for own in self.skills.values() if own.rasa and own.rasa.form and own.rasa.form in followups)
        return self._finish(outcome.text, outcome.buttons, next(forms, None))

    def _end(self, how: str) -> Run:
        if self.skill.slots or self.skill.action:
            self.state.outcomes[flows.flow_of(self.skill)] = how
        return self.state.forms.pop()

    def _failed(self, how: str) -> Reply:
        name, run = flows.flow_of(self.skill), self._end("failed" if how == "failed" else "outcome unknown")
        return self._closing(Reply(text=self.say(f"action_{how}"), source="error", skill=name, slots=run.slots))

    def after_validation(self, outcome: Outcome) -> Step:
        """`outcome.slots` holds what the validator set; None refuses a value."""
        run = self.run
        self.state.tracker.apply(outcome.events)
        if outcome.failure:
            return self._failed("failed")
        self.lead.append(outcome.text)
        run.questions = outcome.questions
        for name, reason in outcome.refuse.items():
            self.lead = [self.say.authored(reason)]
            return self._reopen(name)
        for name, value in outcome.slots.items():
            if name in self.skill.slots and value is None:
                run.misses += bool(run.filled.pop(name, None))
            elif name in self.skill.slots and run.slots.get(name) != value:
                run.filled[name] = Filling(value=value, shown=str(value))
        wanted = outcome.slots.get("requested_slot", "")
        if any(event["event"] == "active_loop" and not event.get("name") for event in outcome.events):
            text, name = self._said() or self.say("cancelled"), flows.flow_of(self.skill)
            self._end("cancelled")
            return self._closing(Reply(text=text, source="skill", skill=name))
        if wanted is None:  # the validator needs no more
            run.filled = {name: Filling(value=None) for name in self.skill.slots} | run.filled
        run.validated = run.slots
        return self.ask(str(wanted)) if wanted in self.skill.slots else self.advance()

    def correct_finished(self) -> Step | None:
        """A correction that comes after the form is over never repeats its action unasked."""
        amendable, is_latest = self.state.done, self.state.finished in (None, self.state.done)
        if amendable and is_latest and (amending := amending_skill(amendable, self.skills)):
            # Once the conversation has moved on, only a new value shows that the correction is of that run.
            return self.start(amending) if self.state.finished or self.evidence.openings.get(amending.name) else None
        done = self.state.finished
        skill = self.skills.get(done.skill) if done else None
        if not done or not skill or skill.fingerprint != done.fingerprint:
            return None
        if not (reading := self.evidence.reading).values:
            return None
        again = done.model_copy(update={"asking": CONFIRM, "repeat": bool(skill.action), "misses": 0}, deep=True)
        again.filled = {name: filling for name, filling in again.filled.items() if name in skill.slots}
        self.state.forms.append(again)
        self.lead += [self.say("already_done")] * again.repeat
        return self.take(reading)

    def _what_to_change(self) -> Reply:
        labels = [slot_label(name) for name in self.run.filled if name in self.skill.slots]
        return self._reply(
            self.say("what_to_change"), [*self._offered({own: own for own in labels}), self.say("cancel")]
        )

    def _confirmation(self) -> str:
        values = ", ".join(filling.shown for filling in self.run.filled.values()) or self.label
        return self._filled_in(self.skill.confirm) or self.say("go_ahead", values=values)

    def _start_of(self, name: str) -> str:
        return str(self.run.slots.get(start_slot(self.skill, name) or "") or "")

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
            if slot_rules.has_passed(self.skill, self.run, name, self.now):
                self.lead.append(self.say("time_passed"))
                return self._reopen(name)
        return RunAction(self.skill) if self.skill.action else self._finish("", {})

    def _finish(self, text: str, buttons: dict[str, str], following: Skill | None = None) -> Step:
        skill = self.skill
        self.lead.append(self.say.authored(text) or self._filled_in(skill.reply))
        done = self._end("done")
        is_step = isinstance(skill, flows.StepForm)
        self.state.finished = done if skill.slots and not is_step else self.state.finished
        if amending_skill(done, self.skills):
            self.state.done = done
        elif self.state.done and skill.action and (not skill.slots or self._names(done, self.state.done)):
            self.state.done = None  # another action, such as a cancellation, has dealt with it
        following = following or flows.following(skill, self.state.tracker.slots | done.slots, self.skills)
        if self.state.forms and flows.expecting(following):  # the form that was interrupted has the next question
            following = None
        offered = self._offered(buttons or skill.buttons) if not following or flows.expecting(following) else []
        if following:
            asked = [skill.name] if is_step and skill.slots else []
            return self._enter(following, done.filled, [] if skill.action else [*done.trail, *asked])
        reply = Reply(text=self._said(), source="skill", skill=flows.flow_of(skill), slots=done.slots, buttons=offered)
        if isinstance(skill, flows.StepForm) and skill.step.person:
            self.wants_person = True
            return reply
        reply.text = reply.text or self._last_word(skill)
        return self._closing(reply)

    def _last_word(self, skill: Skill) -> str:
        """For a skill that ends with nothing to say. A Rasa action that says nothing may have done nothing."""
        if skill.action and not skill.rasa:
            return self.say("done")
        if skill.rasa or isinstance(skill, flows.StepForm) or not (skill.slots or skill.is_plain_reply):
            return self.say("all_right")
        return self.say("done") if skill.slots else self.say("no_reply_written", topic=self.say.authored(skill.label))

    def go_to(self, name: str) -> Step:
        """Leaves the running step for the one that the user's message has chosen."""
        skill, left = self.skill, self.state.forms.pop()
        following = flows.target(skill, name, self.skills)
        if following is None:
            return self._closing(Reply(text=self.say("all_right"), source="skill", skill=flows.flow_of(skill)))
        return self._enter(following, left.filled, left.trail)

    def _enter(self, skill: Skill, known: dict[str, Filling], trail: list[str]) -> Step:
        """A step knows what was given before it. Another skill starts afresh."""
        run = Run.of(skill)
        self.state.forms = [*(own for own in self.state.forms if own.skill != skill.name), run]
        if isinstance(skill, flows.StepForm):
            run.filled = {name: filling for name, filling in known.items() if name not in skill.slots}
            run.trail = trail[-MAX_STEPS_BACK:]
            self.lead.append(self._filled_in(skill.step.say))
        elif opening := self.evidence.openings.get(skill.name):
            return self.take(opening)
        return self.advance()

    def _names(self, run: Run, other: Run) -> bool:
        """Whether it holds the other's reference."""
        slots = self.skills[run.skill].slots
        references = (name for name in run.filled if name in slots and slots[name].type in ("pattern", "text"))
        return any(run.slots[name] == other.slots.get(name, "") for name in references)

    def _offered(self, buttons: dict[str, str]) -> list[str]:
        buttons = {self.say.authored(title): payload for title, payload in buttons.items()}
        self.state.payloads |= {title: payload for title, payload in buttons.items() if payload != title}
        return list(buttons)

    def _closing(self, reply: Reply) -> Reply:
        return self.resumed(reply) if self.state.forms else reply

    def _filled_in(self, template: str) -> str:
        return fill(
            self.say.authored(template),
            dict.fromkeys([*self.skill.slots, *self.knowledge.content.rasa_domain.get("slots", ())], "")
            | self.state.tracker.slots
            | {name: filling.shown for name, filling in self.run.filled.items() if not self._is_rasas(name)},
        )

    def _is_rasas(self, name: str) -> bool:
        """An imported bot shows a value as its tracker has it, but for a date or a yes, which are worded."""
        slot = self.skill.slots.get(name)
        return name in self.state.tracker.slots and not (slot and slot.type in ("date", "yes_no", "duration"))

    def _said(self) -> str:
        text, self.lead = " ".join(filter(None, self.lead)).replace(" \n", "\n"), []
        return text

    def _reply(self, question: str, buttons: list[str]) -> Reply:
        if self.run.misses >= MISSES_BEFORE_WAY_OUT:
            self.lead.append(self.say("way_out"))
            buttons = [*buttons, self.say("restart"), self.say("cancel")]
        self.lead.append(question)
        run, name = self.run, flows.flow_of(self.skill)
        return Reply(text=self._said(), source="skill", skill=name, slots=run.slots, asking=run.asking, buttons=buttons)
