"""Outside a form: skills, FAQ entries, passages and dialogues compete for the message."""

import re

from bot import followups
from bot.answers.manners import is_abusive
from bot.content.material import FaqEntry
from bot.content.skills import Skill
from bot.dialogue.plans import Answer, Chat, Plan
from bot.dialogue.state import Reply, Run
from bot.message import Message
from bot.policy import built_ins, doubts, summaries
from bot.policy.turn import Turn
from bot.understanding import assign

SURE = 0.85  # a topic this likely needs no second opinion
# Of the chance that the documents are about a message: enough to try a rewording, and to answer from them.
RELEVANT, WORTH_READING = 0.3, 0.7
NEAR_DIALOGUE = 0.72
_ASKS_FOR_A_FACT = re.compile(r"(?i)\W*(?:wh(?:at|en|ere|o|y|ich)|how|is|are|does)\b")


def respond(turn: Turn) -> Plan | None:
    """None if nothing fits."""
    message, match, finished = turn.message, turn.message.match, turn.state.finished
    if message.command:
        return turn.forms.start(message.command.skill, given=message.command.slots)
    if reply := built_ins.recall(turn) or built_ins.other_language(turn):
        return reply
    if summary := summaries.asked_for(turn):
        return summary
    authors_own = message.confidence > SURE and match.closeness > (0.8 if message.literal_act else 0.6)
    may_correct = (
        finished
        and not turn.state.forms
        and (not authors_own or message.topics[0] is message.knowledge.skills.get(finished.skill))
    )
    if may_correct and (corrected := turn.forms.correct_finished()):
        return corrected
    if not authors_own and (plan := built_ins.respond(turn)):
        return plan
    if match.closeness < 0.85 and (text := followups.standalone(message, turn.state.question)):
        follow_up = message.reworded(text)
        if follow_up.is_on_topic or follow_up.relevance > RELEVANT:
            return _compete(turn, follow_up, earlier=turn.state.question)
    return _compete(turn, message)


def unknown(turn: Turn) -> Reply:
    message = turn.message
    topics = message.topics[:3] if message.match.closeness > 0.2 else message.knowledge.starters
    buttons = [] if turn.state.forms else [*_near_sections(message), *turn.buttons_for(topics)][:3]
    return _offering(turn, buttons)


def _offering(turn: Turn, buttons: list[str]) -> Reply:
    text = f"{turn.say('unknown')} {turn.say('nearest')}" if buttons else turn.say("unknown")
    return Reply(text=text, source="unknown", buttons=buttons)


def _near_sections(message: Message) -> list[str]:
    """Headings, which open their section when they are sent back."""
    knowledge = message.knowledge
    near = (knowledge.content.passages[hit.passage].heading for hit in message.hits if hit.relevance > WORTH_READING)
    headings = [heading for heading in dict.fromkeys(near) if heading in knowledge.subheadings]
    return headings[: 2 if message.topics else 3]


def _compete(turn: Turn, message: Message, earlier: str = "") -> Plan | None:
    turn.question, closeness = message.text, message.match.closeness
    best = message.topics[0] if _is_clear(turn, message) else None
    if best and message.confidence > SURE and (closeness > 0.8 or isinstance(best, Skill)):
        return turn.open(best)
    if not best and (form := _form_that_it_fills(message)):
        return turn.open(form)
    taught = message.taught_replies
    if taught and taught[0][0] > max(NEAR_DIALOGUE, closeness) and (taught[0][0] > 0.85 or message.relevance < 0.9):
        return _chat(turn, taught, taught=True)
    # Starting a skill changes the state, so it cannot wait as a passage's second choice.
    if isinstance(best, Skill) and not (
        _ASKS_FOR_A_FACT.match(message.text) and closeness < 0.6 and message.relevance > SURE
    ):
        return turn.open(best)
    otherwise: Reply | Chat | None
    if isinstance(best, FaqEntry):
        otherwise, needed = (
            Reply(text=turn.say.authored(best.answer), source="faq"),
            max(message.confidence, WORTH_READING),
        )
    elif message.small_talk > (0.9 if message.is_on_topic else 0.6):
        otherwise = _chat(turn, message.stock_replies, taught=False)
        # In a long text some sentence is always near to "I'm so tired", and it is no answer.
        needed = 0.9 if message.is_question else max(0.9, message.small_talk)
    else:
        otherwise, needed = _ask_back(turn, message) if message.is_on_topic else None, WORTH_READING
    if message.relevance > needed or (needed == WORTH_READING and message.section is not None):
        fallback = otherwise or unknown(turn)
        return Answer(message.searched, message.hits, fallback, earlier, message.is_english, message.section)
    return otherwise


def _form_that_it_fills(message: Message) -> Skill | None:
    """ "See Dr Jones on Monday at 3" is mostly values, which pull it away from its skill's examples."""
    nearest = message.topics[0] if message.match.closeness > 0.2 else None
    if not isinstance(nearest, Skill) or len(nearest.slots) < 2 or _ASKS_FOR_A_FACT.match(message.text):
        return None
    reading = assign.read(nearest, Run(skill=nearest.name, fingerprint=nearest.fingerprint), message)
    kinds = [nearest.slots[name].type for name in reading.values]
    # A day and a time alone could be about anything.
    telling = len(kinds) > 2 or (
        len(kinds) == 2 and (message.is_on_topic or not set(kinds) <= {"date", "time", "number"})
    )
    return nearest if telling else None


def _is_clear(turn: Turn, message: Message) -> bool:
    if not message.is_on_topic or len(message.rivals) > 1:
        return False
    best = message.topics[0]
    needed = turn.settings.understanding.min_confidence + doubts.caution(best)
    return message.confidence >= needed and not doubts.asks_something_else(message, best)


def _ask_back(turn: Turn, message: Message) -> Reply:
    options = message.rivals if len(message.rivals) > 1 else message.topics[: 2 if message.confidence < 0.3 else 1]
    if turn.state.forms:  # the form's own question follows
        return _offering(turn, turn.buttons_for(options))
    return Reply(
        text=turn.say("which" if len(options) > 1 else "did_you_mean"),
        source="unknown",
        buttons=turn.buttons_for(options),
    )


def _chat(turn: Turn, nearest: list[tuple[float, str]], taught: bool) -> Chat | Reply:
    state, message = turn.state, turn.message
    if not (taught or message.is_english):
        return Reply(text=turn.say("small_talk"), source="chat")
    recent = state.history if state.last and state.last.source == "chat" else []
    mood, own_feelings = message.analysis.sentiment.label, re.search(r"(?i)\b(?:i|im|my)\b", message.text)
    needs_apology = nearest[0][0] > NEAR_DIALOGUE and nearest[0][1].startswith("I'm sorry for")
    complaint = needs_apology or is_abusive(message.text) or (mood == "negative" and not own_feelings)
    return Chat(message.text, recent, state.memory.get("name", ""), mood, nearest, taught, complaint)
