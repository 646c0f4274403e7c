"""Which slot each part of a message is for, if any. The slot reader decides; a grammar or a list gives the value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.content.flows import StepForm
from bot.content.skills import CONFIRM, Skill, Slot, name_words
from bot.dialogue.acts import COURTESIES, PLAIN, REPAIRS, Acts
from bot.dialogue.evidence import Mention, Reading
from bot.dialogue.state import Run
from bot.understanding import choices
from bot.understanding.marks import LIKELY, Mark, Marks, Moment, SlotReader
from bot.understanding.mentions import is_free_text, marked_mention, mentions
from nlu.analysis import Analysis
from nlu.lang import folded, value_grammar
from nlu.tokens import stem, stems, words

_MOST_MENTIONS = 20
_SHORTEST_CODE = 6  # characters
_FOR_BEING_EXPECTED = 0.15  # added to its chance, where two slots claim one stretch


class Claim(NamedTuple):
    """What a stretch of the message says of a slot."""

    slot: str
    mark: Mark
    mention: Mention  # with no readings, if the stretch holds no value
    chance: float
    is_listed: bool = False  # it is one of the slot's choices, by name


def moment_of(name: str, filled: Sequence[str], asking: str | None) -> Moment:
    if asking is None:
        return "start"
    if asking in (name, CONFIRM):
        return "asked" if asking == name else "confirm"
    if name not in filled:
        return "later"
    return "previous" if name == filled[-1] else "earlier"


def read(skill: Skill, run: Run, message: Analysis, acts: Acts, reader: SlotReader) -> Reading:
    asked = skill.slots.get(run.asking or "")
    if asked and run.asking and (answer := _whole_answer(run.asking, asked, message, acts)):
        return Reading({run.asking: answer})
    slots = [
        (name, slot, moment_of(name, list(run.filled), run.asking))
        for name, slot in skill.slots.items()
        if (run.asking == name or not slot.only_when_asked) and not is_free_text(name, slot) and not acts.is_literal
    ]
    marks = {name: own for (name, _, _), own in zip(slots, reader(slots, message), strict=True)}
    claims = [
        claim
        for name, slot, _ in slots
        for claim in _claims(name, slot, message, marks[name], name == run.asking)
        if name == run.asking or not _names_the_task(claim.mention, skill)
    ]
    expected = next(reversed(run.filled), None) if "correct" in acts else run.asking
    reading, won = Reading(), _winners(claims, expected)
    for name, slot, _ in slots:
        _settle(name, slot, [claim for claim in won if claim.slot == name], run, reading)
    if not asked or not run.asking:
        return reading
    is_unread = reading.is_guess if asked.type == "choice" else not won and asked.type in ("date", "time", "money")
    if is_unread and acts["value"] >= PLAIN and run.asking in marks:
        # The reader of acts hears an answer, and only one stretch can be it. Numbers are said in passing too often.
        found = mentions(run.asking, asked, message)
        if len(found) == 1 and marks[run.asking].is_silent_on(found[0].start, found[0].end):
            reading.values[run.asking] = replace(found[0], unsure=True)
    is_described = isinstance(skill, StepForm) and not skill.step.optional and not won and not acts.is_literal
    if is_described and (choice := choices.as_described(list(asked.choices), message)):
        reading.values[run.asking] = Mention(0, len(message.text), (choice,), guessed=True, unsure=True)
    if asked.type == "yes_no" and acts.answer is not None:
        reading.values[run.asking] = Mention(0, 1, (acts.answer,))
    elif asked.type == "yes_no" and not acts.is_giving:  # a question or a doubt about the thing is no yes to it
        reading.values.pop(run.asking, None)
    # Free text may mention a day or a number without meaning to set one.
    amends = "correct" in acts and any(name in run.filled for name in reading.values)
    takes_it_whole = is_free_text(run.asking, asked) or (asked.takes_any and not reading and acts.is_giving)
    if takes_it_whole and message.text.strip() and not amends:
        return Reading({run.asking: Mention(0, len(message.text), (message.text.strip(),), guessed=True)})
    return reading


def answer_to(name: str, slot: Slot, message: Analysis, acts: Acts, reader: SlotReader) -> Mention | None:
    """For a question that is asked outside any form."""
    run = Run(skill=name, fingerprint="", asking=name)
    return read(Skill.model_construct(name=name, slots={name: slot}), run, message, acts, reader).values.get(name)


def given(name: str, slot: Slot, value: Analysis) -> Mention | None:
    """For a text that is known to be the slot's value."""
    return next(iter(mentions(name, slot, value)), None) or marked_mention(name, slot, value, 0, len(value.text))


def bare_answer(name: str, slot: Slot, message: Analysis) -> Mention | None:
    """A value with nothing around it but the grammar's "please", and what the slot counts. It needs no model."""
    text, grammar = message.text, value_grammar(message.locale.language)
    spare = {word for phrase in grammar.phrases("around_an_answer") for word in phrase}
    counted = set(stems(name_words(name))) if slot.type == "number" else set()
    if slot.type == "time":
        spare |= {word for phrase in grammar.phrases("at") for word in phrase}
    for mention in mentions(name, slot, message):
        rest = words(f"{text[: mention.start]} {text[mention.end :]}")
        is_plain = "?" not in text and not mention.guessed
        if not rest or (is_plain and all(folded(word) in spare or stem(word) in counted for word in rest)):
            return mention
    return None


