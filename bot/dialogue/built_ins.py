"""The skills that every bot has: courtesies, memory, word meanings, summaries and notices."""

from babel import Locale

from bot import builtin
from bot.content.passages import Passage
from bot.content.skills import Skill
from bot.content.wording import Wording
from bot.dialogue import answering, handoff
from bot.dialogue.acts import COURTESIES, PLAIN, REPAIRS, Act, Acts
from bot.dialogue.plans import Plan, Summarise
from bot.dialogue.slots import slot_label
from bot.dialogue.state import Reply, Tracker
from bot.dialogue.turn import Turn
from bot.retrieval.judge import NEAREST

MAX_FACTS = 20
USUAL_FACTS = ("name", "home", "email", "phone number")
AUTHORS_OWN = 0.65  # the cosine with an author's example from which their topic comes before a built-in skill
_SAME_WORDS = 0.9  # the cosine with a prompt in the dialogues
_SOCIAL: dict[Act, str] = {**{act: act for act in COURTESIES}, "identity": "bot_identity", "help": "help"}


def social_skill(acts: Acts) -> str | None:
    """The name under which an author can replace it."""
    act = "goodbye" if "goodbye" in acts else acts.best_of(list(_SOCIAL))
    return _SOCIAL[act] if act and acts[act] >= acts["abuse"] else None


def is_authors_own(turn: Turn) -> bool:
    best = turn.best
    if best is None or not turn.is_sure(best) or isinstance(best.candidate.source, Passage):
        return False
    return best.candidate.closeness > AUTHORS_OWN


def is_crisis(turn: Turn) -> bool:
    """An author's own answer comes first, in a dialogue too."""
    learned = turn.evidence.talk.learned
    return (
        "crisis" in turn.acts
        and not is_authors_own(turn)
        and not (learned and learned.text and learned.closeness > _SAME_WORDS)
    )


def wants_forgetting(turn: Turn) -> bool:
    return turn.acts["forget"] >= PLAIN and not is_authors_own(turn)


def forget(turn: Turn) -> Reply:
    state, named = turn.state, turn.heard.memory_keys
    state.history, state.dialogue, state.finished, state.question = [], [], None, ""
    for key in named:
        state.memory.pop(key, None)
    if not named:
        state.memory, state.left, state.done = {}, {}, None
        state.tracker = Tracker(sender=state.tracker.sender, channel=state.tracker.channel)
    return turn.built_in("forgotten")


def remember(turn: Turn) -> None:
    for key, value in {**turn.evidence.talk.answer, **turn.heard.about_self}.items():
        if key in USUAL_FACTS or len(turn.state.memory) < MAX_FACTS:
            turn.state.memory[key] = value


def respond(turn: Turn) -> Plan | None:
    """None if the message is for the owner's material. An author's own topic comes before all but memory and corrections."""
    heard, acts, state = turn.heard, turn.acts, turn.state
    if "recall" in acts and (known := [key for key in heard.memory_keys if key in state.memory]):
        told = (
            turn.say("recall_home" if key == "home" else "recall", what=key, value=state.memory[key]) for key in known
        )
        return Reply(text=" ".join(told), source="skill", skill="recall_home" if known == ["home"] else "recall")
    if not state.forms and "correct" in acts and (corrected := turn.forms.correct_finished()):
        return corrected
    learned = turn.evidence.talk.learned
    is_expected = learned is not None and learned.is_expected
    if is_authors_own(turn) and not heard.foreign:
        return None
    if "person" in acts and not turn.settings.can_hand_off and _is_a_sure_skill(turn):  # such as a call back
        return None
    if "person" in acts:
        return _authors_version(turn, "person") or handoff.hand_off(turn)
    if heard.foreign and not acts.is_literal and not is_expected:
        return _other_language(turn)
    is_recalling = "recall" in acts or (state.done and acts["recall"] >= NEAREST and not turn.is_sure(turn.best))
    if is_recalling and (recalled := _recalled(turn)):
        return recalled
    if heard.meaning:
        return turn.built_in("meaning", word=heard.meaning[0], gloss=heard.meaning[1])
    if turn.evidence.to_summarise:
        return Summarise(turn.evidence.to_summarise)
    if answering.is_taught(turn) and (is_expected or not acts.best_of(("more", "unhelpful", "repeat", "cancel"))):
        return None
    is_rewritten = any(finding.question != heard.text for finding in turn.evidence.findings)
    return None if acts.is_seeking or (is_rewritten and turn.is_sure(turn.best)) else _to_a_remark(turn)


