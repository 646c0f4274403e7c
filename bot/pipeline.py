"""One turn: understand, retrieve, judge, decide, carry out, verify.

A step is skipped when an earlier one is certain, so a turn is decided at one of four places: in `_understand`, if nothing
need be looked up; in `_recognise_before_acts` or `_look_up`, if the retriever is sure; and otherwise in `_judge_and_decide`. Only the
last leaves the quick threads. Verifying is part of writing, in `bot.answers`.
"""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from bot import workload
from bot.answers.writer import ReplyWriter
from bot.content import locales
from bot.content.skills import Skill
from bot.content.wording import Wording
from bot.dialogue.decide import Decider
from bot.dialogue.evidence import Evidence, Finding, Heard
from bot.dialogue.plans import Answer, Chat, Outcome, Plan, RunAction, Summarise, Validate
from bot.dialogue.state import Reply, State
from bot.rasa import payloads
from bot.rasa.bridge import RasaBridge
from bot.retrieval.candidates import Shortlist
from bot.retrieval.judge import Judged
from bot.retrieval.knowledge import Knowledge
from bot.trace import Trace
from bot.understanding import gathering
from bot.understanding.questions import with_the_earlier_subject
from bot.understanding.understand import Understander
from bot.workload import Effort
from nlu.analysis import Analysis


class Effects(Protocol):
    """How a turn reaches the world before it is stored."""

    def delta(self, offset: int, text: str) -> None: ...

    async def act(self, idempotent: bool, run: Callable[[str], Awaitable[Outcome]]) -> Outcome:
        """Calls `run` with an idempotency key, unless an earlier attempt at this turn already has."""


class Retriever(Protocol):
    def __call__(self, question: Analysis, *, passages: int = ...) -> Shortlist: ...


class ActionRunner(Protocol):
    async def run(self, skill: Skill, state: State, key: str) -> Outcome: ...

    async def validate(self, skill: Skill, state: State) -> Outcome: ...


@dataclass(frozen=True)
class _Undecided:
    state: State
    message: Analysis
    heard: Heard
    shortlist: Shortlist | None  # None until it has been looked up


@dataclass(frozen=True)
class _Decided:
    state: State
    evidence: Evidence
    plan: Plan


