"""Answers from the owner's material, in three grades: sure, nearest and none."""

from bot.content.material import AGENTS_WORK, FaqEntry, topic_label
from bot.content.passages import Passage
from bot.content.skills import NO_ANSWER_SKILL, Skill
from bot.dialogue.asking import MISSES_BEFORE_WAY_OUT
from bot.dialogue.evidence import Finding
from bot.dialogue.plans import Answer, Chat, Cite, Entry, Piece, Plan
from bot.dialogue.state import Place, Reply
from bot.dialogue.turn import Turn, option_of
from bot.retrieval.judge import NEAREST, WORTH_OFFERING, Judged

MOST_BUTTONS = 3
_RIVAL = 0.12  # the chance from which an entry is offered beside a sure one, which has taken most of it
_LONGEST_REWORDED = 1000  # characters of an FAQ answer that the generator reads
_SAME_PROMPT = 0.85  # the cosine with a prompt in the dialogues from which they come before a document


def respond(turn: Turn) -> Plan:
    best, findings = turn.best, turn.evidence.findings
    if (learned := turn.evidence.talk.learned) and is_taught(turn):
        return _taught(turn, learned.text)
    if len(findings) > 1 and (plan := _answer_each(turn, findings)):
        return plan
    if best and _is_refusal(best):
        return _offering(turn, [])
    if learned and learned.text and learned.chance >= max(NEAREST, best.chance if best else 0) and not turn.state.forms:
        return _nearest_taught(turn, learned.text)
    if best is None or best.chance < NEAREST:
        return unknown(turn)
    finding, source = findings[0], best.candidate.source
    runners_up = _runners_up(finding)
    turn.state.question, turn.state.rest = finding.question[:300], None
    turn.state.runners_up = [option_of(own) for own in runners_up if not isinstance(own.candidate.source, Skill)]
    if isinstance(source, Skill):
        turn.state.question = "" if source.action else turn.state.question  # or a follow-up could run it again
        return turn.forms.start(source) if turn.is_sure(best) else _ask_back(turn, [best, *runners_up])
    if turn.is_sure(best):  # "close my account" may mean the entry on savings accounts, or the one on current ones
        entries = [own for own in runners_up if isinstance(own.candidate.source, FaqEntry) and own.chance >= _RIVAL]
        runners_up = entries if isinstance(source, FaqEntry) else []
    buttons = [] if turn.state.forms else turn.offer([*map(option_of, runners_up)])
    piece = _piece(turn, finding, best)
    return piece.model_copy(update={"buttons": buttons}) if isinstance(piece, Reply) else Answer([piece], buttons)


def aside(turn: Turn) -> Piece | None:
    """For a question that came with a form's values. One that could not be parted from them may be no question."""
    best, findings = turn.best, turn.evidence.findings
    is_parted = bool(findings) and findings[0].question != turn.heard.text
    if not best or isinstance(best.candidate.source, Skill) or best.chance < NEAREST:
        return Reply(text=turn.say("unknown"), source="skill") if is_parted else None
    return _piece(turn, findings[0], best) if is_parted or turn.is_sure(best) else None


def _is_refusal(judged: Judged) -> bool:
    """A trainer has marked such messages as having no answer."""
    source = judged.candidate.source
    return isinstance(source, Skill) and source.name == NO_ANSWER_SKILL


def unknown(turn: Turn) -> Reply:
    if turn.state.forms:  # the form's own question follows
        return _offering(turn, [])
    near = [option_of(own) for own in turn.judged if own.chance >= WORTH_OFFERING][:MOST_BUTTONS]
    return _offering(turn, turn.offer(near) or turn.offer_topics(turn.knowledge.starters))


def open_option(turn: Turn, option: str | Place, is_sure: bool = True) -> Plan | None:
    """None if the bot no longer has it."""
    if isinstance(option, Place):
        if not (passage := turn.passage_at(option)):
            return None
        turn.state.question = turn.state.question or passage.heading
        return Answer([Cite(option.passage, part=option.part, is_sure=is_sure)])
    if not (topic := turn.knowledge.by_name.get(option)):
        return None
    has_action = isinstance(topic, Skill) and topic.action
    turn.state.question = "" if has_action else topic_label(topic)
    turn.state.rest = None
    return turn.open(topic) if is_sure or isinstance(topic, Skill) else _nearest_entry(turn, topic)


def go_on(turn: Turn) -> Plan:
    """For "and then?" and "tell me more"."""
    rest = turn.state.rest
    return (rest and open_option(turn, rest)) or turn.built_in("nothing_more")


def try_another(turn: Turn) -> Plan | None:
    """For "that didn't work": the rest of the section, or else the next likeliest answer."""
    state = turn.state
    if state.rest and state.last and turn.say("more") in state.last.buttons:
        return go_on(turn)
    while state.runners_up:
        if plan := open_option(turn, state.runners_up.pop(0), is_sure=False):
            return plan
    return None


def chat(turn: Turn, learned: str = "") -> Chat | Reply:
    state, talk = turn.state, turn.evidence.talk
    if not learned and (turn.heard.language != "en" or not talk.stock):
        return Reply(text=turn.say("small_talk"), source="chat")
    recent = state.history if state.last and state.last.source == "chat" else []
    is_complaint = "abuse" in turn.acts or "anger" in turn.acts
    return Chat(turn.heard.text, recent, state.memory.get("name", ""), talk.mood, talk.stock, learned, is_complaint)


