"""What a bot's dialogues, and the built-in small talk, offer for a message."""

import functools
from dataclasses import replace

import numpy as np

from bot import builtin
from bot.content.material import AGENTS_WORK, HELD_BACK, Exchange, FaqEntry, ReplyGroup, Topic, with_stand_ins
from bot.content.skills import Skill, Slot
from bot.dialogue.built_ins import social_skill
from bot.dialogue.evidence import Finding, Heard, Learned, Talk
from bot.dialogue.state import State
from bot.retrieval.judge import NEAREST, SETTLED, chance_alone
from bot.retrieval.knowledge import Knowledge
from bot.understanding import assign
from bot.understanding.marks import SlotReader
from models.encoder import STOCK_ENCODER, sentence_encoder
from models.weights import Array
from nlu import masking
from nlu.analysis import Analysis, is_english

_NEAR_REPLIES = 8
# Cosines with a prompt in the dialogues: the same thing said, nearly, and on the same subject.
_SAME, _NEAR, _RELATED = 0.85, 0.72, 0.45
_WORTH_JUDGING = 0.3  # the cosine below which no time is spent on a reply
_JUDGED, _PROMPTS, _COMPARED = 6, 4, 200  # groups of replies; the messages that stand for each, and of how many
_FOR_THE_ANSWER, _FOR_AN_OPENING = 2, 20  # what a cosine counts for, beside the history's log-chance
_FOR_GIVING_UP = 0.25  # what "only a person can do that" counts for, beside a reply
_AS_NEAR = 0.1  # prompts this much further off than the nearest still count


@functools.lru_cache(2048)
def _vector(encoder: str, text: str) -> Array:
    return sentence_encoder(encoder).encode(text).vector


@functools.lru_cache(2048)
def _as_logged(text: str) -> str:
    """With the same stand-ins for names and numbers as the dialogues' messages were given."""
    [(_, masked)] = masking.masked([("user", text)], greetings=builtin.greetings())
    return with_stand_ins(masked)


def offers(
    message: Analysis, heard: Heard, finding: Finding | None, state: State, knowledge: Knowledge, reader: SlotReader
) -> Talk:
    may_go_unanswered = finding is not None and all(own.chance < SETTLED for own in finding.judged)
    content = knowledge.content
    is_remark = not heard.acts.is_seeking and not social_skill(heard.acts)
    mood = message.sentiment.label if (is_remark or may_go_unanswered) and is_english(message.text) else "neutral"
    if not (is_remark or content.reply_groups):
        return Talk(mood=mood)
    is_encoded = content.encoder == STOCK_ENCODER and not heard.acts.is_literal
    vector = message.encoded.vector if is_encoded else _vector(content.encoder, message.text)
    similarity = knowledge.indexes.small_talk @ vector
    stock = [(float(similarity[row]), knowledge.small_talk[row]) for row in np.argsort(-similarity)[:_NEAR_REPLIES]]
    if not content.reply_groups:
        return Talk(None, stock, mood)
    groups = [_group_of(reply, knowledge) for _, reply in state.dialogue]
    # One aside does not end a dialogue.
    recent = [content.reply_groups[own] for own in groups[-2:] if own != HELD_BACK and not state.forms]
    learned = _learned(
        heard, finding.question if finding else heard.text, state, knowledge, groups, recent[-1] if recent else None
    )
    is_asked = recent and groups[-1] != HELD_BACK and recent[-1].remembers
    answer = _answer(recent[-1], message, heard, reader) if is_asked else {}
    return Talk(learned, stock, mood, answer)


def _group_of(reply: str, knowledge: Knowledge) -> int:
    """A built-in greeting stands for the agents' own, and a reply of the nearest grade for the one that it quotes."""
    if (quoted := reply.partition("\n\n")[2]) and quoted in knowledge.group_of:
        return knowledge.group_of[quoted]
    if reply in knowledge.group_of or reply == AGENTS_WORK:
        return knowledge.group_of.get(reply, HELD_BACK)
    similarity = knowledge.indexes.replies.wordings @ _vector(knowledge.content.encoder, reply)
    return int(similarity.argmax()) if similarity.max() >= _SAME else HELD_BACK