def _is_a_sure_skill(turn: Turn) -> bool:
    return turn.best is not None and turn.is_sure(turn.best) and isinstance(turn.best.candidate.source, Skill)


def _best_chance(turn: Turn) -> float:
    return turn.best.chance if turn.best else 0.0


def _recalled(turn: Turn) -> Reply | None:
    """For "when is my booking?" and "what do you know of me?". With no booking, the first is for the owner's material."""
    state = turn.state
    if any(key in USUAL_FACTS for key in turn.heard.memory_keys):
        return turn.built_in("not_told")
    if run := state.running or state.finished or state.done:
        known = {slot_label(name).lower(): filling.shown for name, filling in run.filled.items()}
    elif turn.acts.is_seeking:
        return None
    else:
        known = state.memory
    values = ", ".join(f"{name} {value}" for name, value in known.items())
    return turn.built_in("recall_done", values=values) if values else turn.built_in("not_told")


def _to_a_remark(turn: Turn) -> Plan | None:
    """The message asks for nothing from the material."""
    acts, state, last = turn.acts, turn.state, turn.state.last
    if turn.heard.about_self:
        introduced = "name" in turn.heard.about_self and not state.forms
        return turn.built_in("nice_to_meet" if introduced else "noted", name=state.memory.get("name"))
    wants_more = acts["more"] >= PLAIN if acts.is_follow_up else "more" in acts
    if last and (state.rest or last.source in ("faq", "document")) and wants_more:
        return answering.go_on(turn)
    if last and last.source in ("faq", "document") and "unhelpful" in acts:
        return answering.try_another(turn) or handoff.given_up(turn)
    if last and "repeat" in acts:
        state.options = turn.last_options
        return last
    if turn.is_sure(turn.best) and acts["chat"] < PLAIN and not acts.is_literal:
        return None
    if name := social_skill(acts):
        return _authors_version(turn, name) or _social(turn, name)
    done = turn.knowledge.skills.get(state.finished.skill) if state.finished else None
    if "cancel" in acts and done and done.action:
        return handoff.with_contact(turn, turn.built_in("cannot_undo"))
    answers_small_talk = last and last.source == "chat" and last.text.endswith("?")
    if act := acts.best_of(("yes", "no", *REPAIRS)):
        return answering.chat(turn) if answers_small_talk else _authors_version(turn, act) or turn.built_in("all_right")
    is_on_topic = max(_best_chance(turn), acts.seeking) >= NEAREST and acts["chat"] < PLAIN and not answers_small_talk
    if acts.best_of(("abuse", "anger")) or ("chat" in acts and not is_on_topic):
        return answering.chat(turn)
    return answering.unknown(turn) if "other" in acts and not is_on_topic else None


def _authors_version(turn: Turn, name: str) -> Plan | None:
    skill = turn.knowledge.skills.get(name)
    return turn.open(skill) if skill else None


def _social(turn: Turn, name: str) -> Reply:
    if name == "greet" and "name" in turn.state.memory:
        return Reply(text=turn.say("greet_by_name", name=turn.state.memory["name"]), source="skill", skill=name)
    buttons = turn.offer_topics(turn.knowledge.starters) if name == "help" else []
    return Reply(text=turn.say(name), source="skill", skill=name, buttons=buttons)


def _other_language(turn: Turn) -> Reply | None:
    """Names and jargon can pass for another language, so an English bot that is sure of an answer gives it."""
    content, code = turn.knowledge.content, turn.heard.foreign
    if content.languages == ["en"] and turn.heard.text.isascii() and turn.is_sure(turn.best):
        return None
    say = Wording(code, content) if code in builtin.LANGUAGES else turn.say
    names = Locale.parse(say.language).languages
    spoken = say.either([names.get(own, own) for own in content.languages])
    return Reply(text=say("other_language", languages=spoken), source="unknown")
