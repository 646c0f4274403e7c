"""Which steps a message needs, and the `Evidence` that is put together from those that ran."""

from dataclasses import replace

from bot.content import flows
from bot.content.material import FaqEntry, Topic, topic_name
from bot.content.passages import Passage
from bot.content.skills import Skill
from bot.dialogue.built_ins import AUTHORS_OWN, social_skill
from bot.dialogue.evidence import Evidence, Finding, Heard, Talk
from bot.dialogue.slots import amending_skill
from bot.dialogue.state import Reply, State
from bot.retrieval.candidates import Shortlist
from bot.retrieval.judge import NEAREST, Judged
from bot.retrieval.knowledge import Knowledge
from bot.understanding import readings, requests, talk
from bot.understanding.marks import SlotReader
from nlu.analysis import Analysis
from nlu.tokens import plain, words
from nlu.types import Intent

_UNLIKELY = 0.1  # a chance of a question below which a built-in skill need not wait for the judge
_GUESSED = 0.5  # the most that a source counts for, where the bot has supplied the subject unasked
_ONE_QUESTION = 100  # characters


def may_be_recognised(message: Analysis, state: State) -> bool:
    """Not where the bot is waiting for an answer."""
    is_in_dialogue = state.dialogue and state.last and state.last.source == "chat"
    is_waiting = state.forms or state.with_person or state.leaving or is_in_dialogue
    return not is_waiting and len(message.text) <= _ONE_QUESTION


def needs_looking_up(heard: Heard, state: State, knowledge: Knowledge) -> bool:
    if heard.command or heard.picked or state.with_person or not words(heard.text):
        return False
    if state.forms:
        skill = knowledge.skills.get(state.forms[-1].skill)
        return (
            heard.acts.is_seeking
            or "?" in heard.text
            or (isinstance(skill, flows.StepForm) and bool(skill.step.on or skill.step.optional))
        )
    return not heard.acts.is_literal or plain(heard.text) in knowledge.by_example


def needs_rewriting(heard: Heard, shortlist: Shortlist) -> bool:
    return (heard.acts.is_follow_up or heard.acts.gives_and_asks) and shortlist.match.confidence < 1


def needs_judging(heard: Heard, shortlist: Shortlist) -> bool:
    """Not where a built-in skill will answer whatever the judge says."""
    acts = heard.acts
    is_built_in = social_skill(acts) or acts.best_of(("crisis", "forget", "more", "unhelpful", "repeat"))
    may_hold_more = acts.is_follow_up or len(heard.text) > _ONE_QUESTION
    return not is_built_in or may_hold_more or acts.seeking >= _UNLIKELY or shortlist.match.closeness > AUTHORS_OWN


def may_have_leaned(heard: Heard, state: State, findings: list[Finding]) -> bool:
    """Nothing answers it. It may only have looked whole, as "would a £250 guitar qualify?" does, or been rewritten wrongly."""
    return len(findings) == 1 and heard.acts.is_seeking and not state.forms and not _has_a_near_answer(findings[0])


def better_reading(first: Finding, with_a_subject: Finding) -> Finding:
    if not _has_a_near_answer(with_a_subject):
        return first
    hedged = [replace(own, chance=min(own.chance, _GUESSED), is_recognised=False) for own in with_a_subject.judged]
    return replace(with_a_subject, judged=hedged)


def _has_a_near_answer(finding: Finding) -> bool:
    return any(own.chance >= NEAREST for own in finding.judged)


def intent_of(judged: list[Judged]) -> Intent | None:
    """The likeliest topic, if it is at least the nearest."""
    for own in judged:
        if not isinstance(source := own.candidate.source, Passage):
            return Intent(topic_name(source), round(own.chance, 3)) if own.chance >= NEAREST else None
    return None


def _without_the_rejected(finding: Finding, last: Reply) -> Finding:
    """After "no, I mean…", the same answer comes again only if there is no other."""

    def was_said(source: Topic | Passage) -> bool:
        if isinstance(source, Passage):
            return any(citation.text == source.text for citation in last.citations)
        return isinstance(source, FaqEntry) and source.answer in last.text

    others = [own for own in finding.judged if not was_said(own.candidate.source)]
    return replace(finding, judged=others) if others and others[0].chance >= NEAREST else finding


def evidence(
    message: Analysis,
    heard: Heard,
    state: State,
    knowledge: Knowledge,
    shortlist: Shortlist | None,
    findings: list[Finding],
    read_slots: SlotReader,
) -> Evidence:
    if "unhelpful" in heard.acts and state.last:
        findings = [_without_the_rejected(finding, state.last) for finding in findings]
    judged = findings[0].judged if findings else []
    leading = [finding.judged[0].candidate.source for finding in findings if finding.judged]
    picked = knowledge.by_name.get(heard.picked) if isinstance(heard.picked, str) else None
    named = heard.command.skill if heard.command else picked
    amending = amending_skill(state.done, knowledge.skills) if state.done and "correct" in heard.acts else None
    could_start = [source for source in (*leading, named, amending) if isinstance(source, Skill)]
    could_start += [own for skill in could_start for own in flows.forms_ahead(skill, knowledge.skills)]
    intent = Intent(topic_name(named), 1.0) if named else intent_of(judged)
    if not intent and (social := social_skill(heard.acts)):
        intent = Intent(social, 1.0 if heard.acts.is_literal else 0.8)
    wants_summary = "summary" in heard.acts
    is_settled = bool(judged) and judged[0].is_recognised and may_be_recognised(message, state)
    may_be_talk = not is_settled and (shortlist or not (state.forms or named))
    return Evidence(
        heard,
        findings,
        readings.of_current_form(message, heard, state, knowledge.skills, read_slots),
        readings.of_openings(message, heard, state, could_start, knowledge.skills, read_slots),
        talk.offers(message, heard, next(iter(findings), None), state, knowledge, read_slots)
        if may_be_talk
        else Talk(),
        requests.to_summarise(heard, state, knowledge.content.passages, judged) if wants_summary else [],
        intent,
    )
