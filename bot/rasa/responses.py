"""A project's responses: which variation is said, and how it reads."""

from typing import Any

from bot.content.wording import fill

Json = dict[str, Any]


def rendered(response: Json, slots: Json) -> tuple[str, dict[str, str]]:
    """A response's text and buttons."""
    text = "\n".join(filter(None, (fill(response.get("text") or "", slots), response.get("image"))))
    return text, {
        fill(str(b["title"]), slots): fill(str(b.get("payload", b["title"])), slots)
        for b in response.get("buttons") or ()
    }


def variation(responses: Json, name: str, slots: Json, channel: str = "") -> Json:
    """One for this channel comes first, and then one whose conditions hold."""
    options = [option for option in responses.get(name, ()) if option.get("channel", channel) == channel]
    fitting = [o for o in options if all(slots.get(c["name"]) == c["value"] for c in o.get("condition", ()))]
    found: Json = max(fitting, key=lambda option: ("channel" in option, "condition" in option), default={})
    return found


def _filled(value: Any, slots: Json) -> Any:
    if isinstance(value, dict):
        return {key: _filled(own, slots) for key, own in value.items()}
    if isinstance(value, list):
        return [_filled(own, slots) for own in value]
    return fill(value, slots) if isinstance(value, str) else value


def spoken(responses: Json, messages: list[Json], slots: Json, channel: str) -> Json:
    """An action's messages as one outcome. Each may name a response, and give values for it."""
    said: Json = {"text": "", "buttons": {}, "custom": []}
    for message in messages:
        given = {key: value for key, value in message.items() if value not in (None, [], {})}
        named = variation(responses, message.get("response") or message.get("template") or "", slots, channel)
        values = slots | given if named else {}
        text, buttons = rendered(named | given, values)
        custom = _filled((named | given).get("custom"), values)
        said = joined(said, {"text": text, "buttons": buttons, "custom": [custom] if custom else []})
    return said


def joined(first: Json, second: Json) -> Json:
    return {
        "text": "\n\n".join(filter(None, (first["text"], second["text"]))),
        "buttons": first["buttons"] | second["buttons"],
        "custom": first["custom"] + second["custom"],
    }