def _whole_answer(name: str, slot: Slot, message: Analysis, acts: Acts) -> Mention | None:
    """One that needs no slot reader."""
    text = message.text
    if mention := bare_answer(name, slot, message):
        return mention
    if slot.type == "choice" and not choices.named(slot, message):
        index = choices.by_position(text, len(slot.choices), message.locale.language)
        return None if index is None else Mention(0, len(text), (list(slot.choices)[index],))
    if slot.type == "number" and acts.is_exactly("no") and slot.min in (None, 0):
        return Mention(0, len(text), (0,))
    # A name or a title can be any word at all.
    is_bare = acts.giving >= acts.seeking and not acts.best_of(("wait", "no", "yes", *REPAIRS, *COURTESIES))
    is_bare &= not acts.is_literal and len(words(text)) <= 2 and text.replace(" ", "").isalpha() and text.istitle()
    return (
        marked_mention(name, slot, message, 0, len(text))
        if is_bare and slot.type in ("person", "place", "text")
        else None
    )


def _claims(name: str, slot: Slot, message: Analysis, marks: Marks, is_asked: bool) -> Iterator[Claim]:
    found = mentions(name, slot, message)[:_MOST_MENTIONS]
    for mention in found:
        if said := marks.of(mention.start, mention.end, LIKELY if mention.guessed or slot.choices else LIKELY / 2):
            # In the choice "no internet", the "no" refuses nothing.
            is_own_no = slot.choices and not {"no", "not", "non"}.isdisjoint(
                words(message.text[mention.start : mention.end])
            )
            yield Claim(
                name,
                "value" if is_own_no and said.mark == "rejected" else said.mark,
                mention,
                said.chance,
                bool(slot.choices),
            )
        elif slot.type == "pattern" and _is_a_code(str(mention.readings[0])):
            yield Claim(name, "value", mention, LIKELY)
    for start, end, mark, chance in marks.stretches():
        bare = Mention(start, end, ())
        if not any(_overlap(bare, mention) for mention in found):
            own = marked_mention(name, slot, message, start, end) if mark in ("value", "rejected") else None
            is_guess = mark == "any" or (own and (own.guessed or slot.type == "yes_no"))
            is_bold_guess = is_guess and not is_asked and chance < PLAIN
            if (own or mark != "value") and not is_bold_guess:
                yield Claim(name, mark, own or bare, chance)


def _is_a_code(text: str) -> bool:
    """Unlike a plain number or word, it does not fit the author's pattern by chance."""
    return len(text) >= _SHORTEST_CODE and any(map(str.isdigit, text)) and any(map(str.isalpha, text))


def _names_the_task(mention: Mention, skill: Skill) -> bool:
    """ "Ice cream" is no flavour, in a skill whose examples keep saying it."""
    said = set(stems(str(mention.readings[0]))) if mention.guessed and isinstance(mention.readings[0], str) else set()
    return bool(said) and sum(said <= set(stems(own)) for own in (skill.label, *skill.examples[:20])) > 1


def _winners(claims: list[Claim], expected: str | None) -> list[Claim]:
    """Each stretch goes to one slot, and a slot that has none comes before one that has."""
    won: list[Claim] = []
    listed = [claim.mention for claim in claims if claim.is_listed]
    ranked = sorted(
        claims, key=lambda claim: (not claim.is_listed, -claim.chance - _FOR_BEING_EXPECTED * (claim.slot == expected))
    )
    for is_first_round in (True, False):
        for claim in ranked:
            is_free = not any(_overlap(claim.mention, own.mention) for own in won)
            is_served = any((own.slot, own.mark) == (claim.slot, claim.mark) for own in won)
            if is_free and not (is_first_round and is_served) and not any(_holds(own, claim.mention) for own in listed):
                won.append(claim)
    return sorted(won, key=lambda claim: claim.mention.start)


def _settle(name: str, slot: Slot, claims: list[Claim], run: Run, reading: Reading) -> None:
    def marked(mark: Mark) -> list[Mention]:
        return [claim.mention for claim in claims if claim.mark == mark]

    current, refused, changes = run.slots.get(name), marked("rejected"), [*marked("more"), *marked("fewer")]
    values = [own for own in marked("value") if not any(own.readings == other.readings for other in refused)]
    if values and slot.type in ("person", "place", "text", "yes_no"):
        reading.values[name] = max((own for own in claims if own.mention in values), key=lambda c: c.chance).mention
    elif values:  # "Monday or Tuesday" is asked about
        readings = tuple(dict.fromkeys(value for own in values for value in own.readings))
        reading.values[name] = replace(values[0], readings=readings, firm=values[0].firm and len(values) == 1)
    elif slot.type == "number" and (parts := marked("part")):
        reading.values[name] = Mention(parts[0].start, parts[-1].end, (_total(parts),))
    elif slot.type == "number" and changes and isinstance(current, int | float):
        reading.values[name] = replace(
            changes[0], readings=(current + _total(marked("more")) - _total(marked("fewer")),)
        )
    elif changes and name in run.filled:  # "an hour later": ask again
        reading.rejected[name] = changes
    elif refused and slot.type == "yes_no":
        reading.values[name] = replace(refused[0], readings=(False,))
    elif refused and slot.type == "number" and not refused[0].readings and slot.min in (None, 0):
        reading.values[name] = replace(refused[0], readings=(0,))
    elif (anything := marked("any")) and not refused and (slot.optional or slot.default is not None):
        reading.values[name] = replace(anything[0], readings=(None,))
    if relevant := [own for own in refused if current in own.readings or run.asking == name]:
        reading.rejected[name] = relevant


def _total(parts: list[Mention]) -> float:
    """A part with no number is one person."""
    amounts = (own.readings[0] if own.readings else 1 for own in parts)
    return sum(amount for amount in amounts if isinstance(amount, int | float))


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def _holds(named: Mention, other: Mention) -> bool:
    """ "North American" is a cuisine before "north" is an area."""
    return _overlap(named, other) and named.end - named.start > other.end - other.start
