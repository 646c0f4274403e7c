"""The first step of a turn: text to `Heard`. A button or a listed phrase needs no model."""

from dataclasses import dataclass
from datetime import datetime

from bot.content.skills import CONFIRM
from bot.content.wording import Wording
from bot.dialogue.acts import PLAIN, Acts
from bot.dialogue.evidence import Command, Heard
from bot.dialogue.state import State
from bot.retrieval.knowledge import Knowledge
from bot.understanding import commands, memory, requests
from bot.understanding.acts import ActReader
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis, Locale
from nlu.tokens import plain, sentences, words

_CLEARLY = 0.9  # the language identifier's confidence


@dataclass(frozen=True)
class Understander:
    knowledge: Knowledge
    read_acts: ActReader
    read_slots: SlotReader
    region: str

    def analysis(self, text: str, now: datetime, language: str = "") -> Analysis:
        return Analysis(text, now, Locale(self.region, language or self.knowledge.content.languages[0]))

    def __call__(self, message: Analysis, state: State, command: Command | None = None) -> Heard:
        text, language = message.text, message.locale.language
        command = command or commands.parsed_command(message, self.knowledge)
        if (picked := commands.pressed_option(text, state)) or command or not text.strip():
            return Heard(text, message.now, language, Acts({}), command=command, picked=picked)
        asked = self._asked(state)
        say = Wording(language, self.knowledge.content)
        acts = self.read_acts.literal(text, say)
        if not acts and not state.forms and plain(text) in self.knowledge.by_example:
            return Heard(text, message.now, language, Acts({"ask": 1.0}), memory_key=memory.asked_for(text))
        acts = acts or self.read_acts(asked, text)
        is_confirming = bool(state.forms) and state.forms[-1].asking == CONFIRM
        is_impersonal = acts.is_literal or "abuse" in acts or (bool(state.forms) and acts.giving >= PLAIN)
        return Heard(
            text,
            message.now,
            language,
            acts,
            consents=is_confirming and self.read_acts.consents(asked, text, acts),
            picked=commands.accepted_option(acts, state, say),
            foreign="" if state.forms or acts.is_literal else self._foreign_language(message),
            about_self={} if is_impersonal else memory.stated(message, self.read_slots),
            contact=", ".join(own.text for own in message.values if own.label in ("email", "phone"))
            if state.leaving
            else "",
            memory_key=memory.named(text, state.memory) if "forget" in acts else memory.asked_for(text),
            meaning=requests.meaning(message, state) if "meaning" in acts else None,
        )

    def _asked(self, state: State) -> str:
        """A slot's yes or no answers the question alone, and what led up to it misleads the reader."""
        said = state.last.text if state.last else ""
        run = state.forms[-1] if state.forms else None
        skill = self.knowledge.skills.get(run.skill) if run else None
        slot = skill.slots.get(run.asking or "") if run and skill else None
        return sentences(said)[-1].text if slot and slot.type == "yes_no" and said.endswith("?") else said

    def _foreign_language(self, message: Analysis) -> str:
        found = message.language
        if found.code in (*self.knowledge.content.languages, "und") or found.confidence < _CLEARLY:
            return ""
        return "" if message.text.isascii() and len(words(message.text)) < 3 else found.code
