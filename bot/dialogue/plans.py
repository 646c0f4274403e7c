"""What the policy can decide to do, besides sending a finished reply."""

from dataclasses import dataclass

from bot.content.material import Passage
from bot.content.skills import Skill
from bot.dialogue.state import Reply
from bot.retrieval.passages import Hit


@dataclass(frozen=True)
class RunAction:
    skill: Skill


@dataclass(frozen=True)
class Validate:
    """Ask a Rasa form's validator about the slots that have changed."""

    skill: Skill


@dataclass(frozen=True)
class Chat:
    message: str
    history: list[tuple[str, str]]
    name: str
    mood: str
    nearest: list[tuple[float, str]]  # past replies, with the closeness of their prompts
    taught: bool  # they come from the bot's own dialogues
    is_complaint: bool = False  # the generator would answer it as if it were bad news


@dataclass(frozen=True)
class Answer:
    question: str
    hits: list[Hit]
    otherwise: Reply | Chat  # if the passages do not answer it
    earlier: str = ""  # the question that it follows up
    is_english: bool = True
    section: int | None = None  # the first passage under a heading that asks the same


@dataclass(frozen=True)
class Summarise:
    passages: list[Passage]


Plan = Reply | RunAction | Validate | Answer | Summarise | Chat
