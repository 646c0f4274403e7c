"""What clients send and receive. `/v1/schema` is generated from these types."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError

from bot.dialogue.events import Delta, OperatorEvent, Refusal, ReplyEvent, UserEvent
from nlu.analysis import PARTS

PROTOCOL = 1
MAX_BYTES = 64 * 1024  # of a frame or a request body


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text must not contain NUL")
    return text


Text = Annotated[str, AfterValidator(_storable)]
Id = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_storable)]
Seq = Annotated[int, Field(ge=0, lt=2**53)]


class Hello(BaseModel):
    """Opens a new conversation, or resumes one and replays the events after `after`."""

    type: Literal["hello"]
    protocol: Literal[1]
    token: Id | None = None
    after: Seq = 0


class Say(BaseModel):
    type: Literal["message"]
    id: Id
    text: Text


class Cancel(BaseModel):
    type: Literal["cancel"]
    id: Id


class Feedback(BaseModel):
    type: Literal["feedback"]
    seq: Seq
    helpful: bool


class Welcome(BaseModel):
    type: Literal["welcome"] = "welcome"
    protocol: int = PROTOCOL
    token: str
    seq: int


class Error(BaseModel):
    """Refused; nothing was stored."""

    type: Literal["error"] = "error"
    code: str
    message: str
    to: str | None = None


class MessageRequest(BaseModel):
    text: Text
    token: Id | None = None
    id: Id | None = None


class TextRequest(BaseModel):
    text: Text


class AnalyzeRequest(TextRequest):
    parts: list[Literal["language", "intent", "entities", "sentiment", "senses", "parse"]] = list(PARTS)  # type: ignore[arg-type]


ClientFrame = Hello | Say | Cancel | Feedback
_CLIENT: TypeAdapter[ClientFrame] = TypeAdapter(Annotated[ClientFrame, Field(discriminator="type")])
_SERVER: TypeAdapter[Any] = TypeAdapter(Welcome | UserEvent | Delta | ReplyEvent | OperatorEvent | Error)


def refusal_of(error: ValidationError) -> Refusal:
    fault = error.errors(include_input=False, include_context=False)[0]
    return Refusal("bad_request", ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"][:200]))))


def read_frame(text: str | bytes) -> ClientFrame:
    try:
        return _CLIENT.validate_json(text)
    except ValidationError as error:
        raise refusal_of(error) from None


def schema() -> dict[str, Any]:
    sides, definitions = TypeAdapter.json_schemas(
        [("client", "validation", _CLIENT), ("server", "serialization", _SERVER)]
    )
    named = {f"{side.title()}Frame": own for (side, _), own in sides.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"chinwag protocol {PROTOCOL}",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in named],
        "$defs": definitions["$defs"] | named,
    }
