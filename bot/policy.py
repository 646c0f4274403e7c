"""Decides what answers a message. It reads evidence and changes its own copy of the state, and does nothing else."""

import re

from babel import Locale

from bot import acts, builtin, followups, memory
from bot.content import FaqEntry
from bot.forms import assign, choices
from bot.forms.flow import REPAIRS, Forms
from bot.knowledge import Topic, topic_label, topic_name
from bot.message import Message
from bot.plans import Answer, Chat, Plan
from bot.prompts import HISTORY_TURNS
from bot.settings import Settings
from bot.skills import Skill
from bot.state import Reply, State
from bot.wording import Wording
from bot.writing.manners import is_abusive
from nlu.tokens import words

SURE = 0.85  # a topic this likely is answered without a look at the documents
RELEVANT = 0.3
NEAR_DIALOGUE = 0.72
_PROPOSAL = re.compile(
    r"(?i)^\W*(?:\w+, )?(?:(?:how|what) about|(?:can|could|may) (?:i|we|you) (?:do|make|have|get|change|sit|come|book|go|move|put|say|try))\b"
    r"|\b(?:ok|okay|possible|alright|work|instead)\W*$"
)
_ASKS_FOR_A_FACT = re.compile(r"(?i)\W*(?:wh(?:at|en|ere|o|y|ich)|how|is|are|does)\b")
_VERDICT = re.compile(r"(?i)(?:yes|no)[,.!]")
_CRISIS = re.compile(
    r"(?i)\b(?:(?:kill|hurt|harm)(?:ing)? myself|i (?:want|wanna|wish) (?:to |i could )?die|end (?:my life|it all)|i(?:'m| am| feel) suicidal)\b"
)


