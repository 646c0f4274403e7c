"""The places in a message that could be a value for a slot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.content.skills import Slot
from bot.dialogue.acts import Acts
from bot.dialogue.evidence import Mention
from bot.dialogue.slots import alike, name_words
from bot.understanding import choices
from nlu.analysis import Analysis
from nlu.tokens import FUNCTION_WORDS, sentences, stem, stems, words
from nlu.values import find_values

_LEAD_IN = re.compile(
    r"(?i)^(?:(?:oh|ok|okay|um|well|yes|yeah|no|sure|sorry|actually|hi|hello)\b[\s,.!]*)*"
    r"(?:(?:my|the) (?:\w+ )?name(?:'s| is)|name(?:'s|:)|it(?:'s| is)|its|this is|i(?:'m| am)|im|call me|(?:put|book) it|make (?:it|that)"
    r"|we(?:'re| are)|i live|(?:i(?:'d| would) like|i want|i need) to (?:go|leave|travel))?\s*"
    r"(?:(?:going|leaving|travell?ing|heading)\s+)?(?:(?:under(?: the name(?: of)?)?|for|from|to|in|at|near)\s+)?"
)
_TRAIL = re.compile(r"(?i)(?:[\s,]+(?:please|thanks|thank you|instead))*[\s.!?]*$")
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff .'’-])*")
_DONT_CARE = re.compile(
    r"(?i)\b(?:do(?:es)?(?: not|n['’]?t) (?:really )?(?:care|mind|matter|have (?:a|any) (?:\w+ )?preference)|no (?:\w+ )?preference|not (?:fussed|bothered|picky|important)"
    r"|whatever|whichever|wherever|whenever|up to you|surprise me|either(?! \w+ or)|(?<!there )(?<!have )(?<!of )any(?:thing|where|time)?\b(?! (?:but|except|other|else)))"
)
# A text slot that wants a name or a kind takes that phrase; any other takes the whole message.
_WANTS_PHRASE = re.compile(r"(?i)\b(?:name|title|called|kind|type|category|cuisine|city|destination|origin|which)\b")
_INTRODUCED = re.compile(
    r"""(?i)["“]([^"”]{1,80})["”]|\b(?:(?:call|name|title|label)(?:e?d| it)(?: as)?|(?:name|title) (?:is|as|to|will be|would be|should be)) (?!called)((?:(?!\b(?:and|at|for|in|on|please)\b)[^,.!?]){1,80})"""
)
_CAPITALISED = re.compile(
    r"(?:\b\d+ (?=[A-Z]))?\b(?!I\b)[A-Z](?:[\w'’&-]|(?<=\bSt)\.|\.(?=\w))*(?: (?:(?:of|the|de|la|&|\d\w*) )?(?!I\b)[A-Z](?:[\w'’&-]|\.(?=\w))*)*"
)
_STREET_ADDRESS = re.compile(
    r"\b\d+[a-zA-Z]? (?:[A-Z\d][\w'-]* ){1,4}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Way|Boulevard|Blvd|Place|Square|Court|Close)\b(?: ?# ?\w+)?"
)
_ASKING_WORDS = set(
    stems(
        """like love want need prefer looking look find search get go try eat have make book reserve feel mood craving think thinking really something
    somewhere anything place kind type sort sounds good great nice fine perfect best yes yeah ok okay sure thanks maybe let well oh serves serve help out"""
    )
)
_UNITS = ("minutes", "hours", "nights", "days", "weeks", "months", "years")
_PARTICLES = {"van", "von", "de", "der", "la", "al", "bin", "upon", "on", "of", "the", "will", "may", "an", "do", "he"}


@dataclass(frozen=True)
class Message:
    analysis: Analysis
    acts: Acts

    @property
    def text(self) -> str:
        return self.analysis.text


