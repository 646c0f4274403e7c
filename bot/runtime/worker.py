"""The program that `workers` starts. It ends when its input does, as it does when the server is killed."""

import pickle
import sys
from contextlib import suppress
from datetime import datetime
from typing import Any

from bot.dialogue.state import State
from bot.retrieval.knowledge import Knowledge, build_path
from bot.runtime.assistant import Assistant
from bot.runtime.workers import SIZE_BYTES, Answered, framed
from bot.trace import Trace
from models import runtime


def _read() -> Any:
    return pickle.loads(sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(SIZE_BYTES))))


def _write(answer: Answered | None) -> None:
    sys.stdout.buffer.write(framed(answer))
    sys.stdout.buffer.flush()


def _answer(assistant: Assistant, state: str, text: str, at: datetime) -> Answered | None:
    trace = Trace()
    with suppress(Exception):  # the server will meet the same error, and report it
        if done := assistant.pipeline.quickly(
            State.model_validate_json(state), text, at.astimezone(assistant.timezone), trace
        ):
            return Answered(*done, trace.question)
    return None


def main() -> None:
    folder, settings, fingerprint = _read()
    knowledge = Knowledge.load(build_path(folder))
    if knowledge.fingerprint != fingerprint:  # a newer build is on its way
        return
    assistant = Assistant(folder, settings, knowledge, None, runs_actions=False)
    assistant.load_quick_models()
    runtime.release_memory()
    _write(None)
    while True:
        _write(_answer(assistant, *_read()))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        main()
