"""Recognises what steers a conversation in any bot: greetings, yes and no, cancel, go back."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from bot import builtin
from models.weights import Array
from nlu.tokens import words

SOCIAL = ("greet", "thanks", "goodbye", "bot_identity", "help")
_PARAPHRASE = 0.7  # the cosine at which a rewording counts
_RESERVATION = re.compile(
    r"\b(?:but|except|not|no|t|wait|change|instead|although|though|actually|if|unless|cancel|pero|mais|aber)\b"
)
_QUESTION = re.compile(
    r"^(?:(?:and|but|so|also|ok|okay|wait|oh|hi|hello|hey|sorry|first|actually|btw|by the way|before that) )*"
    r"(?:what(?! an? )|whats|when|where|who|whom|whose|which|why|how|is|are|was|were|do|does|did|can|could|will|would|should|have you|tell me|explain) "
)


def plain(text: str) -> str:
    return " ".join(words(text.replace("'", "").replace("’", ""))) or text.strip()


def is_question(text: str) -> bool:
    return "?" in text or "¿" in text or bool(_QUESTION.match(" ".join(words(text))))


@functools.cache
def _examples(language: str) -> dict[str, str]:
    """English and the conversation's language, and a greeting or thanks in any."""
    return {
        plain(example): act
        for code in builtin.LANGUAGES
        for act, examples in builtin.phrases(code)["acts"].items()
        for example in examples.split("|")
        if code in ("en", language) or act in ("greet", "thanks", "goodbye")
    }


@functools.cache
def _fillers(language: str) -> re.Pattern[str]:
    listed = "|".join(builtin.phrases(code).get("fillers", "please") for code in ("en", language))
    return re.compile(rf"\b(?:{'|'.join(map(plain, listed.split('|')))})\b")


def literal_act(text: str, language: str) -> str | None:
    """The act that the whole message spells, politeness and one typo aside."""
    known, said = _examples(language), plain(text)
    bare = " ".join(_fillers(language).sub("", said).split())
    if act := known.get(said) or known.get(bare):
        return act
    clauses = [known.get(plain(clause)) for clause in re.split(r"[,.!;]+", text) if clause.strip()]
    if len(clauses) > 1 and all(clauses):  # "no, cancel that" cancels, and "yes, thanks" is a yes
        return max(reversed(clauses), key=lambda act: (act not in (*SOCIAL, "yes", "no"), act not in SOCIAL))
    near = process.extractOne(bare, list(known), scorer=OSA.distance, score_cutoff=1) if len(bare) > 5 else None
    return known[near[0]] if near else None


def opening_answer(text: str, language: str) -> str | None:
    """ "yes" or "no" if the message opens with one. A yes with a reservation is none."""
    known, said = _examples(language), plain(text).split()
    for length in (4, 3, 2, 1):
        if (act := known.get(" ".join(said[:length]))) in ("yes", "no"):
            reserved = _RESERVATION.search(" ".join(words(" ".join(text.split()[length:])))) or "?" in text
            return None if act == "yes" and (reserved or said[0] in ("i", "we")) else act
    return None


@dataclass(frozen=True)
class ActIndex:
    """Catches rewordings of the English examples. Yes and no are too alike to tell apart this way."""

    vectors: Array

    @staticmethod
    @functools.cache
    def examples() -> list[tuple[str, str]]:
        acts = builtin.phrases("en")["acts"]
        return [
            (text, act)
            for act, listed in acts.items()
            for text in listed.split("|")
            if " " in text and act not in ("yes", "no")
        ]

    @classmethod
    def fit(cls, encode: Callable[[Sequence[str]], Array]) -> Self:
        return cls(encode([text for text, _ in cls.examples()]))

    def __call__(self, vector: Array) -> tuple[str | None, float]:
        similarity = self.vectors @ vector
        best = int(np.argmax(similarity))
        act, closeness = self.examples()[best][1], float(similarity[best])
        return act if closeness >= _PARAPHRASE + 0.1 * (
            act in ("cancel", "restart")
        ) else None, closeness  # those two lose answers
