"""A text-to-text network that is loaded once and shared: it writes, and it answers yes or no."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from models import runtime
from models.drafting import CopyingDrafter
from models.engine import Engine, Overloaded, Request
from models.hub import model_file
from models.vocabulary import END, Codec, Vocabulary

MAX_PROMPT = 480


class Unavailable(Exception):
    """The network is loading, overloaded, past its deadline or broken."""


class TextNetwork:
    def __init__(self, model: str, adapters: Sequence[Path], queue: int, deadline_seconds: float) -> None:
        self.model, self.adapters, self.deadline_seconds = model, list(adapters), deadline_seconds
        self._queue = queue
        self._loaded: tuple[Vocabulary, Engine] | None = None

    def load(self) -> None:
        if not self._loaded:
            vocabulary = Vocabulary(model_file(self.model, "spiece.model"))
            self._loaded = vocabulary, Engine(runtime.converted("generator", self.model, self.adapters), self._queue)

    @property
    def _parts(self) -> tuple[Vocabulary, Engine]:
        if not self._loaded:
            raise Unavailable("still loading")
        return self._loaded

    def codec(self) -> Codec:
        return self._parts[0].codec()

    def submit(self, request: Request) -> Future[list[int]]:
        request.deadline = time.monotonic() + self.deadline_seconds
        try:
            return self._parts[1].submit(request)
        except Overloaded as error:
            raise Unavailable("overloaded") from error

    def log_odds(self, prompts: Sequence[str]) -> list[float]:
        """Of "yes" against "no" as the first word of each reply. It blocks."""
        vocabulary = self._parts[0]
        yes, no = vocabulary.first_piece("yes"), vocabulary.first_piece("no")
        requests = [Request([*vocabulary.pieces.encode(prompt)[-MAX_PROMPT:], END], limit=1) for prompt in prompts]
        for result in [self.submit(request) for request in requests]:
            _awaited(result)
        return [float(own[yes] - own[no]) for request in requests if (own := request.opening_logits) is not None]

    def write(self, prompt: str, copied_from: Sequence[str], limit: int = 64) -> str:
        """Empty if it did not finish. It blocks."""
        codec = self.codec()
        drafter = CopyingDrafter([codec.encode(text) for text in copied_from])
        tokens = _awaited(self.submit(Request(encoded_prompt(codec, prompt), limit, drafter=drafter)))
        return codec.decode(tokens) if tokens[-1] == END else ""


def encoded_prompt(codec: Codec, text: str) -> list[int]:
    """If it is too long, the start goes: the question is at the end."""
    return [*codec.encode(text)[-MAX_PROMPT:], END]


def _awaited(result: Future[list[int]]) -> list[int]:
    try:
        return result.result()
    except Exception as error:
        raise Unavailable(type(error).__name__) from error
