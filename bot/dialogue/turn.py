"""What the parts of `decide` share while they work on one copy of the state."""

from bot.content.material import Topic, topic_label, topic_name
from bot.content.passages import Passage
from bot.content.settings import Settings
from bot.content.skills import Skill
from bot.content.wording import Wording
from bot.dialogue.evidence import Evidence
from bot.dialogue.forms import Forms
from bot.dialogue.plans import Plan
from bot.dialogue.state import Place, Reply, State
from bot.retrieval.judge import Judged
from bot.retrieval.knowledge import Knowledge

_LONGEST_BUTTON = 70


class Turn:
    def __init__(self, state: State, evidence: Evidence, knowledge: Knowledge, settings: Settings) -> None:
        self.state, self.evidence, self.knowledge, self.settings = state, evidence, knowledge, settings
        self.heard, self.acts = evidence.heard, evidence.heard.acts
        self.say = Wording(self.heard.language, knowledge.content)
        self.last_options = state.options  # of the reply before; a new reply starts with none
        self.forms = Forms(state, evidence, knowledge, self.say, settings.bot.region)

    @property
    def judged(self) -> list[Judged]:
        """The candidates for the first question, the likeliest first."""
        return self.evidence.findings[0].judged if self.evidence.findings else []

    @property
    def best(self) -> Judged | None:
        return self.judged[0] if self.judged else None

    def is_sure(self, judged: Judged | None) -> bool:
        return judged is not None and judged.chance >= self.settings.understanding.min_confidence

    def built_in(self, key: str, **values: object) -> Reply:
        return Reply(text=self.say(key, **values), source="skill", skill=key)

    def offer(self, options: list[str | Place]) -> list[str]:
        """Buttons for topics and sections. Pressing one opens it."""
        buttons = []
        for option in options:
            if (label := self._label(option)) and label not in buttons:
                buttons.append(label)
                self.state.options[label] = option
        return buttons

    def offer_topics(self, topics: list[Topic]) -> list[str]:
        return self.offer([topic_name(topic) for topic in topics])

    def _label(self, option: str | Place) -> str:
        if isinstance(option, str):
            topic = self.knowledge.by_name.get(option)
            return self.say.authored(topic_label(topic)) if topic else ""
        passage = self.passage_at(option)
        if not passage:
            return ""
        label = passage.heading if self.knowledge.names_one_section(passage.heading) else passage.title
        return label if len(label) <= _LONGEST_BUTTON else f"{label[: _LONGEST_BUTTON - 1]}…"

    def passage_at(self, place: Place) -> Passage | None:
        """None if the documents have changed since."""
        passages = self.knowledge.content.passages
        passage = passages[place.passage] if 0 <= place.passage < len(passages) else None
        return passage if passage and Place.of(passage, place.passage, place.part) == place else None

    def open(self, topic: Topic) -> Plan:
        if isinstance(topic, Skill):
            return self.forms.start(topic)
        return Reply(text=self.say.authored(topic.answer), source="faq")


def option_of(judged: Judged) -> str | Place:
    source = judged.candidate.source
    return Place.of(source, judged.candidate.number) if isinstance(source, Passage) else topic_name(source)
