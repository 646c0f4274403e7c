"""What a bot's dialogues, and the built-in small talk, offer for a message."""

import functools

import numpy as np

from bot.content.material import AGENTS_WORK, HELD_BACK, FaqEntry, ReplyGroup
from bot.content.skills import Skill, Slot
from bot.dialogue.built_ins import social_skill
from bot.dialogue.evidence import Heard, Learned, Talk
from bot.dialogue.state import State
from bot.retrieval.judge import chance_alone
from bot.retrieval.knowledge import Knowledge
from bot.understanding import assign
from bot.understanding.marks import SlotReader
from models.encoder import STOCK_ENCODER, sentence_encoder
from models.weights import Array
from nlu.analysis import Analysis, is_english

_NEAR_REPLIES = 8
# Cosines with a prompt in the dialogues: the same thing said, nearly, and worth asking the judge about.
_SAME, _NEAR, _RELATED = 0.85, 0.72, 0.45
_FOR_GIVING_UP = 0.25
_AS_NEAR = 0.1  # prompts this much further off than the nearest still count


@functools.lru_cache(2048)
def _vector(encoder: str, text: str) -> Array:
    return sentence_encoder(encoder).encode(text).vector


def offers(message: Analysis, heard: Heard, state: State, knowledge: Knowledge, reader: SlotReader) -> Talk:
    content = knowledge.content
    is_remark = not heard.acts.is_seeking and not social_skill(heard.acts)
    if not (is_remark or content.reply_groups):
        return Talk()
    is_encoded = content.encoder == STOCK_ENCODER and not heard.acts.is_literal
    vector = message.encoded.vector if is_encoded else _vector(content.encoder, message.text)
    # Only a remark in English gets small talk.
    mood = message.sentiment.label if is_remark and is_english(message.text) else "neutral"
    similarity = knowledge.indexes.small_talk @ vector
    stock = [(float(similarity[row]), knowledge.small_talk[row]) for row in np.argsort(-similarity)[:_NEAR_REPLIES]]
    if not content.reply_groups:
        return Talk(None, stock, mood)
    groups = [_group_of(reply, knowledge) for _, reply in state.dialogue]
    # One aside does not end a dialogue.
    recent = [content.reply_groups[own] for own in groups[-2:] if own != HELD_BACK and not state.forms]
    learned = _learned(vector, heard, state, knowledge, groups, recent[-1] if recent else None)
    is_asked = recent and groups[-1] != HELD_BACK and recent[-1].remembers
    answer = _answer(recent[-1], message, heard, reader) if is_asked else {}
    return Talk(learned, stock, mood, answer)


def _group_of(reply: str, knowledge: Knowledge) -> int:
    """A built-in greeting stands for the agents' own."""
    if reply in knowledge.group_of or reply == AGENTS_WORK:
        return knowledge.group_of.get(reply, HELD_BACK)
    similarity = knowledge.indexes.replies.wordings @ _vector(knowledge.content.encoder, reply)
    return int(similarity.argmax()) if similarity.max() >= _SAME else HELD_BACK


def _learned(
    vector: Array, heard: Heard, state: State, knowledge: Knowledge, groups: list[int], last: ReplyGroup | None
) -> Learned | None:
    """The history chooses among the replies. Whether any fits is for the nearest prompts, and the judge, to say."""
    content, model = knowledge.content, knowledge.indexes.replies
    earlier = [_vector(content.encoder, said) for said, _ in state.dialogue]
    chances, similarity = model.chances(np.array([*earlier, vector]), groups), model.prompts @ vector
    if AGENTS_WORK in knowledge.group_of:  # it stands for many replies, and would outvote any one
        chances[knowledge.group_of[AGENTS_WORK]] *= _FOR_GIVING_UP
    closeness = np.zeros(len(chances))
    np.maximum.at(closeness, model.groups, similarity)
    is_seeking = heard.acts.is_seeking
    is_open = last is not None and last.is_question and groups[-1] != HELD_BACK
    goes_on = last is not None and last.is_followed and (is_open or closeness.max() > _RELATED)
    is_answer = goes_on and not (is_seeking and closeness[chances.argmax()] < closeness.max() - 2 * _AS_NEAR)
    if not is_answer and closeness.max() < (_RELATED if is_seeking else _NEAR):
        return None
    if is_answer:
        group = int(chances.argmax())
    else:  # where the history settles nothing, the nearer prompt does
        is_near = closeness >= closeness.max() - _AS_NEAR
        group = int(np.where(is_near, np.log(chances + 0.01) + 20 * closeness, -np.inf).argmax())
    rows = np.flatnonzero(model.groups == group)
    nearest = [content.exchanges[row] for row in rows[np.argsort(-similarity[rows])[:4]]]
    own, near = content.reply_groups[group], float(closeness[group])
    text = nearest[0].reply if near > _SAME and not own.is_question and not is_answer else own.text
    is_expected = is_answer and not is_seeking
    if is_expected or not is_seeking or near > _SAME:
        return Learned(text, 1.0 if is_expected else near, near, is_expected)
    prompts = [exchange.message for exchange in nearest]
    is_task = own.is_question or text == AGENTS_WORK
    source = Skill(name=prompts[0][:60], examples=prompts) if is_task else FaqEntry(questions=prompts, answer=text)
    return Learned(text, chance_alone(heard.text, source, content.encoder != STOCK_ENCODER), near, False)


def _answer(asked: ReplyGroup, message: Analysis, heard: Heard, reader: SlotReader) -> dict[str, str]:
    if heard.acts.is_seeking or heard.acts.is_literal:
        return {}
    slot = Slot(type=asked.answer_type, ask=asked.text)
    found = assign.answer_to(asked.remembers, slot, message, heard.acts, reader)
    return {asked.remembers: str(found.readings[0])[:200]} if found else {}
