"""Guesses at the next tokens, for speculative decoding. A wrong guess costs time and nothing else."""

from collections.abc import Sequence

from models.ngram import NgramModel
from models.vocabulary import END, Codec


def _as_text(tokens: Sequence[int]) -> str:
    """One character for each token, so that str.find can search token sequences."""
    return "".join(map(chr, tokens))


class PassageDrafter:
    """For replies of the form SPAN, separator, then the passage's sentence that holds the span."""

    def __init__(self, sentences: Sequence[Sequence[int]], separator: Sequence[int], refusal: Sequence[int]) -> None:
        self._sentences = [_as_text([*sentence, END]) for sentence in sentences]
        self._separator, self._refusal = _as_text(separator), _as_text([*refusal, END])

    def __call__(self, reply: list[int]) -> list[int]:
        return [ord(token) for token in self._guess(_as_text(reply))] if reply else []

    def _guess(self, reply: str) -> str:
        if self._refusal.startswith(reply):
            return self._refusal[len(reply) :]
        span, separated, written = reply.partition(self._separator)
        if not separated:
            begun = next((n for n in range(1, len(self._separator)) if reply.endswith(self._separator[:n])), 0)
            return self._continue(reply, self._sentences)[:7] if not begun else self._after(reply[:-begun], "")[begun:]
        return self._after(span, written)[len(self._separator) :]

    def _after(self, span: str, written: str) -> str:
        likeliest = sorted(self._sentences, key=lambda sentence: (span not in sentence, span[1:] not in sentence))
        return self._separator + (self._continue(written, likeliest) if written else "".join(likeliest[:1]))

    def _continue(self, written: str, sentences: list[str]) -> str:
        for length in (8, 4, 3, 2, 1):
            for sentence in sentences:
                if (at := sentence.find(tail := written[-length:])) >= 0:
                    return sentence[at + len(tail) :]
        return ""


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
