"""Messages in forms, with what each stretch of them says of each slot."""

import random
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tqdm import tqdm

from bot.content.skills import CONFIRM, Slot
from bot.understanding.assign import moment_of
from bot.understanding.marks import MARKS, Mark, prompt_for
from nlu.analysis import Analysis, Locale
from training.pair_readers import Pair
from training.recipes import public_subjects
from training.recipes.slot_phrases import Form
from training.recipes.sources import Sources
from training.recipes.subjects import WRITTEN, fields_of

_SIGNS: dict[str, Mark] = dict(zip(("", "!", "*", "+", ">", "<"), MARKS, strict=True))
_MARKED = re.compile(r"\[([^\]]+)\]\(([!*+><]?)([^)]+)\)")
_SGD_TYPES = {"date": "date", "time": "time", "amount": "money", "number_of": "number", "city|origin|destination": "place", "location": "place", "^area": "place", "(recipient|recipient_account|stylist|therapist|doctor|dentist)_name|receiver": "person"}  # fmt: skip
_SPELLED = "zero one two three four five six seven eight nine".split()
_ANY_CODE = r"(?=[a-z/-]*\d)[\w/-]{4,}"
WOZ_QUESTIONS = {"food": "What kind of food?", "area": "Which part of town?", "price range": "What price range?"}
_NLUPP_SLOTS = {
    "date": ("date", "Which day?"),
    "date_from": ("date", "From when?"),
    "date_to": ("date", "Until when?"),
    "time": ("time", "At what time?"),
    "time_from": ("time", "Starting at what time?"),
    "time_to": ("time", "Until what time?"),
    "amount_of_money": ("money", "How much?"),
    "person_name": ("person", "Under what name?"),
}
# WOZ says that a slot does not matter, but not in which words.
_WOZ_ANY = re.compile(r"(?i)(?:do(?:es)? ?n[o']?t|don't) (?:really )?(?:care|matter|mind)|\bany\w*|no preference")


class Span(NamedTuple):
    slot: str
    mark: Mark
    start: int
    end: int


class Line(NamedTuple):
    slots: dict[str, Slot]
    filled: list[str]  # oldest first
    asking: str | None
    text: str
    spans: list[Span]
    language: str = "en"

    @property
    def is_held_out(self) -> bool:
        """Whole forms are held out."""
        return self.asking is not None and zlib.crc32(" ".join(self.slots).encode()) % 14 == 0


def _slot(kind: str, ask: str, choices: Sequence[str] = ()) -> Slot:
    return Slot.model_construct(
        type=kind,
        ask=ask,
        pattern=_ANY_CODE if kind == "pattern" else "",
        choices={choice.strip(): [] for choice in choices},
    )


def _unmarked(marked: str) -> tuple[str, list[Span]]:
    text, spans, read = "", [], 0
    for found in _MARKED.finditer(marked):
        text += marked[read : found.start()]
        spans.append(Span(found[3], _SIGNS[found[2]], len(text), len(text) + len(found[1])))
        text, read = text + found[1], found.end()
    return text + marked[read:], spans


def _line(slots: dict[str, Slot], moment: str, marked: str, language: str = "en") -> Line:
    names = list(slots)
    filled = names if moment == CONFIRM else names[: names.index(moment)] if moment in slots else []
    return Line(slots, filled, moment if moment == CONFIRM or moment in slots else None, *_unmarked(marked), language)


def composed_lines(known: Sequence[Line], forms: int, chance: random.Random) -> Iterator[Line]:
    """They take their choices, people and places from the `known` lines."""
    choices = list(
        {(name, own.ask): (name, own) for line in known for name, own in line.slots.items() if own.choices}.values()
    )
    names: dict[str, set[str]] = {"person": set(), "place": set()}
    for line in known:
        for span in line.spans:
            if span.mark == "value" and span.slot in line.slots:
                names.get(line.slots[span.slot].type, set()).add(line.text[span.start : span.end])
    listed = {kind: sorted(own) for kind, own in names.items()}
    for form in (Form(choices, listed, chance) for _ in range(forms)):
        yield from (_line(form.slots, *own) for own in form.lines())


def written_lines() -> Iterator[Line]:
    for path in sorted(WRITTEN.glob("slots/*.txt")):
        for form in path.read_text("utf-8").split("\n\n"):
            slots: dict[str, Slot] = {}
            for first, second, *rest in fields_of(form):
                if first.startswith("@"):
                    slots[first[1:].strip()] = _slot(second, rest[0], rest[1].split(",") if rest[1:] else ())
                    continue
                yield _line(slots, first, second, path.suffixes[0][1:])


def sgd_slot(slot: dict[str, Any]) -> dict[str, Any]:
    kind = next((kind for pattern, kind in _SGD_TYPES.items() if re.search(pattern, slot["name"])), "text")
    listed = slot["possible_values"] if slot["is_categorical"] else []
    if set(listed) == {"True", "False"}:
        kind = "yes_no"
    elif listed:
        kind = "number" if listed[0].isdigit() else "choice"
    return {"type": kind, "ask": f"{slot['description']}?"} | ({"choices": listed} if kind == "choice" else {})


