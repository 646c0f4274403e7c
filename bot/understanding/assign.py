"""Decides which mention in a message belongs to which slot."""

import re
from dataclasses import replace

from bot.content.skills import CONFIRM, Skill, Slot
from bot.dialogue.evidence import Mention, Reading
from bot.dialogue.slots import ARRIVING, ENDS, PEOPLE, STARTS, cue_words, role
from bot.dialogue.state import Run
from bot.understanding.mentions import Message, indifference, mentions, wants_phrase
from nlu.tokens import FUNCTION_WORDS, stem, stems, words

_NEGATED = re.compile(
    r"(?i)(?:(?:\bnot|n['’]t|\bdont|\bnever|\bexcept|\bany\w* but|\binstead of|\brather than|\bother than|\bwithout|\bless)"
    r"(?: (?:want|like|need|do|make|fancy|to|be|sit|go|on|in|at|for|from|the|a|an|any|really|too|very|so|that))*) $"
)
_INTRODUCES = set(words("name for under to with is it's its i'm im am me"))
_POLITE = set(words("please thanks instead then ok okay not now total altogether actually sorry"))


class _Scorer:
    def __init__(self, skill: Skill, run: Run, message: Message) -> None:
        self.skill, self.run, self.text = skill, run, message.text
        self.correcting = "correct" in message.acts and not run.misses

    def is_negated(self, mention: Mention, slot: Slot) -> bool:
        before = self.text[max(0, mention.start - 60) : mention.start]
        bare_no = (
            slot.type in ("choice", "yes_no")
            and self.run.asking != CONFIRM
            and re.search(r"(?i)(?<!there )\bno $", before)
        )
        return bool(_NEGATED.search(before) or bare_no)

    def is_stray(self, name: str, mention: Mention, before: list[str]) -> bool:
        """A bare number or name, while another slot is being asked for, is more likely a bad answer to that."""
        if self.run.asking in (None, name) or (self.correcting and self.run.asking != CONFIRM):
            return False
        kind, alone = self.skill.slots[name].type, words(self.text) == words(self.text[mention.start : mention.end])
        introduced = not _INTRODUCES.isdisjoint(before[-2:]) or re.search(r",|\band\b", self.text)
        if self.run.asking == CONFIRM:  # where the tagger takes any strange word for a name
            return kind == "person" and alone and self.text.islower() and len(words(self.text)) == 1
        return (kind == "number" and alone) or (kind == "person" and not introduced)

    def score(self, name: str, mention: Mention, rejected: bool) -> float | None:
        """How well the mention fits the slot; None if it cannot be meant for it."""
        slot, cues = self.skill.slots[name], cue_words(self.skill, name)
        before = words(re.split(r"[,.;]| and ", self.text[max(0, mention.start - 60) : mention.start])[-1])[-4:]
        after = words(re.split(r"[,.;\d]| and ", self.text[mention.end : mention.end + 60])[0])[:4]
        counted = slot.type == "number" and (
            bool(cues & set(map(stem, after[:2]))) or (after[:2] == ["of", "us"] and bool(cues & PEOPLE))
        )
        named = bool(cues & set(map(stem, before + (after if mention.readings == (None,) else []))))
        rivals = [other for other, kind in self.skill.slots.items() if kind.type == slot.type and other != name]
        near = " ".join(word for word in before if word not in ("the", "on")).replace("check in", "checkin").split()
        # "to" marks an end only right before it: not in "I want to arrive Friday".
        marker = next(
            (
                word
                for at, word in enumerate(reversed(near[-2:]))
                if word in STARTS | ENDS | ARRIVING and (at == 0 or word != "to")
            ),
            None,
        )
        if self.correcting and marker == "to" and "change" in self.text.lower():
            marker = None
        elif not marker and after[:1] == ["to"] and slot.type != "number":
            marker = "from"
        if slot.type == "place" and marker in ARRIVING:
            marker = "to"
        own_role = role(name, slot) if rivals or slot.type == "place" else set()
        placed = marker in own_role
        asked, filled = self.run.asking == name, name in self.run.filled
        if not (counted or named or placed):
            counts_another_thing = (
                bool(after)
                and after[0] not in FUNCTION_WORDS | _POLITE
                and after[0] not in ("tomorrow", "today", "tonight", "next")
            )
            spelled = self.text[mention.start : mention.end].lower()
            if spelled == "one" and before[-1:] not in (["for"], ["just"], ["only"], ["it"], []):
                return None
            if not asked and (
                mention.readings == (None,)
                or (slot.type == "number" and counts_another_thing and not after[0].endswith("day"))
            ):
                return None
            if (
                mention.guessed
                and not asked
                and not (self.correcting and filled and slot.type not in ("date", "phone"))
            ):
                return None
            if self.is_stray(name, mention, before):
                return None
            if rivals and own_role and marker and (not asked or marker in ("from", "to", "until")):
                return None
            if (
                filled
                and slot.type in ("person", "place", "number", "text")
                and not (self.correcting or rejected or self.run.asking == CONFIRM)
            ):
                return None
        recency = (list(self.run.filled).index(name) + 1) / len(self.run.filled) if filled else 0
        expected = 1.5 + recency if self.correcting and filled else 1.2 * asked + 0.6 * (not filled) + 0.1 * recency
        located = slot.type == "place" and before[-1:] in (["in"], ["near"], ["around"])
        return (
            0.9 * located
            + 4 * counted
            + 3 * placed
            + 2.5 * named
            + 3 * rejected
            + expected
            - (0.4 if asked else 0.95) * mention.guessed
        )


