"""Guesses at the next tokens, for speculative decoding. A wrong guess costs time and nothing else."""

from collections.abc import Sequence

from models.ngram import NgramModel
from models.vocabulary import END, Codec


def _as_text(tokens: Sequence[int]) -> str:
    """One character for each token, so that str.find can search token sequences."""
    return "".join(map(chr, tokens))


class CopyingDrafter:
    """Continues the reply as the first of some texts that holds its last few tokens does."""

    def __init__(self, texts: Sequence[Sequence[int]]) -> None:
        self._texts = [_as_text([*text, END]) for text in texts]

    def __call__(self, reply: list[int]) -> list[int]:
        written = _as_text(reply)
        for length in (8, 4, 3, 2, 1) if written else ():
            for text in self._texts:
                if (at := text.find(tail := written[-length:])) >= 0:
                    # A wrong draft costs time, so a short match is trusted less far.
                    return [ord(token) for token in text[at + len(tail) :][: 6 * len(tail)]]
        return []


class NgramDrafter:
    """Continues the reply as the n-gram model would."""

    def __init__(self, model: NgramModel, codec: Codec) -> None:
        self._model, self._codec = model, codec

    def __call__(self, reply: list[int]) -> list[int]:
        if not reply:
            return []
        guess = self._model.complete(self._codec.decode(reply), words=6)
        tokens = [*self._codec.encode(guess.text), *[END] * guess.finished]
        return tokens[len(reply) :][:7] if tokens[: len(reply)] == reply else []
