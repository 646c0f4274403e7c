"""What a bot knows, as read from its folder."""

import functools
import re
import textwrap
from typing import Any, NamedTuple

from pydantic import BaseModel

from bot.content.passages import Passage
from bot.content.prompts import HISTORY_TURNS
from bot.content.skills import Skill, SlotType
from models.encoder import MULTILINGUAL_ENCODER, STOCK_ENCODER

HELD_BACK = -1  # the group of a reply that may not be said
AGENTS_WORK = ""  # in place of a reply which says that something was done or looked up
_STAND_INS = {"name": "Alex", "email": "alex@example.com", "phone": "555 0142", "number": "4829153", "card": "4111", "address": "12 High Street"}  # fmt: skip


class FaqEntry(BaseModel):
    questions: list[str]  # the first names the entry
    answer: str
    file: str = ""

    @property
    def titled_text(self) -> str:
        return f"{self.questions[0]} {self.answer}"

    @property
    def is_from_customers(self) -> bool:
        """Its questions are shown to nobody else."""
        return self.file == "faq/studio.csv"


Topic = Skill | FaqEntry


def topic_name(topic: Topic) -> str:
    return topic.name if isinstance(topic, Skill) else topic.questions[0]


def topic_label(topic: Topic) -> str:
    if isinstance(topic, Skill):
        return topic.label
    return textwrap.shorten(topic.answer, 60, placeholder="…") if topic.is_from_customers else topic.questions[0]


def written_examples(topic: Topic) -> list[str]:
    return topic.examples if isinstance(topic, Skill) else topic.questions


class LoggedTurn(BaseModel):
    """One turn of a past conversation, with customers' details already masked."""

    message: str
    reply: str  # the words of it that may be said
    group: int  # of replies that mean the same, or HELD_BACK


def with_stand_ins(masked: str) -> str:
    """With a likely value for each mask, as the models expect."""
    return re.sub(r"\[(\w+)\]", lambda mask: _STAND_INS.get(mask[1], mask[0]), masked)


class ReplyGroup(BaseModel):
    text: str  # its commonest wording
    is_followed: bool = False  # conversations go on after it
    is_question: bool = False
    answer_type: SlotType = "text"
    remembers: str = ""  # the key under which the answer is kept


class Exchange(NamedTuple):
    history: list[tuple[str, str]]
    message: str
    reply: str


class Content(BaseModel):
    languages: list[str] = ["en"]  # that the bot speaks; the first until a conversation has its own
    written_in: str = "en"  # most of it
    own_names: list[str] = []  # of the owner, where the FAQ keeps repeating one
    skills: list[Skill] = []
    faq: list[FaqEntry] = []
    passages: list[Passage] = []
    dialogues: list[list[LoggedTurn]] = []
    reply_groups: list[ReplyGroup] = []  # the commonest first
    held_back: list[tuple[str, str]] = []  # messages and replies from them, for the trainer to review
    taught: dict[str, str] = {}  # a customer's words, and the topic that a trainer gave them
    named_answers: dict[str, str] = {}  # how the answer began, of each entry that an example names
    actions_source: str = ""  # so that a build outlives a broken actions.py
    notes: list[str] = []  # for the author
    grammars: dict[str, str] = {}  # the skill's name -> its grammar's source
    rasa_domain: dict[str, Any] = {}  # of the project that the bot was imported from
    wording: dict[str, dict[str, str]] = {}  # language -> the built-in sentences that the author replaced
    translations: dict[str, dict[str, str]] = {}  # language -> each of the author's texts in it

    @functools.cached_property
    def exchanges(self) -> list[Exchange]:
        """The turns that are not held back."""
        return [
            Exchange(
                [(own.message, own.reply) for own in turns[max(0, at - HISTORY_TURNS) : at]], turn.message, turn.reply
            )
            for turns in self.dialogues
            for at, turn in enumerate(turns)
            if turn.group != HELD_BACK
        ]

    @property
    def encoder(self) -> str:
        return STOCK_ENCODER if {self.written_in, *self.languages} == {"en"} else MULTILINGUAL_ENCODER