def read(skill: Skill, run: Run, message: Message) -> Reading:
    scorer, reading = _Scorer(skill, run, message), Reading()
    options: list[tuple[float, str, Mention]] = []
    for name, slot in skill.slots.items():
        if slot.only_when_asked and run.asking != name:
            continue
        found = mentions(name, slot, message, run.asking == name)[:20]
        if slot.type == "yes_no":
            found = [replace(m, readings=(False,)) if m.start and scorer.is_negated(m, slot) else m for m in found]
        elif slot.type != "text" or wants_phrase(name, slot):
            negated = [m for m in found if scorer.is_negated(m, slot)]
            current = run.filled[name].value if name in run.filled else None
            if relevant := [m for m in negated if current in m.readings or run.asking == name]:
                reading.rejected[name] = relevant
            found = [m for m in found if m not in negated]
        if not found and (slot.optional or slot.default is not None) and name not in reading.rejected:
            found = list(indifference(message.text))
        scored = ((scorer.score(name, m, name in reading.rejected and name in run.filled), m) for m in found)
        options += [(score - 2 * (m.readings == (None,)), name, m) for score, m in scored if score is not None]
    if (
        (asked := skill.slots.get(run.asking or ""))
        and asked.type == "text"
        and not wants_phrase(run.asking or "", asked)
    ):
        # Free text may mention a day or a number without meaning to set one.
        amends = scorer.correcting and any(name in run.filled for _, name, _ in options)
        options = [option for option in options if (option[1] == run.asking) != amends]
    spelled_out = [
        m
        for _, name, m in options
        if skill.slots[name].type in ("choice", "pattern") and not m.guessed and m.readings != (None,)
    ]
    taken: list[Mention] = []
    for _, name, mention in sorted(options, key=lambda option: -option[0]):
        slot, earlier = skill.slots[name], reading.values.get(name)
        if any(_overlap(mention, other) for other in taken) or any(_outranks(other, mention) for other in spelled_out):
            continue
        has_twin = sum(other.type == slot.type for other in skill.slots.values()) > 1 and slot.type != "choice"
        if earlier and (has_twin or mention.guessed != earlier.guessed):
            continue
        if merged := _merged(earlier, mention, message.text, slot) if earlier else mention:
            reading.values[name] = merged
            taken.append(mention)
    return reading


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def _outranks(named: Mention, other: Mention) -> bool:
    """ "North American" is a cuisine before "north" is an area, and "north" an area before it is a guess at a cuisine."""
    return _overlap(named, other) and (other.guessed or named.end - named.start > other.end - other.start)


def _merged(first: Mention, second: Mention, text: str, slot: Slot) -> Mention | None:
    """Two mentions for one slot: a sum, alternatives, or a change of mind."""
    first, second = sorted((first, second), key=lambda mention: mention.start)
    between, after = text[first.end : second.start], words(text[second.end :])[:1]
    one, other = first.readings[0], second.readings[0]
    if (
        slot.type == "number"
        and isinstance(one, int)
        and isinstance(other, int)
        and set(stems(between)) & PEOPLE
        and after
        and stem(after[0]) in PEOPLE
    ):
        return Mention(first.start, second.end, (one + other,))
    if re.search(r"(?i)\b(?:no|actually|sorry|i mean|wait|make (?:it|that))\b|^ to $", between) and slot.type != "text":
        return second
    if re.search(r"(?i)\bor\b", between) or (slot.type == "choice" and len(words(between)) < 2):
        return Mention(first.start, second.end, (*first.readings, *second.readings))
    return None
