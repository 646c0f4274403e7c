"""What a small-talk sentence may say."""

import re
from collections.abc import Sequence

from bot.content.prompts import SMALL_TALK
from models.pairs import pair_model, sigmoid
from nlu.tokens import content_words, words

_MOST_WORDS = 22
_CIVIL = 0.9  # the chance from which a sentence passes; a stock reply stands in for one that does not


def specifics(sentence: str) -> list[str]:
    """Numbers, addresses and names: what must never be made up, or spliced into another sentence."""
    return re.findall(r"\S*[\d@]\S*|(?<=[\w,] )(?!I\b)[^\W\d_a-zà-ÿ][\w-]*", sentence)


def _without_name(sentence: str, name: str) -> str:
    return re.sub(rf",? ?\b{re.escape(name)}\b", "", sentence) if name else sentence


def _is_copied(sentence: str, replies: Sequence[str]) -> bool:
    said = " ".join(words(sentence))
    return bool(said) and any(f" {said} " in f" {' '.join(words(reply))} " for reply in replies)


def _runs(text: str, length: int) -> set[tuple[str, ...]]:
    said = words(text)
    return set(zip(*(said[offset:] for offset in range(length)), strict=False))


def _flaw(sentence: str, said: Sequence[str]) -> str | None:
    if specifics(sentence) or "<unk>" in sentence:
        return "holds a number or a name of its own"
    echoed = set(content_words(sentence)) & {word for text in said for word in content_words(text)}
    if len(echoed) > 2 or any(_runs(sentence, 4) & _runs(text, 4) for text in said):
        return "echoes the user"
    if len(words(sentence)) > _MOST_WORDS or len(_runs(sentence, 3)) < len(words(sentence)) - 2:
        return "repeats itself"
    return None if sentence.endswith((".", "!", "?")) else "unfinished"


def chance_of_civility(sentence: str) -> float:
    """That it is a civil reaction or question, which claims and promises nothing."""
    reader = pair_model("acts")
    return float(sigmoid(reader.read(SMALL_TALK, sentence).logits[0, reader.outputs.index("civil")]))


def chat_objection(sentence: str, said: Sequence[str], name: str, material: Sequence[str]) -> str | None:
    """Why a sentence may not be shown. `said` is the user's text; `material`, replies that the bot was given."""
    bare = _without_name(sentence, name)
    if _is_copied(bare, material):
        return None
    if flaw := _flaw(bare, said):
        return flaw
    return None if chance_of_civility(bare) >= _CIVIL else "is rude, or states or promises something"
