"""What a bot knows, as read from its folder."""

from typing import Any

from pydantic import BaseModel

from bot.content.passages import Passage
from bot.content.skills import Skill
from models.encoder import MULTILINGUAL_ENCODER, STOCK_ENCODER


class FaqEntry(BaseModel):
    questions: list[str]  # the first names the entry
    answer: str
    file: str = ""


Topic = Skill | FaqEntry


def topic_name(topic: Topic) -> str:
    return topic.name if isinstance(topic, Skill) else topic.questions[0]


def topic_label(topic: Topic) -> str:
    return topic.label if isinstance(topic, Skill) else topic.questions[0]


def written_examples(topic: Topic) -> list[str]:
    return topic.examples if isinstance(topic, Skill) else topic.questions


class Exchange(BaseModel):
    """One turn of a past conversation, with customers' details already masked."""

    history: list[tuple[str, str]] = []
    message: str
    reply: str


class Content(BaseModel):
    languages: list[str] = ["en"]  # that the bot speaks; the first until a conversation has its own
    written_in: str = "en"  # most of it
    own_names: list[str] = []  # of the owner, where the FAQ keeps repeating one
    skills: list[Skill] = []
    faq: list[FaqEntry] = []
    passages: list[Passage] = []
    exchanges: list[Exchange] = []
    grammars: dict[str, str] = {}  # the skill's name -> its grammar's source
    rasa_domain: dict[str, Any] = {}  # of the project that the bot was imported from
    wording: dict[str, dict[str, str]] = {}  # language -> the built-in sentences that the author replaced
    translations: dict[str, dict[str, str]] = {}  # language -> each of the author's texts in it

    @property
    def encoder(self) -> str:
        return STOCK_ENCODER if {self.written_in, *self.languages} == {"en"} else MULTILINGUAL_ENCODER
