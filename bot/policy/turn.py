"""What the parts of the policy share while deciding one turn."""

from bot.content.settings import Settings
from bot.content.skills import Skill
from bot.content.wording import Wording
from bot.dialogue.forms import Forms
from bot.dialogue.plans import Plan
from bot.dialogue.state import Reply, State
from bot.message import Message
from bot.retrieval.knowledge import Topic, topic_label, topic_name


class Turn:
    def __init__(self, state: State, message: Message, settings: Settings) -> None:
        self.state, self.message, self.settings = state, message, settings
        self.say = Wording(message.analysis.locale.language, message.knowledge.content)
        self.forms = Forms(state, message, self.say)
        self.learned: list[str] = []  # what the message told us of its writer
        self.question = ""  # the message as it would stand alone, if it went looking for an answer
        self.options: dict[str, str] = {}  # the topics offered, by button text

    def built_in(self, key: str, **values: object) -> Reply:
        return Reply(text=self.say(key, **values), source="skill", skill=key)

    def buttons_for(self, topics: list[Topic]) -> list[str]:
        offered = {self.say.authored(topic_label(topic)): topic_name(topic) for topic in topics}
        self.options |= offered
        return list(offered)

    def open(self, topic: Topic, message: Message | None = None) -> Plan:
        self.question = self.question or topic_label(topic)
        if isinstance(topic, Skill):
            return self.forms.start(topic, message)
        return Reply(text=self.say.authored(topic.answer), source="faq")
