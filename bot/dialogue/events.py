"""What a conversation's clients are told."""

import operator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from bot.dialogue.state import Reply


class UserEvent(BaseModel):
    """The message is stored: this is its acknowledgement."""

    type: Literal["user"] = "user"
    seq: int = 0
    id: str
    text: str
    metadata: dict[str, Any] | None = Field(
        default=None, exclude_if=lambda own: own is None
    )  # from Rasa's REST channel


class ReplyEvent(Reply):
    """The one reply to a message. Its text replaces the deltas."""

    type: Literal["reply"] = "reply"
    seq: int = 0
    to: str


class OperatorEvent(BaseModel):
    """What a person wrote during a hand-off."""

    type: Literal["operator"] = "operator"
    seq: int = 0
    text: str
    source: Literal["human"] = "human"
    name: str = Field(default="", exclude_if=operator.not_)
    kind: Literal["joined", "left", "unattended"] | None = Field(default=None, exclude_if=operator.not_)  # of a notice


class Delta(BaseModel):
    """Checked text that goes at `offset` in the coming reply. It is not stored."""

    type: Literal["delta"] = "delta"
    to: str
    offset: int
    text: str


Event = UserEvent | ReplyEvent | OperatorEvent
STORED_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class Refusal(Exception):
    """A request that was turned down. Nothing was stored."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def unknown_conversation() -> Refusal:
    return Refusal("unknown_token", "No conversation has this token. It may have been deleted; start a new one.")
