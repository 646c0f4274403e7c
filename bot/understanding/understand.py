"""The first step of a turn: text to `Heard`. A button or a listed phrase needs no model."""

from dataclasses import dataclass
from datetime import datetime

from bot.content import flows
from bot.content.skills import Slot
from bot.content.wording import Wording
from bot.dialogue.acts import PLAIN, Acts
from bot.dialogue.evidence import Command, Heard
from bot.dialogue.state import Run, State
from bot.retrieval.knowledge import Knowledge
from bot.understanding import assign, commands, memory, requests
from bot.understanding.acts import ActReader
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis, Locale
from nlu.tokens import plain, sentences, words


@dataclass(frozen=True)
class Understander:
    knowledge: Knowledge
    read_acts: ActReader
    read_slots: SlotReader
    region: str

    def analysis(self, text: str, now: datetime, language: str = "") -> Analysis:
        return Analysis(text, now, Locale(self.region, language or self.knowledge.content.languages[0]))

    def without_a_model(self, message: Analysis, state: State, command: Command | None) -> Heard | None:
        """For a button, a command, a listed phrase, one of the author's examples, or a bare answer to a form."""
        text, language = message.text, message.locale.language
        command = command or commands.parsed_command(message, self.knowledge)
        if (picked := commands.pressed_option(text, state, language)) or command or not text.strip():
            return Heard(text, message.now, language, Acts({}), command=command, picked=picked)
        if acts := self.read_acts.literal(text, Wording(language, self.knowledge.content)):
            return self._heard(acts, message, state)
        if not state.forms and plain(text) in self.knowledge.by_example:
            return self.as_question(message)
        if (asked := self._asked_slot(state)) and assign.bare_answer(*asked, message):
            return Heard(text, message.now, language, Acts({"value": 1.0}))
        return None

    def as_question(self, message: Analysis) -> Heard:
        return Heard(message.text, message.now, message.locale.language, Acts({"ask": 1.0}))

    def __call__(self, message: Analysis, state: State) -> Heard:
        return self._heard(self.read_acts(self._asked(state), message.text), message, state)

    def _heard(self, acts: Acts, message: Analysis, state: State) -> Heard:
        text, language = message.text, message.locale.language
        asked, say = self._asked(state), Wording(language, self.knowledge.content)
        if acts.answer is not None and self._is_doubtful_answer(acts, text, state):
            acts = Acts({**acts.chances, "yes": 0.0, "no": 0.0, "value": 0.0})
        is_impersonal = acts.is_literal or "abuse" in acts or (bool(state.forms) and acts.giving >= PLAIN)
        return Heard(
            text,
            message.now,
            language,
            acts,
            consents=state.is_confirming and self.read_acts.consents(asked, text, acts),
            picked=commands.accepted_option(acts, state, say),
            foreign="" if state.forms or acts.is_literal else self.foreign_language(message),
            about_self={} if is_impersonal else memory.stated(message, self.read_slots),
            contact=", ".join(own.text for own in message.values if own.label in ("email", "phone"))
            if state.leaving
            else "",
            memory_keys=memory.named(text, state.memory, language) if acts.best_of(("forget", "recall")) else (),
            meaning=requests.meaning(message, state) if "meaning" in acts else None,
        )

    def _asked_slot(self, state: State) -> tuple[str, Slot] | None:
        run = state.running
        skill = self.knowledge.skills.get(run.skill) if run else None
        return (run.asking, skill.slots[run.asking]) if run and skill and run.asking in skill.slots else None

    def _is_doubtful_answer(self, acts: Acts, text: str, state: State) -> bool:
        """To a slot or step of yes or no."""
        (name, slot), asked = self._asked_slot(state) or ("", None), self._asked(state)
        if not state.running or not slot or slot.type != "yes_no":
            return False
        if acts.answer and self._yes_would_act(state.running, name):
            return not self.read_acts.consents(asked, text, acts)
        return self.read_acts.is_contradicted(asked, text, acts)

    def _yes_would_act(self, run: Run, slot: str) -> bool:
        """A flow's step, or the last question of a Rasa form, is a confirmation in all but name."""
        skills = self.knowledge.skills
        skill, values = skills[run.skill], run.slots | {slot: True}
        if skill.rasa and skill.rasa.form:
            return values.keys() >= skill.slots.keys()
        following = flows.following(skill, values, skills) if isinstance(skill, flows.StepForm) else None
        return bool(following and following.action and not following.confirm and not following.slots)

    def _asked(self, state: State) -> str:
        """A slot's yes or no answers the question alone, and what led up to it misleads the reader."""
        said, asked = state.last.text if state.last else "", self._asked_slot(state)
        return sentences(said)[-1].text if asked and asked[1].type == "yes_no" and said.endswith("?") else said

    def foreign_language(self, message: Analysis) -> str:
        found = message.language
        if found.code in (*self.knowledge.content.languages, "und") or not found.is_clear:
            return ""
        return "" if message.text.isascii() and len(words(message.text)) < 3 else found.code
