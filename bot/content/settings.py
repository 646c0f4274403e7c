"""Settings: defaults, then the bot's config.toml, then CHINWAG_SECTION__KEY variables."""

import difflib
import os
import tomllib
import zoneinfo
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from babel import localedata
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from models.errors import ChinwagError
from models.text import read_text

Model = TypeVar("Model", bound=BaseModel)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class BotSettings(Section):
    name: str = "Assistant"
    languages: list[str] = []
    timezone: str = ""
    region: str = Field(default="US", pattern="^[A-Z]{2}$")
    contact: str = ""

    @field_validator("languages")
    @classmethod
    def _known_languages(cls, codes: list[str]) -> list[str]:
        if not all(len(code) == 2 and code.islower() and localedata.exists(code) for code in codes):
            raise ValueError('use two-letter codes, as in ["en", "es"]')
        return codes

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name and name not in zoneinfo.available_timezones():
            raise ValueError("unknown time zone; use a name such as Europe/London")
        return name


class ContentSettings(Section):
    dir: str = "."
    staff: list[str] = []
    docs_url: str = Field(default="", pattern="^(https?://.+)?$")


class UnderstandingSettings(Section):
    min_confidence: float = Field(default=0.7, ge=0, le=1)
    second_opinion: bool = True

    @model_validator(mode="before")
    @classmethod
    def _without_retired_keys(cls, values: Any) -> Any:
        """A bot folder of the first release may name a re-ranker, whose work the judge now does."""
        return (
            {key: value for key, value in values.items() if key != "reranker"} if isinstance(values, dict) else values
        )


class GeneratorSettings(Section):
    backend: Literal["local", "openai", "off"] = "local"
    model: str = "google/flan-t5-base"
    translator: str = "google-t5/t5-base"
    deadline_seconds: float = Field(default=10, gt=0)
    queue: int = Field(default=32, ge=1)
    url: str = "http://127.0.0.1:8080/v1"
    api_key: str = ""


class SpeechSettings(Section):
    enabled: bool = False
    model: str = "openai/whisper-base"
    seconds: int = Field(default=30, ge=1, le=30)


class ActionSettings(Section):
    rasa_url: str = "http://127.0.0.1:5055/webhook"
    timeout_seconds: float = Field(default=10, gt=0)


class HandoffSettings(Section):
    enabled: bool = False
    webhook: str = ""
    wait_seconds: float = Field(default=180, gt=0)
    operators: dict[str, Annotated[str, Field(min_length=1)]] = {}  # each one's name and token


class StoreSettings(Section):
    url: str = "sqlite:///conversations.db"
    retention_days: float = Field(default=0, ge=0)
    lease_seconds: float = Field(default=5, gt=0)


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    api_key: str = ""
    origins: list[str] = []
    hosts: list[str] = []
    trusted_proxies: list[str] = []
    watch: bool = True
    admin_token: str = ""
    editor: bool = False
    workers: int = Field(default=0, ge=0, le=64)


class LimitSettings(Section):
    message_characters: int = Field(default=4000, ge=1)
    messages_per_minute: int = Field(default=120, ge=0)
    conversations_per_minute: int = Field(default=60, ge=1)
    connections_per_client: int = Field(default=100, ge=1)
    connections: int = Field(default=10_000, ge=1)


class Settings(Section):
    bot: BotSettings = BotSettings()
    content: ContentSettings = ContentSettings()
    understanding: UnderstandingSettings = UnderstandingSettings()
    generator: GeneratorSettings = GeneratorSettings()
    speech: SpeechSettings = SpeechSettings()
    actions: ActionSettings = ActionSettings()
    handoff: HandoffSettings = HandoffSettings()
    store: StoreSettings = StoreSettings()
    server: ServerSettings = ServerSettings()
    limits: LimitSettings = LimitSettings()

    @property
    def can_hand_off(self) -> bool:
        return self.handoff.enabled or bool(self.handoff.webhook)


def load_settings(folder: Path) -> Settings:
    if not folder.is_dir():
        raise ChinwagError(f"{folder} is not a folder. Make a bot there with `chinwag init {folder}`.")
    path = folder / "config.toml"
    values = validated(Settings, read_toml(path) if path.exists() else {}, str(path)).model_dump()
    for variable, text in os.environ.items():
        section, _, key = variable.removeprefix("CHINWAG_").lower().partition("__")
        if variable.startswith("CHINWAG_") and key:
            values.setdefault(section, {})[key] = (
                _listed(text) if isinstance(values.get(section, {}).get(key), list) else text
            )
            validated(Settings, values, variable)
    return Settings.model_validate(values)


def _listed(text: str) -> list[str]:
    """`a,b`, or the same as a JSON list."""
    return [item for part in text.strip("[]").split(",") if (item := part.strip(" \"'"))]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ChinwagError(f'{path}: {error}. Write each setting as key = "value", with straight quotes.') from error


def validated(model: type[Model], values: Any, where: str) -> Model:
    """Checks what a user wrote, and words each fault with its place and a remedy."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            place, cause = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = "unknown key. " + suggestion(str(fault["loc"][-1]), _keys(model, fault["loc"][:-1]))
            faults.append(": ".join(filter(None, (where, place, cause))))
        raise ChinwagError("\n".join(dict.fromkeys(faults))) from error


def suggestion(unknown: str, known: list[str]) -> str:
    nearest = difflib.get_close_matches(unknown, known, 1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Use one of: {', '.join(known)}."


def _keys(model: Any, place: tuple[int | str, ...]) -> list[str]:
    for step in place:
        model = get_args(model)[-1] if get_origin(model) else model.model_fields[step].annotation
    return list(model.model_fields)
