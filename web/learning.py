"""A background job that learns the bot's own language. Its results are kept in memory only: they quote customers."""

import asyncio
import json
import tempfile
from asyncio.subprocess import PIPE
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from bot.content.material import Content
from bot.dialogue.events import Refusal
from bot.runtime.store import records, review
from models import runtime
from web.requests import require_staff, service_of

router = APIRouter(prefix="/v1/learning", dependencies=[Depends(require_staff)])
MOST_MESSAGES = 20_000


class Status(BaseModel):
    status: Literal["idle", "running", "done", "failed"] = "idle"
    progress: str = ""
    suggestions: str = ""  # TOML for a skill's file


class Job:
    def __init__(self) -> None:
        self.status, self.report = Status(), ""
        self.conversations: list[str] = []  # that it has read
        self._task: asyncio.Task[None] | None = None

    def start(self, messages: list[tuple[str, str]], content: Content) -> None:
        if self.status.status == "running":
            raise Refusal("busy", "A job is already running. Ask GET /v1/learning how far it is.")
        material = [
            *(exchange.message for exchange in content.exchanges),
            *(passage.text for passage in content.passages),
            *(text for entry in content.faq for text in (*entry.questions, entry.answer)),
        ]
        self.status, self.report = Status(status="running", progress="Starting."), ""
        self.conversations = list({conversation for conversation, _ in messages})
        self._task = asyncio.create_task(self._run(json.dumps([messages, material]).encode()))

    async def stop(self) -> None:
        """Also forgets the results."""
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self.status, self.report, self.conversations = Status(), "", []

    async def _run(self, texts: bytes) -> None:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                await self._learn(texts, out := Path(scratch))
                self.report = (out / "report.html").read_text("utf-8")
                self.status.suggestions, self.status.status = (out / "suggestions.toml").read_text("utf-8"), "done"
        except OSError as error:
            self.status = Status(status="failed", progress=str(error))

    async def _learn(self, texts: bytes, out: Path) -> None:
        how = runtime.module_process("training.induction.job", str(out))
        process = await asyncio.create_subprocess_exec(
            *how["args"], env=how["env"], stdin=PIPE, stdout=PIPE, stderr=asyncio.subprocess.STDOUT
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(texts)
            process.stdin.close()
            async for line in process.stdout:
                self.status.progress = line.decode(errors="replace").strip()
            if await process.wait():
                raise ChildProcessError(self.status.progress)
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()


async def _current_job(request: Request) -> Job:
    """Another server may have deleted a conversation that it quotes."""
    job: Job = request.app.state.learning
    if job.conversations and not await service_of(request).read(records.all_exist, job.conversations):
        await job.stop()
    return job


CurrentJob = Annotated[Job, Depends(_current_job)]


@router.post("", status_code=202)
async def start(request: Request, job: CurrentJob) -> Status:
    service = service_of(request)
    job.start(await service.read(review.user_messages, MOST_MESSAGES), service.assistant.knowledge.content)
    return job.status


@router.get("")
async def status(job: CurrentJob) -> Status:
    return job.status


@router.delete("", status_code=204)
async def stop(job: CurrentJob) -> None:
    await job.stop()


@router.get("/report")
async def report(job: CurrentJob) -> Response:
    if not job.report:
        raise Refusal("bad_request", "No job has finished. Start one with POST /v1/learning.")
    headers = {"Content-Disposition": 'attachment; filename="report.html"'}
    return Response(job.report, media_type="text/html", headers=headers)