def mentions(name: str, slot: Slot, message: Message, asked: bool) -> list[Mention]:
    text, analysis = message.text, message.analysis
    if slot.type == "choice":
        if message.acts.is_exactly("yes", "no") and not asked:  # it answers the open question, whatever the choices
            return []
        found = choices.named(slot, analysis)
        if asked and not found and not any(indifference(text)):
            if (index := choices.by_position(text, len(slot.choices))) is not None:
                return [Mention(0, len(text), (list(slot.choices)[index],))]
            ignored = {*stems(f"{name_words(name)} {' '.join(slot.cues)} like want prefer sit think go have")}
            guesses = choices.by_meaning(list(slot.choices), analysis, ignored) if not message.acts.is_literal else ()
            return [Mention(start, end, (choice,), guessed=True) for start, end, choice in guesses]
        return [Mention(start, end, (choice,)) for start, end, choice in found]
    if slot.type == "pattern":
        return list(_patterned(slot.pattern, text))
    if slot.type == "yes_no":
        return _yes_or_no(name, message, asked)
    if slot.type == "text" and (known := choices.named(slot, analysis)):
        return [Mention(start, end, (choice,)) for start, end, choice in known]
    if slot.type == "text" and wants_phrase(name, slot):
        return _phrases(name, slot, message, asked)
    if slot.type == "text":
        return [Mention(0, len(text), (text.strip(),), guessed=True)] if asked and text.strip() else []
    if slot.type in ("person", "place"):
        return _names(slot, message, asked)
    return list(_values(name, slot, message, asked))


def wants_phrase(name: str, slot: Slot) -> bool:
    return bool(slot.choices or _WANTS_PHRASE.search(f"{name_words(name)} {slot.ask}"))


def _phrases(name: str, slot: Slot, message: Message, asked: bool) -> list[Mention]:
    """ "Hellboy" from "I'd like to watch Hellboy please"."""
    text, analysis = message.text, message.analysis
    if introduced := _INTRODUCED.search(text):
        start, end = introduced.span(introduced.lastindex or 0)
        return [Mention(start, end, (text[start:end].strip(),), guessed=not asked and not introduced[2])]
    taken = [e for e in analysis.values if e.label != "number"]
    own = set(stems(f"{name_words(name)} {slot.ask}"))
    idle = _ASKING_WORDS | own
    starts = {sentence.start for sentence in sentences(text)}
    spans = [
        found.span()
        for found in _CAPITALISED.finditer(text)
        if set(stems(found[0])) - idle
        and (
            found.start() not in starts
            or " " in found[0]
            or _is_followed_by(found.end(), text, own)
            or any(e.start == found.start() for e in analysis.names)
        )
        and not any(e.start < found.end() and found.start() < e.end for e in taken)
    ]
    # "Thai food" and "at Chili's" point to it; "in Oakland" is only where it is.
    spans = [
        (a, b)
        for a, b in spans
        if not re.search(r"(?i)\b(?:in|near) $", text[:a]) or not asked or re.search(r"(?i)city|where", slot.ask)
    ]
    firms = [e.start for e in analysis.names if e.label == "organization"] if "name" in name else []
    pointed = [
        (a, b)
        for a, b in spans
        if _is_followed_by(b, text, own)
        or any(a <= start < b for start in firms)
        or ("name" in name and text[:a].endswith(" at "))
    ]
    if pointed or not asked:
        return [Mention(a, b, (text[a:b],)) for a, b in pointed]
    bare = _TRAIL.sub("", text[:200])
    if len(bare.split()) <= 3 and not re.match(r"(?i)(?:i|it|its|at|in|for|to|some)\b", bare) and not taken:
        return [Mention(0, len(bare), (bare.strip(),), guessed=True)] if bare else []
    for word in choices.word_spans(text):
        if not (
            word.text in FUNCTION_WORDS
            or stem(word.text) in idle
            or any(a <= word.start < b for a, b in [*spans, *((e.start, e.end) for e in analysis.entities)])
        ):
            joins = spans and text[spans[-1][1] : word.start] in (" ", "-") and text[spans[-1][0]].islower()
            spans.append((spans.pop()[0] if joins else word.start, word.end))
    return [Mention(a, b, (text[a:b],), guessed=True) for a, b in spans or [(0, len(bare))]]


def _is_followed_by(end: int, text: str, wanted: set[str]) -> bool:
    return text[end : end + 1] == " " and any(stem(word) in wanted for word in words(text[end:])[:1])


def _patterned(pattern: str, text: str) -> Iterator[Mention]:
    inner = pattern.removeprefix("(?i)").removeprefix("^").removesuffix("$")
    for match in re.finditer(rf"(?<!\w)(?:{inner})(?!\w)", text[:500], re.IGNORECASE):
        spellings = (match[0], match[0].upper(), match[0].lower())
        yield Mention(*match.span(), (next((s for s in spellings if re.fullmatch(pattern, s)), match[0]),))


