"""While a form is running: is the message an answer, a repair, or about something else?"""

import re

from bot.content.skills import Skill
from bot.dialogue import memory
from bot.dialogue.forms import REPAIRS
from bot.dialogue.plans import Plan
from bot.policy import material
from bot.policy.turn import Turn
from bot.understanding import acts
from bot.understanding.assign import Reading
from nlu.tokens import words

_PROPOSAL = re.compile(
    r"(?i)^\W*(?:\w+, )?(?:(?:how|what) about|(?:can|could|may) (?:i|we|you) (?:do|make|have|get|change|sit|come|book|go|move|put|say|try))\b"
    r"|\b(?:ok|okay|possible|alright|work|instead|available|free)\W*$"
)
_ASKS_ABOUT = re.compile(
    r"(?i)^\W*(?:(?:is|are|does) the|why|how (?:much|long|big|far)|are you (?:open|closed))\b[^.?!]*\W*$"
)
_ASKS_A_FACT = re.compile(r"(?i)\W*(?:when|where|who|what['’]?s|what (?:is|are))\b")
_CANCELS = re.compile(r"(?i)\W*(?:please )?cancel my [\w ]+\W*")
_AMENDS = re.compile(r"(?i)\b(?:change|move|make (?:it|that))\b")


def respond(turn: Turn) -> Plan:
    forms, message = turn.forms, turn.message
    is_a_choice = any(
        acts.plain(message.text) == acts.plain(c) for slot in forms.skill.slots.values() for c in slot.choices
    )
    if message.literal_act in REPAIRS and not is_a_choice:
        return forms.repair(message.literal_act)
    if message.command:
        return forms.start(message.command.skill, given=message.command.slots)
    reading = forms.reading()
    if reading and _is_digression(turn, reading):
        if plan := material.respond(turn):
            return plan
        if _ASKS_ABOUT.match(message.text):
            return material.unknown(turn)
    if _CANCELS.fullmatch(message.text) and "cancel" not in forms.label.lower() and _restates_the_skill(turn):
        return forms.repair("cancel")
    if _ASKS_A_FACT.match(message.text) and not _PROPOSAL.search(message.text):
        # "Where can I eat Thai food?" gives a value, but "when is yoga?" changes none.
        reading.values = {n: m for n, m in reading.values.items() if not m.guessed and n not in forms.run.filled}
    if reading and _gives_values(turn, reading):
        return forms.take(reading)
    if step := forms.answer():
        return step
    if message.act and message.act in REPAIRS:
        return forms.repair(message.act)
    if (_restates_the_skill(turn) and len(words(message.text)) > 2) or (reading and message.answer == "yes"):
        return forms.ask(forms.run.asking)
    if (
        turn.learned
        or message.is_question
        or message.act in (*acts.SOCIAL, "person")
        or (message.confidence > material.SURE and not _restates_the_skill(turn))
    ):
        return material.respond(turn) or material.unknown(turn)
    return forms.miss()


def _restates_the_skill(turn: Turn) -> bool:
    return turn.message.is_on_topic and turn.message.topics[0] is turn.forms.skill


def _gives_values(turn: Turn, reading: Reading) -> bool:
    message, run = turn.message, turn.forms.run
    declines_an_offer = run.doubt and message.literal_act == "no"
    is_really_an_act = reading.is_guess and message.act in (*REPAIRS, "person") and len(words(message.text)) > 1
    nothing_new = not reading.rejected and all(
        name in run.slots and run.slots[name] in m.readings for name, m in reading.values.items()
    )
    return not (declines_an_offer or is_really_an_act or (message.answer == "yes" and nothing_new))


def _is_digression(turn: Turn, reading: Reading) -> bool:
    """Whether a message that could fill a slot is about something else: "is the terrace heated?"."""
    message, text = turn.message, turn.message.text
    if memory.asked_for(text) or (reading.is_guess and message.literal_act == "person"):
        return True
    other_words = len(words(text)) - sum(
        len(words(text[m.start : m.end])) for m in reading.values.values() if not m.guessed
    )
    if _restates_the_skill(turn) or other_words < 2:
        return False
    if message.is_question and not _PROPOSAL.search(text):
        return bool(_ASKS_ABOUT.match(text)) or message.confidence > 0.4 or message.relevance > material.RELEVANT
    if _AMENDS.search(text) or not message.is_on_topic:
        return False
    starts_a_skill = isinstance(message.topics[0], Skill) and message.confidence > 0.7 and other_words > 2
    return message.match.closeness > (0.8 if not starts_a_skill else 0.5 if message.confidence > 0.9 else 0.6)
