"""Runs a skill's action: a function in the bot's actions.py, or a webhook."""

import asyncio
import importlib.util
import inspect
import logging
import secrets
import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.content.settings import suggestion
from bot.content.skills import RASA, Skill
from bot.dialogue.plans import Outcome
from bot.dialogue.state import State
from bot.http import http_client
from bot.rasa.bridge import RasaBridge
from models.errors import ChinwagError
from nlu.types import Value

log = logging.getLogger("chinwag")
# A thread cannot be stopped, so the calls of each function that are past their time are counted, and limited.
MOST_HUNG = 8
_HUNG: dict[tuple[int, str], list[threading.Thread]] = defaultdict(list)  # by the file's version, and the name


def is_webhook(action: str) -> bool:
    return action.startswith(("http://", "https://"))


class Actions:
    def __init__(
        self, path: Path, source: str, skills: list[Skill], timeout: float, rasa: RasaBridge | None = None
    ) -> None:
        self._timeout, self._rasa, self._version = timeout, rasa, hash(source)
        self._functions: dict[str, Callable[..., Any]] = {}
        named = [(skill, name) for skill in skills for name in (skill.action, skill.check)]
        wanted = [(skill, name) for skill, name in named if name not in ("", RASA) and not is_webhook(name)]
        found = _load(path, source) if wanted else {}
        for skill, name in wanted:
            if name not in found:
                remedy = suggestion(name, list(found)) if found else f"Add `def {name}(slots, key):` to it."
                raise ChinwagError(f"skills/{skill.name}.toml: {path} has no function {name}. {remedy}")
            self._functions[name] = found[name]

    async def run(self, skill: Skill, state: State, key: str) -> Outcome:
        """`state` has the skill's form running, and filled."""
        if self._rasa and skill.action == RASA:
            return await self._guarded(skill, self._rasa.run(skill, state))
        return await self._guarded(skill, self._call(skill, skill.action, state.forms[-1].slots, key))

    async def validate(self, skill: Skill, state: State) -> Outcome:
        if self._rasa and not skill.check:
            return await self._guarded(skill, self._rasa.validate(skill, state))
        checked = await self._guarded(
            skill, self._call(skill, skill.check, state.forms[-1].slots, secrets.token_hex(16))
        )
        return Outcome(refuse=checked.refuse, failure=checked.failure)

    async def _guarded(self, skill: Skill, call: Awaitable[Any]) -> Outcome:
        """Turns whatever happens to the call into an outcome."""
        import httpx

        try:
            async with asyncio.timeout(self._timeout):
                result = await call
            return _outcome(result, skill)
        except (httpx.ConnectError, httpx.ConnectTimeout):  # nothing was sent
            log.error("The action of %s could not connect", skill.name)
            return Outcome(failure="failed")
        except (TimeoutError, ConnectionResetError, BrokenPipeError, httpx.TransportError):
            log.error("The action of %s broke off, or gave no answer within %s s", skill.name, self._timeout)
            return Outcome(failure="unknown")
        except httpx.HTTPStatusError as error:  # with a 5xx, it may have acted before it failed
            log.error("The action of %s was answered with %d", skill.name, error.response.status_code)
            return Outcome(failure="unknown" if error.response.is_server_error else "failed")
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

    async def _call(self, skill: Skill, name: str, slots: dict[str, Value], key: str) -> Any:
        if is_webhook(name):
            body = {"skill": skill.name, "slots": slots, "key": key}
            response = await http_client().post(name, json=body, headers={"Idempotency-Key": key})
            response.raise_for_status()
            with suppress(ValueError):
                return response.json()
            return None
        function = self._functions[name]
        hung = _HUNG[self._version, name]
        hung[:] = [thread for thread in hung if thread.is_alive()]
        if len(hung) >= MOST_HUNG:
            log.error("The action of %s is not started, as %d earlier calls have never returned", skill.name, MOST_HUNG)
            return False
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

        thread = threading.Thread(target=work, name=f"action {skill.name}", daemon=True)
        thread.start()
        try:
            return await asyncio.wrap_future(done)
        except asyncio.CancelledError:
            hung.append(thread)
            raise


def _outcome(result: object, skill: Skill) -> Outcome:
    """An action that returned has succeeded, unless it says otherwise."""
    if not isinstance(result, dict):
        return Outcome(text=result if isinstance(result, str) else "", failure="failed" if result is False else None)
    if result.get("ok") is False or result.get("success") is False:
        return Outcome(failure="failed")
    try:
        outcome = Outcome.model_validate(
            {k: v for k, v in result.items() if k in Outcome.model_fields and v is not None}
        )
    except ValidationError as error:
        fields = {fault["loc"][0] for fault in error.errors()}
        log.error(
            "The action of %s returned %s in a form that cannot be used", skill.name, " and ".join(map(str, fields))
        )
        return (
            Outcome(failure="failed")
            if "refuse" in fields
            else _outcome({k: v for k, v in result.items() if k not in fields}, skill)
        )
    if not outcome.refuse.keys() <= skill.slots.keys():
        raise KeyError("refused a slot that the skill does not have")
    return outcome


def _load(path: Path, source: str) -> dict[str, Callable[..., Any]]:
    spec = importlib.util.spec_from_file_location("chinwag_bot_actions", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(source, path, "exec"), vars(module))  # no bytecode cache to go stale
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", "?")
        raise ChinwagError(f"{path}, line {line}: {type(error).__name__}: {error}. Mend the file.") from error
    return {name: value for name, value in vars(module).items() if inspect.isfunction(value)}
