"""One turn: understand, retrieve, judge, decide, carry out, verify.

A step is skipped when an earlier one is certain. Such a turn stays on the quick threads, and never waits for a judge.
"""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bot import workload
from bot.answers.writer import ReplyWriter
from bot.content import locales
from bot.content.skills import CONFIRM, Skill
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
from bot.understanding.understand import Understander
from bot.workload import Effort
from nlu.analysis import Analysis


class Effects(Protocol):
    """How a turn reaches the world before it is stored."""

    def delta(self, offset: int, text: str) -> None: ...

    async def act(self, idempotent: bool, run: Callable[[str], Awaitable[Outcome]]) -> Outcome:
        """Calls `run` with an idempotency key, unless an earlier attempt at this turn already has."""


class ActionRunner(Protocol):
    async def run(self, skill: Skill, state: State, key: str) -> Outcome: ...

    async def validate(self, skill: Skill, state: State) -> Outcome: ...


@dataclass(frozen=True)
class _Understood:
    state: State
    message: Analysis
    heard: Heard
    shortlist: Shortlist | None  # None if there is nothing to look up


@dataclass(frozen=True)
class _Decided:
    state: State
    evidence: Evidence
    plan: Plan


@dataclass(frozen=True)
class Pipeline:
    knowledge: Knowledge
    understand: Understander
    standalone: Callable[[str, State, str, bool], list[str]]
    retrieve: Callable[[Analysis], Shortlist]
    judge_at_sight: Callable[[Shortlist], list[Judged] | None]
    judge: Callable[[Shortlist, bool], list[Judged]]
    decider: Decider
    writer: ReplyWriter  # it holds the verifier
    actions: ActionRunner
    rasa: RasaBridge | None = None

    async def __call__(
        self, state: State, text: str, now: datetime, effects: Effects, trace: Trace
    ) -> tuple[State, Reply]:
        if self.rasa:
            state, restarted = await self.rasa.begin(state, text)
            if restarted:
                return state, restarted
        # A yes in other words than the button's is heard by the larger network too.
        is_confirming = bool(state.forms) and state.forms[-1].asking == CONFIRM
        turn = await workload.lane_for(text, is_confirming)(self._begin, state, text, now, trace)
        if isinstance(turn, _Understood):
            trace.effort = workload.effort(text)
            turn = await workload.lane_for(text, True)(self._judge_and_decide, turn, trace)
        state, plan = turn.state, turn.plan
        while not isinstance(plan, Reply):
            state, plan = await self._carry_out(plan, state, turn.evidence, effects, trace)
        if self.rasa:
            self.rasa.said(state, plan)
            plan.custom = trace.custom
        return state, plan

    def _begin(self, state: State, text: str, now: datetime, trace: Trace) -> _Understood | _Decided:
        with trace.timing("understand"):
            text, command = payloads.pressed(state, text, self.knowledge)
            state.language = locales.conversation_language(state.language, text, self.knowledge.content.languages)
            message = trace.message = self.understand.analysis(text, now, state.language)
            heard = self.understand(message, state, command)
        if not gathering.needs_looking_up(heard, state, self.knowledge):
            return self._decide(_Understood(state, message, heard, None), [], trace)
        with trace.timing("retrieve"):
            turn = _Understood(state, message, heard, shortlist := self.retrieve(message))
        judged = None if gathering.needs_rewriting(heard, shortlist) else self.judge_at_sight(shortlist)
        if judged is None and not gathering.needs_judging(heard, shortlist):
            judged = []
        return turn if judged is None else self._decide(turn, [Finding(text, heard.acts.kind, judged)], trace)

    def _judge_and_decide(self, turn: _Understood, trace: Trace) -> _Decided:
        heard, findings = turn.heard, []
        questions, uses_generator = [heard.text], trace.effort == Effort.FULL
        if turn.shortlist and gathering.needs_rewriting(heard, turn.shortlist):
            with trace.timing("rewrite"):
                questions = self.standalone(heard.text, turn.state, heard.language, uses_generator)
        for question in questions:
            shortlist, kind = turn.shortlist, heard.acts.kind
            if question != heard.text or not shortlist:
                with trace.timing("retrieve"):
                    shortlist, kind = (
                        self.retrieve(turn.message.of(question)),
                        self.understand.read_acts("", question).kind,
                    )
            if trace.effort == Effort.SHORT_LIST:
                shortlist = shortlist.shortened(3)  # with fewer rivals, the best would seem surer than it is
            with trace.timing("judge"):
                judged = self.judge_at_sight(shortlist)
                findings.append(
                    Finding(
                        question,
                        kind,
                        self.judge(shortlist, uses_generator and heard.language == "en") if judged is None else judged,
                    )
                )
        return self._decide(turn, findings, trace)

    def _decide(self, turn: _Understood, findings: list[Finding], trace: Trace) -> _Decided:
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
        if isinstance(plan, Answer):
            written = await self.writer.answer(
                plan, state.history, Wording(evidence.heard.language, self.knowledge.content), trace
            )
            if written.reply.writer in ("transformer", "remote"):
                effects.delta(0, written.reply.text)
        elif isinstance(plan, Summarise):
            written = await self.writer.summary(plan)
        else:
            written = await self.writer.chat(plan, state.last.text if state.last else "", effects.delta)
        return self.decider.after_writing(state, evidence, written)
