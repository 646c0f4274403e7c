"""The n-gram writer: small talk without the transformer."""

import random
import zlib

from bot.answers.manners import chat_objection, specifics
from bot.builtin import small_talk_subjects
from bot.dialogue.plans import Chat
from models.ngram import NgramModel, split
from nlu.tokens import sentences

_ALIKE = 0.06  # prompts this much less close than the closest still steer
_TOO_FAR = 0.5  # from any built-in prompt
_TOO_FAR_IN_A_COMPLAINT = 0.7  # a cheerful near miss would be worst there
_BY_MOOD = {
    "negative": [
        "I'm sorry to hear that. Is there anything I can help with?",
        "That sounds hard. What can I do to help?",
    ],
    "neutral": ["I see. Is there anything I can help with?", "All right. What would you like to know?"],
    "positive": [
        "I'm glad to hear that! What can I help with?",
        "That's nice to hear! Is there anything you'd like to know?",
    ],
}


def ngram_reply(chat: Chat, previous: str) -> str:
    """Samples from a model of the replies to the nearest prompts, and keeps the likeliest new sample."""
    if chat.learned:  # splicing it with others would give words that no three conversations share
        return chat.learned
    closest = chat.nearest[0][0] if chat.nearest else 0.0
    steering = [(closeness, reply) for closeness, reply in chat.nearest if closeness >= closest - _ALIKE]
    # A built-in reply may name its prompt's subject, which need not be this message's.
    least = _TOO_FAR_IN_A_COMPLAINT if chat.is_complaint else _TOO_FAR
    replies = [r for c, r in steering if c >= least and small_talk_subjects().get(r, "") in chat.message.lower()]
    replies = replies or _BY_MOOD[chat.mood]
    # A sentence with a number or a name is one token, so it is used whole or not at all.
    sequences = [
        [token for s in sentences(reply) for token in ([f" {s.text}"] if specifics(s.text) else split(s.text))]
        for reply in replies
    ]
    model = NgramModel([sequences[0], *sequences], order=6)
    chance = random.Random(zlib.crc32(f"{chat.message} {previous}".encode()))
    samples = sorted(
        filter(None, (model.sample(chance, 80) for _ in range(6))), key=lambda sample: model.perplexity([sample])
    )
    for text in ("".join(sample).strip() for sample in samples):
        if text != previous and not any(chat_objection(own.text, [], "", replies) for own in sentences(text)):
            return text
    return next((reply for reply in [*replies, *_BY_MOOD[chat.mood]] if reply != previous), replies[0])
