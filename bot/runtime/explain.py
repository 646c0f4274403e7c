"""One turn's trace, for the studio's try-it pane. No action is run."""

import asyncio
from typing import Any, get_args

from bot.content.material import topic_label
from bot.content.passages import Passage
from bot.dialogue.acts import Act
from bot.dialogue.events import Refusal
from bot.dialogue.evidence import Evidence
from bot.dialogue.plans import Outcome
from bot.dialogue.state import Reply, State
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from bot.trace import Trace


async def explain(assistant: Assistant, state: State, text: str) -> dict[str, Any]:
    conversation, trace = Conversation(assistant), Trace()
    conversation.state, conversation.pretended = state, Outcome()
    with trace.timing("the whole turn"):
        reply = await conversation.say(text, trace)
    message, evidence = trace.message, trace.evidence
    if not message or not evidence:
        raise Refusal("bad_request", "That is a command. Press “Start again” instead.")
    message.intent = evidence.intent
    analysis = await asyncio.to_thread(message.to_json)  # with the parts that this turn had no use for
    topics, passages = [], []
    for own in (own for finding in evidence.findings for own in finding.judged):
        if isinstance(source := own.candidate.source, Passage):
            passages.append([f"{source.file}: {source.heading}", round(own.chance, 2)])
        else:
            topics.append([topic_label(source), round(own.chance, 2)])
    acts = evidence.heard.acts
    return {
        "reply": reply.model_dump(),
        "state": conversation.state.model_dump(),
        "analysis": analysis,
        "tree": message.tree.svg() if message.tree else "",
        "acts": [[act, round(acts[act], 2)] for act in get_args(Act) if acts[act] >= 0.1],
        "questions": [[finding.question, finding.kind] for finding in evidence.findings],
        "topics": topics,
        "passages": passages,
        "why": _why(evidence, reply, assistant)
        + (f" The verifier stopped {trace.rejected}." if trace.rejected else ""),
        "attention": trace.attention,
        "timings": {step: round(spent, 1) for step, spent in trace.milliseconds.items()},
    }


def _why(evidence: Evidence, reply: Reply, assistant: Assistant) -> str:
    if reply.source == "skill" and reply.skill not in assistant.knowledge.skills:
        return "The message is one that a built-in skill handles."
    if reply.source == "chat":
        return "It is close to a training dialogue, or is small talk."
    if evidence.heard.command or evidence.heard.picked:
        return "It is a grammar's command, or picks an option that was offered."
    judged = evidence.findings[0].judged if evidence.findings else []
    if not judged:
        return "A form is running, and it comes first." if reply.skill else "Nothing was found to judge."
    needed = assistant.settings.understanding.min_confidence
    return f"The best candidate is {judged[0].chance:.0%} likely to answer it. A sure answer takes {needed:.0%}."
