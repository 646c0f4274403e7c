"""The skills that every bot has: greetings, memory, word meanings and notices."""

import re

from babel import Locale

from bot import builtin, followups
from bot.content.wording import Wording
from bot.dialogue import memory
from bot.dialogue.forms import REPAIRS
from bot.dialogue.plans import Plan
from bot.dialogue.state import Reply
from bot.message import Message
from bot.policy import handoff
from bot.policy.turn import Turn
from bot.understanding import acts
from models.encoder import STOCK_ENCODER
from nlu.tokens import words

_CRISIS = re.compile(
    r"(?i)\b(?:(?:kill|hurt|harm)(?:ing)? myself|i (?:want|wanna|wish) (?:to |i could )?die|end (?:my life|it all)"
    r"|i(?:'m| am| feel) suicidal)\b"
)


def is_crisis(message: Message) -> bool:
    """An author's own answer comes first."""
    return bool(_CRISIS.search(message.text)) and message.match.closeness < 0.7


def recall(turn: Turn) -> Reply | None:
    known, key = turn.state.memory, memory.asked_for(turn.message.text)
    if key and key in known:
        return turn.built_in("recall_home" if key == "home" else "recall", what=key, value=known[key])
    return turn.built_in("not_told") if key in memory.USUAL and turn.message.match.closeness < 0.85 else None


def respond(turn: Turn) -> Plan | None:
    state, message = turn.state, turn.message
    if explained := followups.meaning(message, state.history):
        return turn.built_in("meaning", word=explained[0], gloss=explained[1].gloss)
    says_nothing_else = len(words(message.text)) <= 5 * len(turn.learned) + 3 and not message.is_question
    if turn.learned and says_nothing_else and message.match.closeness < 0.6:
        introduced = "name" in turn.learned and not state.forms
        return turn.built_in("nice_to_meet" if introduced else "noted", name=state.memory.get("name"))
    authors_own = message.is_on_topic and message.match.closeness > 0.65
    act = message.literal_act or (None if authors_own else message.act)
    return _for_act(turn, act) if act else None


def _for_act(turn: Turn, act: str) -> Plan | None:
    state, message, knowledge = turn.state, turn.message, turn.message.knowledge
    if act in knowledge.skills:
        return turn.open(knowledge.skills[act])
    if act == "person":
        return handoff.hand_off(turn)
    if act == "repeat" and state.last:
        return state.last
    if act == "greet" and "name" in state.memory:
        return Reply(text=turn.say("greet_by_name", name=state.memory["name"]), source="skill", skill=act)
    if act in acts.SOCIAL:
        buttons = turn.buttons_for(knowledge.starters) if act == "help" else []
        return Reply(text=turn.say(act), source="skill", skill=act, buttons=buttons)
    if act == "cancel" and message.is_on_topic:
        return None
    done = knowledge.skills.get(state.finished.skill) if state.finished else None
    if act == "cancel" and done and done.action:
        return handoff.with_contact(turn, turn.built_in("cannot_undo"))
    answers_small_talk = state.last and state.last.source == "chat" and state.last.text.endswith("?")
    return (
        turn.built_in("all_right")
        if message.literal_act in ("yes", "no", *REPAIRS) and not answers_small_talk
        else None
    )


def other_language(turn: Turn) -> Reply | None:
    """It comes before any matching: the multilingual encoder would match a language that nobody has checked."""
    message, spoken = turn.message, turn.message.knowledge.content.languages
    found = message.analysis.language
    if (
        found.code in (*spoken, "und")
        or found.confidence < 0.9
        or message.literal_act
        or message.match.closeness > 0.99
    ):
        return None
    # Names and jargon can pass for another language.
    is_known = message.encoder == STOCK_ENCODER and (message.match.closeness > 0.6 or message.relevance > 0.9)
    if message.text.isascii() and (len(words(message.text)) < 3 or is_known):
        return None
    say = Wording(found.code, message.knowledge.content) if found.code in builtin.LANGUAGES else turn.say
    names = Locale.parse(say.language).languages
    return Reply(
        text=say("other_language", languages=say.either([names.get(code, code) for code in spoken])),
        source="unknown",
    )