@dataclass(frozen=True)
class Pipeline:
    knowledge: Knowledge
    understand: Understander
    standalone: Callable[[Heard, State, bool], list[str]]  # understanding.questions
    retrieve: Retriever
    recognise: Callable[[Shortlist], list[Judged] | None]  # retrieval.judge, like the next
    judge: Callable[[Shortlist, Effort], list[Judged]]
    decider: Decider
    writer: ReplyWriter
    actions: ActionRunner
    rasa: RasaBridge | None = None

    async def __call__(
        self, state: State, text: str, now: datetime, effects: Effects, trace: Trace
    ) -> tuple[State, Reply]:
        if self.rasa:
            state, restarted = await self.rasa.begin(state, text)
            if restarted:
                return state, restarted
        # A yes in other words than the button's is heard by a second network too.
        turn = await workload.lane_for(text, needs_a_network=state.is_confirming)(self._begin, state, text, now, trace)
        if isinstance(turn, _Undecided):
            trace.effort = workload.effort(text)
            turn = await workload.lane_for(text, True)(self._judge_and_decide, turn, trace)
        state, plan = turn.state, turn.plan
        while not isinstance(plan, Reply):
            state, plan = await self._carry_out(plan, state, turn.evidence, effects, trace)
        if self.rasa:
            self.rasa.said(state, plan)
            plan.custom = trace.custom
        return state, plan

    def may_be_quick(self, state: State, text: str) -> bool:
        return not self.rasa and workload.lane_for(text, state.is_confirming) is workload.QUICK

    def quickly(self, state: State, text: str, now: datetime, trace: Trace) -> tuple[State, Reply] | None:
        """The whole turn, if it needs no search of the documents, no judge, no generator and no action."""
        turn = self._understand(state, text, now, trace)
        return (turn.state, turn.plan) if isinstance(turn, _Decided) and isinstance(turn.plan, Reply) else None

    def _begin(self, state: State, text: str, now: datetime, trace: Trace) -> _Undecided | _Decided:
        turn = self._understand(state, text, now, trace)
        return turn if isinstance(turn, _Decided) else self._look_up(turn, trace)

    def _understand(self, state: State, text: str, now: datetime, trace: Trace) -> _Undecided | _Decided:
        with trace.timing("understand"):
            text, command = payloads.pressed(state, text, self.knowledge)
            state.language = locales.conversation_language(state.language, text, self.knowledge.content.languages)
            message = trace.message = self.understand.analysis(text, now, state.language)
            heard = self.understand.without_a_model(message, state, command)
        if not heard and (recognised := self._recognise_before_acts(state, message, trace)):
            return recognised
        with trace.timing("understand"):
            heard = heard or self.understand(message, state)
        turn = _Undecided(state, message, heard, None)
        return turn if gathering.needs_looking_up(heard, state, self.knowledge) else self._decide(turn, [], trace)

    def _look_up(self, turn: _Undecided, trace: Trace) -> _Undecided | _Decided:
        heard = turn.heard
        with trace.timing("retrieve"):
            turn = replace(turn, shortlist=(shortlist := self.retrieve(turn.message)))
        judged = None if gathering.needs_rewriting(heard, shortlist) else self.recognise(shortlist)
        if judged is None and gathering.needs_judging(heard, shortlist):
            return turn
        return self._decide(turn, [Finding(heard.text, heard.acts.kind, judged or [], shortlist.question)], trace)

    def _recognise_before_acts(self, state: State, message: Analysis, trace: Trace) -> _Decided | None:
        """A question that is plainly one of the author's needs only the encoder."""
        if not gathering.may_be_recognised(message, state) or self.understand.foreign_language(message):
            return None
        with trace.timing("retrieve"):
            judged = self.recognise(shortlist := self.retrieve(message, passages=0))
        if not judged:
            return None
        turn = _Undecided(state, message, self.understand.as_question(message), shortlist)
        return self._decide(turn, [Finding(message.text, turn.heard.acts.kind, judged, shortlist.question)], trace)

    def _judge_and_decide(self, turn: _Undecided, trace: Trace) -> _Decided:
        heard, questions = turn.heard, [turn.heard.text]
        if turn.shortlist and gathering.needs_rewriting(heard, turn.shortlist):
            with trace.timing("rewrite"):
                questions = self.standalone(heard, turn.state, trace.effort == Effort.FULL)
        findings = [self._finding(question, turn, trace) for question in questions]
        may_read_again = trace.effort == Effort.FULL and gathering.may_have_leaned(heard, turn.state, findings)
        if may_read_again and (question := with_the_earlier_subject(heard, turn.state)) not in ("", *questions):
            findings = [gathering.better_reading(findings[0], self._finding(question, turn, trace))]
        return self._decide(turn, findings, trace)

    def _finding(self, question: str, turn: _Undecided, trace: Trace) -> Finding:
        shortlist, kind = turn.shortlist, turn.heard.acts.kind
        if question != turn.heard.text or not shortlist:
            with trace.timing("retrieve"):
                shortlist = self.retrieve(turn.message.of(question))
                kind = self.understand.read_acts("", question).kind
        with trace.timing("judge"):
            judged = self.recognise(shortlist)
            if judged is None:
                judged = self.judge(shortlist, trace.effort)
        return Finding(question, kind, judged, shortlist.question)

    def _decide(self, turn: _Undecided, findings: list[Finding], trace: Trace) -> _Decided:
        with trace.timing("understand"):
            evidence = trace.evidence = gathering.evidence(
                turn.message,
                turn.heard,
                turn.state,
                self.knowledge,
                turn.shortlist,
                findings,
                self.understand.read_slots,
            )
            if self.rasa:
                self.rasa.heard(turn.state, turn.message, evidence)
        with trace.timing("decide"):
            state, plan = self.decider.decide(turn.state, evidence)
        return _Decided(state, evidence, plan)

    async def _carry_out(
        self,
        plan: RunAction | Validate | Answer | Summarise | Chat,
        state: State,
        evidence: Evidence,
        effects: Effects,
        trace: Trace,
    ) -> tuple[State, Plan]:
        if isinstance(plan, RunAction):
            outcome = await effects.act(plan.skill.idempotent, functools.partial(self.actions.run, plan.skill, state))
        elif isinstance(plan, Validate):
            outcome = await self.actions.validate(plan.skill, state)
        if isinstance(plan, RunAction | Validate):
            trace.custom += outcome.custom
            return self.decider.after_action(state, evidence, plan, outcome)
        writer = self.writer
        if not isinstance(plan, Answer) and workload.effort(evidence.heard.text) != Effort.FULL:
            writer = replace(writer, generator=None)
        with workload.WRITING:
            if isinstance(plan, Answer):
                say = Wording(evidence.heard.language, self.knowledge.content)
                written = await writer.answer(plan, state.history, say, trace)
                if written.reply.writer in ("transformer", "remote"):
                    effects.delta(0, written.reply.text)
            elif isinstance(plan, Summarise):
                written = await writer.summary(plan)
            else:
                written = await writer.chat(plan, state.last.text if state.last else "", effects.delta)
        return self.decider.after_writing(state, evidence, written)