def is_taught(turn: Turn) -> bool:
    """Whether the dialogues have the reply. What the author wrote comes first, unless they are nearer."""
    learned, best = turn.evidence.talk.learned, turn.best
    if not learned or learned.chance < turn.settings.understanding.min_confidence:
        return False
    if learned.is_expected or not best or not turn.is_sure(best):
        return True
    source = best.candidate.source
    to_beat = _SAME_PROMPT if isinstance(source, Passage) else best.candidate.closeness
    return bool(learned.text) and not isinstance(source, Skill) and learned.closeness > to_beat


def _taught(turn: Turn, text: str) -> Plan:
    """Where the logs' agent did or looked up something, the bot says that it cannot."""
    state = turn.state
    skills = [
        option_of(own)
        for own in turn.judged
        if isinstance(own.candidate.source, Skill) and own.chance >= WORTH_OFFERING
    ]
    state.runners_up = skills[:1] or (state.runners_up if state.last and state.last.source == "chat" else [])
    if text != AGENTS_WORK:
        _keep_the_question(turn)
        return chat(turn, text)
    state.misses = MISSES_BEFORE_WAY_OUT
    return Reply(
        text=turn.say("agents_work"), source="unknown", skill="agents_work", buttons=turn.offer(state.runners_up)
    )


def _nearest_taught(turn: Turn, text: str) -> Reply:
    """It has no heading, as the message that it answered was a customer's."""
    _keep_the_question(turn)
    return Reply(text=f"{turn.say('maybe')}\n\n{text}", source="chat", writer="quote", sure=False)


def _keep_the_question(turn: Turn) -> None:
    """For a follow-up to lean on."""
    if turn.acts.is_seeking and turn.evidence.findings:
        turn.state.question = turn.evidence.findings[0].question[:300]


def has_answer(turn: Turn) -> bool:
    return is_taught(turn) or turn.is_sure(turn.best)


def _piece(turn: Turn, finding: Finding, judged: Judged) -> Piece:
    source, is_sure = judged.candidate.source, turn.is_sure(judged)
    question = finding.as_read or finding.question
    likely = (own.candidate.source for own in finding.judged if own.chance >= NEAREST and own is not judged)
    others = tuple(own for own in likely if not isinstance(own, Skill))[:2]
    if isinstance(source, Passage):
        return Cite(judged.candidate.number, question, finding.kind, judged.evidence, is_sure, others=others)
    assert isinstance(source, FaqEntry)
    if not is_sure:
        return _nearest_entry(turn, source)
    if finding.kind in ("yesno", "fact") and not judged.is_recognised and len(source.answer) <= _LONGEST_REWORDED:
        return Entry(source, question, finding.kind, others)
    return Reply(text=turn.say.authored(source.answer), source="faq")


def _nearest_entry(turn: Turn, entry: FaqEntry) -> Reply:
    text = turn.say.nearest(turn.say.authored(topic_label(entry)), turn.say.authored(entry.answer))
    return Reply(text=text, source="faq", sure=False)


def _runners_up(finding: Finding) -> list[Judged]:
    best, *others = finding.judged
    source = best.candidate.source

    def is_elsewhere(other: Judged) -> bool:
        own = other.candidate.source
        return not (isinstance(own, Passage) and isinstance(source, Passage) and own.shares_section_with(source))

    return [other for other in others if other.chance >= WORTH_OFFERING and is_elsewhere(other)][:MOST_BUTTONS]


def _answer_each(turn: Turn, findings: list[Finding]) -> Plan | None:
    """For a message with several questions. A form that it asks for is offered as a button."""
    pieces: list[Piece] = []
    used: list[object] = []
    skill: Skill | None = None
    unanswered = 0
    for finding in findings:
        best = finding.judged[0] if finding.judged else None
        if best and _is_refusal(best):
            best = None
        source = best.candidate.source if best else None
        if isinstance(source, Skill) and turn.is_sure(best) and not skill:
            skill = source
        elif best is None or best.chance < NEAREST or isinstance(source, Skill):
            unanswered += 1
        elif isinstance(source, Passage) or not any(source is own for own in used):
            pieces.append(_piece(turn, finding, best))
            used.append(source)
            turn.state.question = finding.question[:300]
    if not pieces:
        return turn.forms.start(skill) if skill else None
    if unanswered:
        pieces.append(Reply(text=turn.say("unknown_other"), source="unknown"))
    if skill and skill.is_plain_reply:
        pieces.append(Reply(text=turn.say.authored(skill.reply), source="skill"))
    buttons = turn.offer_topics([skill]) if skill and not skill.is_plain_reply else []
    turn.state.rest, turn.state.runners_up = None, []
    return Answer(pieces, buttons)


def _ask_back(turn: Turn, options: list[Judged]) -> Reply:
    """A skill is never started on a guess."""
    likely = [option_of(own) for own in options if own.chance >= options[0].chance / 2]
    buttons = turn.offer(likely)
    if turn.state.forms:
        return _offering(turn, buttons)
    return Reply(text=turn.say("which" if len(buttons) > 1 else "did_you_mean"), source="unknown", buttons=buttons)


def _offering(turn: Turn, buttons: list[str]) -> Reply:
    text = f"{turn.say('unknown')} {turn.say('nearest')}" if buttons else turn.say("unknown")
    return Reply(text=text, source="unknown", buttons=buttons)
