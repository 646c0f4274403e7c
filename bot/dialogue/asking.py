"""Words what the running form says next: a question, a choice between readings, or the confirmation."""

from bot.content import flows
from bot.content.skills import CONFIRM, Skill
from bot.content.wording import Wording, fill
from bot.dialogue.evidence import Evidence
from bot.dialogue.slots import remembered_for, slot_label
from bot.dialogue.state import Doubt, Filling, Reply, Run, State
from bot.retrieval.knowledge import Knowledge

MISSES_BEFORE_WAY_OUT = 3
_MOST_CHOICE_BUTTONS = 8


class Asker:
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

    def ask(self, name: str | None) -> Reply:
        run, yes_no = self.run, [self.say("yes"), self.say("no")]
        run.asking = name
        if name == CONFIRM or name is None:
            run.confirmation = self.confirmation()
            return self._reply(run.confirmation, yes_no)
        slot = self.skill.slots[name]
        if name in run.questions:
            return self._reply(run.questions[name][0], self.offered(run.questions[name][1]))
        if flows.expecting(self.skill) and not slot.ask:
            return self._reply("", self.offered(slot.buttons) or list(self.state.payloads))
        question = self.filled_in(slot.ask) or self.say("what_to_change")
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
            return self._reply(question, self.offered(slot.buttons))
        buttons = yes_no if slot.type == "yes_no" else []
        if slot.type == "choice" and len(slot.choices) <= _MOST_CHOICE_BUTTONS:
            buttons = [*map(self.say.authored, slot.choices)]
        if slot.optional:
            buttons.append(self.say("skip"))
        return self._reply(question, buttons)

    def miss(self, reason: str = "") -> Reply:
        slot = self.skill.slots.get(self.run.asking or "")
        options = self.say.either([*map(self.say.authored, slot.choices)][:12]) if slot and slot.choices else ""
        self.run.misses += 1
        kind = slot.type if slot else "yes_no"
        is_listed = slot and slot.choices and all(choice.lower() in slot.ask.lower() for choice in slot.choices)
        self.lead.append(reason or self.say("need_text" if is_listed else f"need_{kind}", options=options))
        return self.ask(self.run.asking)

    def resumed(self, reply: Reply) -> Reply:
        """`reply`, followed by the running form's open question."""
        self.lead = [reply.text, "\n\n" + self.say("resume", skill=self.label)]
        question = self.ask(self.run.asking)
        buttons = [*reply.buttons, *question.buttons] if reply.source == "unknown" else question.buttons
        kept = {"text": question.text, "buttons": buttons, "asking": question.asking}
        own = reply.source == "skill" and reply.skill in self.skills and reply.slots
        return reply.model_copy(update=kept if own else kept | {"skill": question.skill, "slots": question.slots})

    def what_to_change(self) -> Reply:
        labels = [slot_label(name) for name in self.run.filled if name in self.skill.slots]
        return self._reply(
            self.say("what_to_change"), [*self.offered({own: own for own in labels}), self.say("cancel")]
        )

    def confirmation(self) -> str:
        values = ", ".join(filling.shown for filling in self.run.filled.values()) or self.label
        return self.filled_in(self.skill.confirm) or self.say("go_ahead", values=values)

    def reopen(self, name: str) -> Reply:
        self.run.filled.pop(name, None)
        self.run.doubt, self.run.misses = None, 0
        return self.ask(name)

    def offered(self, buttons: dict[str, str]) -> list[str]:
        buttons = {self.say.authored(title): payload for title, payload in buttons.items()}
        self.state.payloads |= {title: payload for title, payload in buttons.items() if payload != title}
        return list(buttons)

    def closing(self, reply: Reply) -> Reply:
        return self.resumed(reply) if self.state.forms else reply

    def filled_in(self, template: str) -> str:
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

    def said(self) -> str:
        text, self.lead = " ".join(filter(None, self.lead)).replace(" \n", "\n"), []
        return text

    def _reply(self, question: str, buttons: list[str]) -> Reply:
        if self.run.misses >= MISSES_BEFORE_WAY_OUT:
            self.lead.append(self.say("way_out"))
            buttons = [*buttons, self.say("restart"), self.say("cancel")]
        self.lead.append(question)
        run, name = self.run, flows.flow_of(self.skill)
        return Reply(text=self.said(), source="skill", skill=name, slots=run.slots, asking=run.asking, buttons=buttons)
