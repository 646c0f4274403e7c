"""Runs a skill's action: a function in the bot's actions.py, or a webhook."""

import asyncio
import importlib.util
import inspect
import logging
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from bot.content.settings import suggestion
from bot.content.skills import RASA, Buttons, Skill
from bot.dialogue.state import State
from bot.http import http_client
from bot.rasa.bridge import RasaBridge
from models.errors import ChinwagError
from nlu.types import Value

log = logging.getLogger("chinwag")


class Outcome(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = ""
    buttons: Buttons = {}
    slots: dict[str, Value] = {}
    refuse: dict[str, str] = {}  # a slot, and why its value will not do
    events: list[dict[str, Any]] = []  # from a Rasa action server
    failure: Literal["failed", "unknown"] | None = None


def is_webhook(action: str) -> bool:
    return action.startswith(("http://", "https://"))


class Actions:
    def __init__(self, path: Path, skills: list[Skill], timeout: float, rasa: RasaBridge | None = None) -> None:
        self._timeout, self._rasa = timeout, rasa
        self._functions: dict[str, Callable[..., Any]] = {}
        wanted = [skill for skill in skills if skill.action not in ("", RASA) and not is_webhook(skill.action)]
        found = _load(path) if wanted and path.exists() else {}
        for skill in wanted:
            if skill.action not in found:
                remedy = (
                    suggestion(skill.action, list(found)) if found else f"Add `def {skill.action}(slots, key):` to it."
                )
                raise ChinwagError(f"skills/{skill.name}.toml: {path} has no function {skill.action}. {remedy}")
            self._functions[skill.action] = found[skill.action]

    async def run(self, skill: Skill, state: State, key: str) -> Outcome:
        """`state` has the skill's form running, and filled."""
        if self._rasa and skill.action == RASA:
            return await self._guarded(skill, self._rasa.run(skill, state))
        return await self._guarded(skill, self._call(skill, state.forms[-1].slots, key))

    async def validate(self, skill: Skill, state: State) -> Outcome:
        assert self._rasa
        return await self._guarded(skill, self._rasa.validate(skill, state))

    async def _guarded(self, skill: Skill, call: Awaitable[Any]) -> Outcome:
        """Turns whatever happens to the call into an outcome."""
        import httpx

        try:
            async with asyncio.timeout(self._timeout):
                result = await call
            outcome = Outcome.model_validate({"text": result} if isinstance(result, str) else result or {})
            if not outcome.refuse.keys() <= skill.slots.keys():
                raise KeyError("refused a slot that the skill does not have")
            return outcome
        except (TimeoutError, httpx.ReadError, httpx.RemoteProtocolError):
            log.error("The action of %s gave no answer within %s s", skill.name, self._timeout)
            return Outcome(failure="unknown")
        except (Exception, SystemExit) as error:
            # An exception's own message often quotes a slot, and users' text stays out of logs.
            own = [
                frame
                for frame in traceback.extract_tb(error.__traceback__)
                if frame.filename.endswith("/actions.py") and frame.filename != __file__
            ]
            log.error(
                "The action of %s raised %s%s",
                skill.name,
                type(error).__name__,
                "".join(f" at {f.filename}:{f.lineno}" for f in own[-1:]),
            )
            return Outcome(failure="failed")

    async def _call(self, skill: Skill, slots: dict[str, Value], key: str) -> Any:
        if is_webhook(skill.action):
            body = {"skill": skill.name, "slots": slots, "key": key}
            response = await http_client().post(skill.action, json=body, headers={"Idempotency-Key": key})
            response.raise_for_status()
            return response.json() if "json" in response.headers.get("content-type", "") else None
        function = self._functions[skill.action]
        arguments = (slots, key)[: len(inspect.signature(function).parameters)]
        # A thread of its own, with its own loop if need be: even an async action that blocks holds up nobody.
        done: Future[Any] = Future()
        done.set_running_or_notify_cancel()

        def work() -> None:
            try:
                result = function(*arguments)
                done.set_result(
                    asyncio.run(asyncio.wait_for(result, self._timeout)) if inspect.isawaitable(result) else result
                )
            except BaseException as error:
                done.set_exception(error)

        threading.Thread(target=work, name=f"action {skill.name}", daemon=True).start()
        return await asyncio.wrap_future(done)


def _load(path: Path) -> dict[str, Callable[..., Any]]:
    spec = importlib.util.spec_from_file_location("chinwag_bot_actions", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))  # no bytecode cache to go stale
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", "?")
        raise ChinwagError(f"{path}, line {line}: {type(error).__name__}: {error}. Mend the file.") from error
    return {name: value for name, value in vars(module).items() if inspect.isfunction(value)}
