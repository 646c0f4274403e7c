"""Steers the running form: takes values, repairs, asks, confirms, and hands over to the action."""

from bot.content import flows
from bot.content.skills import CONFIRM, Skill
from bot.dialogue import filling, slot_rules
from bot.dialogue.acts import Act
from bot.dialogue.asking import Asker
from bot.dialogue.evidence import Mention, Reading
from bot.dialogue.plans import Outcome, RunAction, Validate
from bot.dialogue.slots import amending_skill, cue_words, opening_run, start_of
from bot.dialogue.state import Filling, Reply, Run
from nlu.tokens import stems

MAX_OPEN_FORMS = 3
MAX_STEPS_BACK = 20
Step = Reply | RunAction | Validate


class Forms(Asker):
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
        is_resumed = any(own is run for own in self.state.forms)
        is_amendment = run.asking == CONFIRM and not is_resumed
        run.repeat |= is_amendment  # so it needs a yes
        self.state.forms = [*others, run][-MAX_OPEN_FORMS:]
        return self.what_to_change() if is_amendment and not reading else self.take(reading)

    def take(self, reading: Reading) -> Step:
        refused = filling.take(self, reading)
        self.run.misses = self.run.misses + 1 if refused else 0
        return self.ask(refused) if refused else self.advance()

    def repair(self, act: Act) -> Step:
        run, slot = self.run, self.skill.slots.get(self.run.asking or "")
        is_step = isinstance(self.skill, flows.StepForm)
        if act == "cancel":
            # An earlier step may have acted, so a flow cannot say that nothing was submitted.
            text, name = self.say("all_right" if is_step else "cancelled"), flows.flow_of(self.skill)
            self._end("cancelled")
            return self.closing(Reply(text=text, source="skill", skill=name))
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
            return self.reopen(answered[-1])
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
        shown, current = self.state.last.text.split() if self.state.last else [], self.confirmation().split()
        is_as_shown = shown[-len(current) :] == current and self.run.confirmation in ("", self.confirmation())
        return self._complete() if is_as_shown else self.ask(CONFIRM)

    def answer(self) -> Step | None:
        """Handles a no, or the name of a slot to change, if the message is one."""
        run, acts, said = self.run, self.heard.acts, set(stems(self.heard.text))
        was_asked_what = self.state.last is not None and self.state.last.text.endswith(self.say("what_to_change"))
        if "correct" in acts or was_asked_what:
            for name in run.filled:
                if name in self.skill.slots and said & cue_words(self.skill, name):
                    return self.reopen(name)
        if "correct" in acts and run.trail and run.asking != CONFIRM:
            return self.repair("back")
        if run.asking == CONFIRM and (acts.answer is False or "correct" in acts):
            # Only a bare no leaves open whether a detail is wrong or the whole thing is unwanted.
            is_refusal = "correct" not in acts and (run.repeat or was_asked_what or not acts.is_literal)
            if is_refusal or not self.skill.slots or isinstance(self.skill, flows.StepForm):
                return self.repair("cancel")
            return self.what_to_change()
        slot = self.skill.slots.get(run.asking or "")
        if acts.answer is False and run.doubt:
            run.doubt = None
            return self.ask(run.asking)
        return self.repair("skip") if acts.answer is False and slot and slot.optional else None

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
            elif (start := start_of(self.skill, self.run, name)) and str(run.slots.get(name) or start) < start:
                self.lead.append(self.say("too_early", limit=slot_rules.shown(slot, start, self.say, self.now).shown))
                return self.reopen(name)
            elif slot_rules.has_passed(self.skill, run, name, self.now):
                self.lead.append(self.say("time_passed"))
                return self.reopen(name)
            elif name not in run.filled and (slot.default is None or (slot.ask and slot.optional)):
                return self.ask(name)
            elif name not in run.filled:
                run.filled = {
                    name: slot_rules.shown(slot, slot_rules.default_of(slot, self.now), self.say, self.now),
                    **run.filled,
                }
        return self.ask(CONFIRM) if self.skill.confirm or run.repeat else self._complete()

    def after_action(self, outcome: Outcome) -> Step:
        run = self.run
        self.state.tracker.apply(outcome.events)
        if outcome.failure:
            return self._failed(outcome.failure)
        for name, reason in outcome.refuse.items():
            self.lead.append(self.say.authored(reason))
            return self.reopen(name)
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
        return self.closing(Reply(text=self.say(f"action_{how}"), source="error", skill=name, slots=run.slots))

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
            return self.reopen(name)
        for name, value in outcome.slots.items():
            if name in self.skill.slots and value is None:
                if run.filled.pop(name, None):
                    run.misses += 1
            elif name in self.skill.slots and run.slots.get(name) != value:
                run.filled[name] = Filling(value=value, shown=str(value))
        wanted = outcome.slots.get("requested_slot", "")
        if any(event["event"] == "active_loop" and not event.get("name") for event in outcome.events):
            text, name = self.said() or self.say("cancelled"), flows.flow_of(self.skill)
            self._end("cancelled")
            return self.closing(Reply(text=text, source="skill", skill=name))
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
        again.filled = {name: own for name, own in again.filled.items() if name in skill.slots}
        self.state.forms.append(again)
        if again.repeat:
            self.lead.append(self.say("already_done"))
        return self.take(reading)

    def _complete(self) -> Step:
        # Time passes between turns: "today" may have become yesterday.
        for name, slot in self.skill.slots.items():
            if reason := slot_rules.objection(slot, self.run.slots.get(name), self.say, self.now):
                self.lead.append(reason)
                return self.reopen(name)
            if slot_rules.has_passed(self.skill, self.run, name, self.now):
                self.lead.append(self.say("time_passed"))
                return self.reopen(name)
        return RunAction(self.skill) if self.skill.action else self._finish("", {})

    def _finish(self, text: str, buttons: dict[str, str], following: Skill | None = None) -> Step:
        skill = self.skill
        self.lead.append(self.say.authored(text) or self.filled_in(skill.reply))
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
        offered = self.offered(buttons or skill.buttons) if not following or flows.expecting(following) else []
        if following:
            asked = [skill.name] if is_step and skill.slots else []
            return self._enter(following, done.filled, [] if skill.action else [*done.trail, *asked])
        reply = Reply(text=self.said(), source="skill", skill=flows.flow_of(skill), slots=done.slots, buttons=offered)
        if isinstance(skill, flows.StepForm) and skill.step.person:
            self.wants_person = True
            return reply
        reply.text = reply.text or self._last_word(skill)
        return self.closing(reply)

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
            return self.closing(Reply(text=self.say("all_right"), source="skill", skill=flows.flow_of(skill)))
        return self._enter(following, left.filled, left.trail)

    def _enter(self, skill: Skill, known: dict[str, Filling], trail: list[str]) -> Step:
        """A step knows what was given before it. Another skill starts afresh."""
        run = Run.of(skill)
        self.state.forms = [*(own for own in self.state.forms if own.skill != skill.name), run]
        if isinstance(skill, flows.StepForm):
            run.filled = {name: own for name, own in known.items() if name not in skill.slots}
            run.trail = trail[-MAX_STEPS_BACK:]
            self.lead.append(self.filled_in(skill.step.say))
        elif opening := self.evidence.openings.get(skill.name):
            return self.take(opening)
        return self.advance()

    def _names(self, run: Run, other: Run) -> bool:
        """Whether it holds the other's reference."""
        slots = self.skills[run.skill].slots
        references = (name for name in run.filled if name in slots and slots[name].type in ("pattern", "text"))
        return any(run.slots[name] == other.slots.get(name, "") for name in references)