def _located(name: str, value: str, text: str) -> Span | None:
    """Only where it stands exactly once."""
    spellings = [value, _SPELLED[int(value)]] if value in set("0123456789") else [value]
    found = list(re.finditer(rf"(?i)\b(?:{'|'.join(map(re.escape, spellings))})(?:ly)?\b(?!:)", text))
    return Span(name, "value", *found[0].span()) if len(found) == 1 else None


def sgd_lines(sources: Sources) -> Iterator[Line]:
    services = {service["service_name"]: service for service in sources.json("dialogue/sgd/train/schema.json")}
    for path in sources.paths("dialogue/sgd/train/dialogues_*.json"):
        for dialogue in sources.json(path.relative_to(sources.folder).as_posix()):
            asking, filled = None, list[str]()
            for turn in dialogue["turns"]:
                frame = turn["frames"][0]
                acts = {action["act"]: action["slot"] for action in reversed(frame["actions"])}
                if turn["speaker"] == "SYSTEM":
                    asking = CONFIRM if "CONFIRM" in acts else acts.get("REQUEST")
                    continue
                slots = {own["name"]: Slot(**sgd_slot(own)) for own in services[frame["service"]]["slots"]}
                marked = {own["slot"]: own for own in frame["slots"]}
                spans = [
                    Span(name, "value", marked[name]["start"], marked[name]["exclusive_end"])
                    if (name := action["slot"]) in marked
                    else _located(name, action["values"][0], turn["utterance"])
                    for action in frame["actions"]
                    if action["act"] == "INFORM"
                ]
                if len(turn["frames"]) == 1 and all(spans) and (spans or "REQUEST" in acts):
                    yield Line(slots, filled if asking else [], asking, turn["utterance"], list(filter(None, spans)))
                filled = list(frame["state"]["slot_values"])


def woz_lines(sources: Sources, chance: random.Random) -> Iterator[Line]:
    dialogues = sources.json("dialogue/woz2/data/woz/woz_train_en.json")
    labels = {tuple(label) for own in dialogues for turn in own["dialogue"] for label in turn["turn_label"]}
    for dialogue in dialogues:
        slots = {
            name: _slot("choice", ask, chance.sample(sorted(value for own, value in labels if own == name), 3))
            for name, ask in WOZ_QUESTIONS.items()
        }
        filled: list[str] = []
        for turn in dialogue["dialogue"]:
            text, given = turn["transcript"], [label for label in turn["turn_label"] if label[0] in slots]
            anything = _WOZ_ANY.search(text)
            spans = [
                Span(name, "any", *anything.span()) if value == "dontcare" and anything else _located(name, value, text)
                for name, value in given
            ]
            asked = [act for act in turn["system_acts"] if isinstance(act, str)]
            if all(spans):
                asking = asked[0] if asked else CONFIRM if filled else None
                yield Line(slots, filled, asking, text, list(filter(None, spans)))
            filled = list(dict.fromkeys([*filled, *(name for name, _ in given)]))


def nlupp_lines(sources: Sources, chance: random.Random) -> Iterator[Line]:
    """Customers' own sentences, as answers to a question for one of their values. Questions of theirs are left out."""
    for item in public_subjects.nlupp(sources, range(16)):
        marked = {name: own for name, own in item.get("slots", {}).items() if name in _NLUPP_SLOTS}
        if marked and len(marked) == len(item["slots"]) and "?" not in item["text"]:
            slots = {name: _slot(*_NLUPP_SLOTS[name]) for name in marked}
            spans = [Span(name, "value", *own["span"]) for name, own in marked.items()]
            yield Line(slots, [], chance.choice(list(slots)), item["text"], spans)


def _pairs(line: Line, chance: random.Random, others: float, times: int = 1) -> Iterator[Pair]:
    """The slots that the message is about or could be mistaken for, and a share of the `others`."""
    message = Analysis(line.text, datetime(2027, 1, 6, tzinfo=UTC), Locale(language=line.language))
    concerned = {span.slot for span in line.spans} | {line.asking}
    for name, slot in line.slots.items():
        own = [span for span in line.spans if span.slot == name]
        marks = tuple(tuple((span.start, span.end) for span in own if span.mark == mark) for mark in MARKS)
        moment = moment_of(name, line.filled, line.asking)
        prompt = prompt_for(name, slot.model_copy(update={"optional": bool(own)}), moment, message)
        share = 1 if name in concerned else 0.8 if prompt and "Is it " in prompt else others
        yield from (Pair(prompt, line.text, (), marks) for _ in range(times) if prompt and chance.random() < share)


def examples(sources: Sources, chance: random.Random, is_multilingual: bool) -> list[Pair]:
    written = [line for line in written_lines() if not line.is_held_out]
    english, others = ([own for own in written if (own.language == "en") == wanted] for wanted in (True, False))
    sgd, woz = list(sgd_lines(sources)), list(woz_lines(sources, chance))
    composed = list(composed_lines([*english, *sgd], 700 if is_multilingual else 2200, chance))
    if is_multilingual:
        parts = [(english, 1), (others, 3), (composed, 1), (chance.sample(sgd, 300), 1)]
    else:
        parts = [(english, 3), (composed, 1), (chance.sample(sgd, 2200), 1), (woz, 1)]
        parts.append((list(nlupp_lines(sources, chance)), 1))
    return [
        pair
        for lines, times in parts
        for line in tqdm(lines, "Preparing")
        for pair in _pairs(line, chance, 0.6 / len(line.slots), times)
    ]