def _yes_or_no(name: str, message: Message, asked: bool) -> list[Mention]:
    if asked and message.acts.answer is not None:
        return [Mention(0, 1, (message.acts.answer,))]
    if asked and message.acts.giving < 0.5:  # a question or a doubt about the thing is no yes to it
        return []
    wanted = set(stems(name_words(name))) - {"need", "want", "has", "requir"}
    found = [word for word in choices.word_spans(message.text) if stem(word.text) in wanted]
    return [Mention(found[0].start, found[-1].end, (True,))] if found and len(found) >= len(wanted) else []


def _names(slot: Slot, message: Message, asked: bool) -> list[Mention]:
    text = message.text.replace("’", "'")
    found = [Mention(*m.span(), (m[0],)) for m in _STREET_ADDRESS.finditer(text) if slot.type == "place"]
    for entity in message.analysis.names:
        if not any(other.start <= entity.start < other.end for other in found):
            name = entity.text.rstrip(". ")
            found.append(Mention(entity.start, entity.start + len(name), (name,), guessed=entity.label != slot.type))
    start = lead.end() if (lead := _LEAD_IN.match(text)) else 0
    bare = _TRAIL.sub("", message.text[start:200])
    ordinary = [word for word in words(bare) if word in FUNCTION_WORDS - _PARTICLES and len(word) > 1] + re.findall(
        r"(?i)\bnot?\b|n't", bare
    )
    if (
        asked
        and len(found) <= 1
        and _NAME.fullmatch(bare)
        and len(bare.split()) <= 4
        and not ordinary
        and not message.acts.is_literal
    ):
        unusual = any(
            not message.analysis.is_everyday_word(word)
            for word in choices.word_spans(message.text)
            if word.start >= start
        )
        if not message.analysis.values and (
            bare.istitle() or (not found and (unusual or " " not in bare)) or (found and unusual)
        ):
            return [Mention(start, start + len(bare), (bare,), guessed=True)]
    return found


def _values(name: str, slot: Slot, message: Message, asked: bool) -> Iterator[Mention]:
    now, text = message.analysis.now, message.text
    unit = next((unit for unit in _UNITS if stem(unit) in stems(f"{name_words(name)} {slot.ask} {slot.max}")), None)
    for entity in (own for own in message.analysis.values if not own.is_loose):
        readings, span = (entity.value, *entity.alternatives), (entity.start, entity.end)
        if entity.label == slot.type:
            # 11:30 and 12:15 read as on the 24-hour clock.
            yield Mention(
                *span, readings, entity.unit, firm=slot.type == "time" and bool(re.match(r"1\d[:.]|12", entity.text))
            )
        elif entity.label == "duration" and slot.type == "number" and unit:  # "3 nights" for how many nights
            count = float(entity.value or 0) / float(find_values(f"1 {unit}", now)[0].value or 1)
            yield Mention(*span, (int(count) if count.is_integer() else count,))
        elif entity.label == "number" and slot.type == "money":
            yield Mention(*span, readings, guessed=True)
        elif entity.label == "number" and slot.type == "phone" and len(entity.text) >= 7 and entity.text.isdigit():
            yield Mention(*span, (entity.text,), guessed=True)
        elif entity.label == "number" and not re.match(
            r"\s*(?:of )?(?:jan|feb|mar|apr|jun|sep|nov)", text[entity.end :].lower()
        ):
            spelled = {
                "time": f"at {entity.text}",
                "date": f"the {entity.value}th",
                "duration": f"{entity.value} {unit}",
            }
            for other in find_values(spelled.get(slot.type, ""), now):
                if other.label == slot.type:
                    yield Mention(*span, (other.value, *other.alternatives), guessed=True)
    if slot.type == "number":
        none = re.search(r"(?i)\b(?:no|without) (?=\w)", text)
        if asked and (message.acts.is_exactly("no") or re.search(r"(?i)\bnone\b", text)) and slot.min in (None, 0):
            yield Mention(0, len(text), (0,))
        elif none and set(stems(text[none.end() :])[:1]) & alike(set(stems(name_words(name)))):
            yield Mention(none.start(), none.end() - 1, (0,))
        elif asked and re.fullmatch(r"(?i)(?:just )?(?:me and my \w*[^s\W]|my \w*[^s\W] and (?:i|me))\W*", text):
            yield Mention(0, len(text), (2,))
        elif asked and re.search(r"(?i)\b(?:(?:just|only) (?:me|myself)|by myself|on my own)\b(?! and)", text):
            yield Mention(0, len(text), (1,))


def indifference(text: str) -> Iterator[Mention]:
    """ "I don't care", "any area"."""
    return (Mention(*match.span(), (None,)) for match in _DONT_CARE.finditer(text))
