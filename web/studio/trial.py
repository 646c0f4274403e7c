"""Try it: one turn with its trace."""

from typing import Any

from fastapi import APIRouter, Request

from bot.dialogue.state import State
from bot.runtime.explain import explain
from web.protocol import TextRequest
from web.requests import body, service_of

router = APIRouter()


class Trial(TextRequest):
    state: State = State()


@router.post("/try")
async def try_message(request: Request) -> dict[str, Any]:
    service, trial = service_of(request), await body(request, Trial)
    service.check_length(trial.text)
    return await explain(service.assistant, trial.state, trial.text)
