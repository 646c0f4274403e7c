"""`POST /v1/transcribe`: a recording in, its text out. Nothing is stored or sent on."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, HTTPException, Request

from bot.content.settings import SpeechSettings
from bot.dialogue.events import Refusal
from models import runtime, speech
from models.errors import ChinwagError
from web.requests import raw_body, service_of, spend

router = APIRouter()
MAX_BYTES = 6 * 1024 * 1024  # 30 seconds of uncompressed stereo
MAX_WAITING = 8


class RecordingQueue:
    """One recording at a time, on a thread that gives way to turns. The model loads for the first."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "speech", runtime.give_way)
        self._models: dict[str, speech.Transcriber] = {}
        self._waiting = 0

    async def hear(self, audio: bytes, settings: SpeechSettings, languages: Sequence[str]) -> str:
        if self._waiting >= MAX_WAITING:
            raise Refusal("unavailable", "Too many recordings are waiting. Try again shortly, or type instead.")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(self._transcribe, audio, settings, languages))
        finally:
            self._waiting -= 1

    def _transcribe(self, audio: bytes, settings: SpeechSettings, languages: Sequence[str]) -> str:
        try:
            if settings.model not in self._models:
                self._models = {settings.model: speech.Transcriber(settings.model)}
        except ChinwagError as error:
            logging.getLogger("chinwag").error("%s", error)
            raise Refusal("unavailable", "The speech model cannot be loaded. Please type instead.") from error
        try:
            samples = speech.decoded(audio, settings.seconds)
        except ChinwagError as error:
            raise Refusal("too_long" if isinstance(error, speech.TooLong) else "bad_request", str(error)) from error
        return self._models[settings.model](samples, languages)


@router.post("/v1/transcribe")
async def transcribe(request: Request) -> dict[str, str]:
    assistant = service_of(request).assistant
    if not assistant.settings.speech.enabled:
        raise HTTPException(404, "This route is off until [speech] enabled = true.")
    spend(request, "recordings")
    audio = await raw_body(request, MAX_BYTES)
    return {"text": await request.app.state.recordings.hear(audio, assistant.settings.speech, assistant.languages)}