def _learned(
    heard: Heard, question: str, state: State, knowledge: Knowledge, groups: list[int], last: ReplyGroup | None
) -> Learned | None:
    """The history chooses among the replies. Whether any fits is for the nearest prompts, and the judge, to say."""
    content, model = knowledge.content, knowledge.indexes.replies
    messages = [*map(_as_logged, [*(said for said, _ in state.dialogue), heard.text[:400]])]
    vectors = np.array([_vector(content.encoder, text) for text in messages])
    vector = vectors[-1]
    chances, similarity = model.chances(messages, vectors, groups), model.prompts @ vector
    if AGENTS_WORK in knowledge.group_of:  # it stands for many replies, and would outvote any one
        chances[knowledge.group_of[AGENTS_WORK]] *= 0 if social_skill(heard.acts) else _FOR_GIVING_UP
    closeness = np.zeros(len(chances))
    np.maximum.at(closeness, model.groups, similarity)
    is_seeking = heard.acts.is_seeking
    is_open = last is not None and last.is_question and groups[-1] != HELD_BACK
    goes_on = last is not None and last.is_followed and (is_open or closeness.max() > _RELATED)
    is_answer = goes_on and not (is_seeking and closeness[chances.argmax()] < closeness.max() - 2 * _AS_NEAR)
    history = np.log(chances + 0.01)  # smoothed, so that it rules nothing out
    if is_answer:
        group = int((history + _FOR_THE_ANSWER * closeness).argmax())
    else:  # where the history settles nothing, the nearer prompt does
        is_near = closeness >= closeness.max() - _AS_NEAR
        group = int(np.where(is_near, history + _FOR_AN_OPENING * closeness, -np.inf).argmax())

    def exchanges(group: int) -> list[Exchange]:
        """The nearest few that are not the same thing again, as most of a busy log's are."""
        rows, kept = np.flatnonzero(model.groups == group), list[int]()
        for row in rows[np.argsort(-similarity[rows])[:_COMPARED]].tolist():
            if len(kept) < _PROMPTS and all(model.prompts[row] @ model.prompts[other] < _NEAR for other in kept):
                kept.append(row)
        return [content.exchanges[row] for row in kept]

    own, near = content.reply_groups[group], float(closeness[group])
    if is_answer and not is_seeking:
        return Learned(own.text, 1.0, near, is_expected=True)
    if near > _SAME:
        return Learned(
            own.text if own.is_question or is_answer else exchanges(group)[0].reply, near, near, is_expected=False
        )
    if not is_seeking:
        return Learned(own.text, near, near, is_expected=False) if near >= _NEAR else None
    # A reply may hold the answer to a question that nobody in the logs asked.
    related = np.maximum(closeness, model.wordings @ _vector(content.encoder, _as_logged(question[:400])))
    judged = []
    for other in dict.fromkeys([group, *np.argsort(-related)[:_JUDGED].tolist()]):
        if related[other] >= _WORTH_JUDGING or is_answer:
            reply, prompts = content.reply_groups[other], [exchange.message for exchange in exchanges(other)]
            chance = chance_alone(question, _as_topic(reply, prompts), content.encoder != STOCK_ENCODER)
            judged.append(Learned(reply.text, chance, float(closeness[other]), is_expected=False))
    if is_answer and judged[0].chance >= NEAREST:  # the history speaks for it too
        return replace(judged[0], chance=1.0)
    return max(judged, key=lambda learned: learned.chance, default=None)


def _as_topic(reply: ReplyGroup, prompts: list[str]) -> Topic:
    """A reply that asks, or that does something, answers nothing itself."""
    if reply.is_question or reply.text == AGENTS_WORK:
        return Skill(name=min(prompts, key=len)[:60], examples=prompts)
    return FaqEntry(questions=prompts, answer=reply.text)


def _answer(asked: ReplyGroup, message: Analysis, heard: Heard, reader: SlotReader) -> dict[str, str]:
    if heard.acts.is_seeking or heard.acts.is_literal:
        return {}
    slot = Slot(type=asked.answer_type, ask=asked.text)
    found = assign.answer_to(asked.remembers, slot, message, heard.acts, reader)
    return {asked.remembers: str(found.readings[0])[:200]} if found else {}