class Turn:
    def __init__(self, state: State, message: Message, settings: Settings, languages: list[str]) -> None:
        self.state, self.message, self.settings, self.languages = state, message, settings, languages
        self.say = Wording(message.analysis.locale.language, message.knowledge.content.wording)
        self.forms = Forms(state, message, self.say)
        self._question = ""  # the message as it would stand alone, if it went looking for an answer
        self._options: list[Topic] = []

    def decide(self) -> Plan:
        state, message = self.state, self.message
        if state.with_person:
            state.with_person = message.literal_act != "cancel"
            return Reply(text="", source="human") if state.with_person else self._built_in("back_with_bot")
        if _CRISIS.search(message.text) and message.match.closeness < 0.7:  # an author's own answer comes first
            return self._built_in("crisis")
        if self.forms.drop_outdated():
            return self._built_in("skill_changed")
        if state.offered_person and message.literal_act == "yes":
            return self._hand_off()
        if topic := self._chosen_option():
            return self._open(topic, read_message=False)
        if memory.forget(state.memory, message.text):
            state.history, state.finished = [], None
            return self._built_in("forgotten")
        learned = memory.learn(state.memory, message)
        return self._in_form(learned) if state.forms else self._outside_form(learned) or self._unknown()

    def conclude(self, reply: Reply) -> Reply:
        """Records the turn, and adds the way back to a form or the way to a person."""
        state = self.state
        if reply.source == "human":
            return reply
        state.misses = state.misses + 1 if reply.source == "unknown" else 0
        state.options = {topic_label(t): topic_name(t) for t in self._options if topic_label(t) in reply.buttons}
        state.offered_person = False
        if state.forms and not reply.asking and not state.with_person:
            reply, state.options = self.forms.resumed(reply), {}
        elif not reply.asking and (state.misses >= 3 or (reply.source in ("unknown", "chat") and self._is_angry())):
            reply, state.misses = self._with_way_to_person(reply), 0
        elif state.forms and self.settings.can_hand_off and (state.forms[-1].misses >= 3 or self._is_angry()):
            reply = reply.model_copy(update={"buttons": [*reply.buttons, self.say("person")]})
        if reply.source in ("faq", "document", "unknown") or (reply.source == "skill" and self._question):
            state.question = self._question[:300] if reply.source != "unknown" else ""
        if state.finished and reply.source in ("faq", "document") and len(state.history) >= HISTORY_TURNS:
            state.finished = state.finished if state.last and state.last.skill else None
        if reply.skill != "forgotten":
            state.history = [*state.history, (self.message.text[:400], reply.text[:600])][-HISTORY_TURNS:]
        state.last = reply
        return reply

    def _in_form(self, learned: list[str]) -> Plan:
        forms, message = self.forms, self.message
        if message.literal_act in REPAIRS and not any(
            acts.plain(message.text) == acts.plain(c) for s in forms.skill.slots.values() for c in s.choices
        ):
            return forms.repair(message.literal_act)
        if message.command:
            return forms.start(message.command.skill, given=message.command.slots)
        reading = forms.reading()
        if self._is_digression(reading) and (plan := self._outside_form(learned)):
            return plan
        declined = forms.run.doubt and message.literal_act == "no"
        if (
            reading
            and not declined
            and not (reading.is_guess and message.act in (*REPAIRS, "person") and len(words(message.text)) > 1)
        ):
            confirms = (
                message.answer == "yes"
                and not reading.rejected
                and all(forms.run.slots.get(n) in m.readings for n, m in reading.values.items())
            )
            return (confirms and forms.answer()) or forms.take(reading)
        if step := forms.answer():
            return step
        if message.act and message.act in REPAIRS:
            return forms.repair(message.act)
        if message.is_on_topic and message.topics[0] is forms.skill:
            return forms.ask(forms.run.asking)
        if learned or message.is_question or message.act in (*acts.SOCIAL, "person") or message.match.confidence > SURE:
            return self._outside_form(learned) or self._unknown()
        return forms.miss()

    def _is_digression(self, reading: assign.Reading) -> bool:
        """Whether a message that could fill a slot is about something else: "is the terrace heated?"."""
        message = self.message
        if not reading:
            return False
        if memory.asked_for(message.text):
            return True
        if reading.is_guess and message.literal_act == "person":
            return True
        own = message.is_on_topic and message.topics[0] is self.forms.skill
        rest = len(words(message.text)) - sum(
            len(words(message.text[m.start : m.end])) for m in reading.values.values() if not m.guessed
        )
        if own or rest < 2:
            return False
        if message.is_question and not _PROPOSAL.search(message.text):
            return (message.is_on_topic and message.match.confidence > 0.4) or message.relevance > RELEVANT
        if re.search(r"(?i)\b(?:change|move|make (?:it|that))\b", message.text) or not message.is_on_topic:
            return False
        starts_a_skill = isinstance(message.topics[0], Skill) and message.match.confidence > 0.7 and rest > 2
        return message.match.closeness > (0.6 if starts_a_skill else 0.8)

    def _outside_form(self, learned: list[str]) -> Plan | None:
        state, message = self.state, self.message
        if message.command:
            return self.forms.start(message.command.skill, given=message.command.slots)
        if (key := memory.asked_for(message.text)) and (
            key in state.memory or (key in memory.USUAL and message.match.closeness < 0.85)
        ):
            found = "not_told" if key not in state.memory else "recall_home" if key == "home" else "recall"
            return self._built_in(found, what=key, value=state.memory.get(key))
        if not (message.is_on_topic and message.match.confidence > SURE and message.match.closeness > 0.6):
            if (
                plan := (not state.forms and self.forms.correct_finished())
                or self._built_in_skill(learned)
                or self._other_language()
            ):
                return plan
        elif message.match.closeness < 0.8 and message.literal_act and (plan := self._built_in_skill(learned)):
            return plan
        if message.match.closeness < 0.85 and (text := followups.standalone(message, state.question)):
            follow_up = message.reworded(text)
            if follow_up.is_on_topic or follow_up.relevance > RELEVANT:
                message = follow_up
        return self._from_material(message)

    def _built_in_skill(self, learned: list[str]) -> Plan | None:
        state, message = self.state, self.message
        act = message.literal_act or (None if message.is_on_topic and message.match.closeness > 0.65 else message.act)
        if explained := followups.meaning(message, state.history):
            return self._built_in("meaning", word=explained[0], gloss=explained[1].gloss)
        if (
            learned
            and not message.is_question
            and len(words(message.text)) <= 5 * len(learned) + 3
            and message.match.closeness < 0.6
        ):
            return self._built_in(
                "nice_to_meet" if "name" in learned and not state.forms else "noted", name=state.memory.get("name")
            )
        if act and (own := message.knowledge.skills.get(act)):
            return self.forms.start(own)
        if act == "person":
            return self._hand_off()
        if act == "repeat" and state.last:
            return state.last
        if act == "greet" and "name" in state.memory:
            return self._built_in("greet_by_name", name=state.memory["name"]).model_copy(update={"skill": act})
        if act and act in acts.SOCIAL:
            reply = self._built_in(act)
            self._options = starters(message.knowledge.topics) * (act == "help")
            return reply.model_copy(update={"buttons": [topic_label(topic) for topic in self._options]})
        if act == "cancel" and message.is_on_topic:
            return None
        done = state.finished and message.knowledge.skills.get(state.finished.skill)
        if act == "cancel" and done and done.action:
            return self._with_contact(self._built_in("cannot_undo"))
        chatting = state.last and state.last.source == "chat" and state.last.text.endswith("?")
        return self._built_in("all_right") if message.literal_act in ("yes", "no", *REPAIRS) and not chatting else None

    def _other_language(self) -> Reply | None:
        message = self.message
        found = message.analysis.language
        if (
            found.code in (*self.languages, "und")
            or found.confidence < 0.9
            or (message.text.isascii() and len(words(message.text)) < 3)
        ):
            return None
        if message.text.isascii() and (message.match.closeness > 0.6 or message.relevance > 0.9):  # names and jargon
            return None
        say = Wording(
            found.code if found.code in builtin.LANGUAGES else self.say.language, message.knowledge.content.wording
        )
        names = Locale.parse(say.language).languages
        return Reply(
            text=say("other_language", languages=say.either([names.get(c, c) for c in self.languages])),
            source="unknown",
        )

    def _from_material(self, message: Message) -> Plan | None:
        self._question, match = message.text, message.match
        confidence = match.confidence if message.is_on_topic else 0.0
        if (
            confidence > SURE
            and len(message.rivals) == 1
            and (match.closeness > 0.8 or isinstance(message.topics[0], Skill))
        ):
            return self._open(message.topics[0])
        taught = message.nearest_replies(own=True)
        if (
            taught
            and taught[0][0] > max(NEAR_DIALOGUE, match.closeness)
            and (taught[0][0] > 0.85 or message.relevance < 0.9)
        ):
            return self._chat(taught, taught=True)
        rivals = message.rivals
        # A "Yes" to some other question is the worst kind of wrong answer, so it takes more confidence.
        verdict = (
            message.topics and isinstance(message.topics[0], FaqEntry) and _VERDICT.match(message.topics[0].answer)
        )
        clear = confidence >= self.settings.understanding.min_confidence + 0.15 * bool(verdict) and len(rivals) == 1
        if (
            clear
            and isinstance(message.topics[0], Skill)
            and not (
                _ASKS_FOR_A_FACT.match(message.text)
                and message.relevance > max(confidence, SURE)
                and match.closeness < 0.6
            )
        ):
            return self._open(message.topics[0])
        otherwise: Reply | Chat | None = None
        if clear and isinstance(entry := message.topics[0], FaqEntry):
            otherwise = Reply(text=entry.answer, source="faq")
        elif message.small_talk > (0.9 if message.is_on_topic else 0.6):
            otherwise = self._chat(message.nearest_replies(own=False), taught=False)
        elif message.is_on_topic:
            self._options = rivals if len(rivals) > 1 else message.topics[: 1 + (confidence < 0.3)]
            text = self.say("which" if len(self._options) > 1 else "did_you_mean")
            otherwise = Reply(text=text, source="unknown", buttons=[topic_label(topic) for topic in self._options])
        needed = max(confidence, 0.5) if clear else 0.9 if isinstance(otherwise, Chat) else RELEVANT
        if message.relevance > needed:
            return Answer(
                message.text,
                message.hits,
                otherwise or self._unknown(),
                self.state.question * (message is not self.message),
            )
        return otherwise

    def _open(self, topic: Topic, read_message: bool = True) -> Plan:
        self._question = self._question or topic_label(topic)
        return (
            self.forms.start(topic, read_message)
            if isinstance(topic, Skill)
            else Reply(text=topic.answer, source="faq")
        )

    def _chosen_option(self) -> Topic | None:
        labels, text = list(self.state.options), self.message.text
        if not labels:
            return None
        index = next((i for i, label in enumerate(labels) if acts.plain(label) == acts.plain(text)), None)
        if index is None and len(words(text)) <= 4:
            index = (
                0 if len(labels) == 1 and self.message.literal_act == "yes" else choices.by_position(text, len(labels))
            )
        return None if index is None else self.message.knowledge.by_name.get(self.state.options[labels[index]])

    def _chat(self, nearest: list[tuple[float, str]], taught: bool) -> Chat:
        state = self.state
        recent = state.history if state.last and state.last.source == "chat" else []
        return Chat(
            self.message.text,
            recent,
            state.memory.get("name", ""),
            self.message.analysis.sentiment.label,
            nearest,
            taught,
        )

    def _unknown(self) -> Reply:
        match = self.message.match
        self._options = self.message.topics[:3] if match.closeness > 0.2 else starters(self.message.knowledge.topics)
        buttons = [topic_label(topic) for topic in self._options] * (not self.state.forms)
        return Reply(
            text=" ".join([self.say("unknown"), *[self.say("nearest")] * bool(buttons)]),
            source="unknown",
            buttons=buttons,
        )

    def _built_in(self, key: str, **values: object) -> Reply:
        return Reply(text=self.say(key, **values), source="skill", skill=key)

    def _hand_off(self) -> Reply:
        self.state.with_person = self.settings.can_hand_off
        return (
            self._built_in("handed_off")
            if self.settings.can_hand_off
            else self._with_contact(self._built_in("no_handoff"))
        )

    def _is_angry(self) -> bool:
        heated = re.search(
            r"(?i)!!|\b(?:angry|furious|useless|ridiculous|unacceptable|fed up|terrible service|worst|waste of)\b",
            self.message.text,
        )
        return bool(heated or is_abusive(self.message.text)) and self.message.analysis.sentiment.label == "negative"

    def _with_way_to_person(self, reply: Reply) -> Reply:
        if not self.settings.can_hand_off:
            return self._with_contact(reply)
        self.state.offered_person = True
        return reply.model_copy(
            update={"text": f"{reply.text} {self.say('offer_person')}", "buttons": [*reply.buttons, self.say("person")]}
        )

    def _with_contact(self, reply: Reply) -> Reply:
        contact = self.settings.bot.contact
        return (
            reply.model_copy(update={"text": f"{reply.text} {self.say('contact', contact=contact)}"})
            if contact
            else reply
        )


def starters(topics: list[Topic]) -> list[Topic]:
    """A few topics to show someone who does not know what to ask."""
    skills = [topic for topic in topics[:50] if isinstance(topic, Skill) and topic.examples and topic.slots][:1]
    entries = (topic for topic in topics if isinstance(topic, FaqEntry))
    return [*skills, *(entry for entry, _ in zip(entries, range(3 - len(skills)), strict=False))]
