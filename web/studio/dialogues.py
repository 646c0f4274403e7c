"""Reviewing what the dialogues gave: replies that are held back, and drafted entries and skills."""

import asyncio
import json
from collections import Counter
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from bot.dialogue.events import Refusal
from models.text import read_text
from nlu.masking import MASK
from training.dialogues import proposals
from training.dialogues.logs import APPROVED
from training.editing.changes import appended
from training.readers.faq import read_faq
from web.protocol import Text
from web.requests import body, service_of
from web.studio.editing import edit, refusing, root_of

router = APIRouter()
_PAGE = 30


class Approval(BaseModel):
    message: Text
    reply: Text


@router.get("/dialogues")
async def held_back(request: Request, start: int = 0) -> dict[str, Any]:
    knowledge = service_of(request).assistant.knowledge
    waiting = [(message, reply) for message, reply in knowledge.content.held_back if reply not in knowledge.group_of]
    counts, prompts = Counter(reply for _, reply in waiting), {reply: message for message, reply in waiting}
    shown = counts.most_common(start + _PAGE)[start:]
    return {
        "total": len(counts),
        "replies": [{"message": prompts[own], "reply": own, "count": count} for own, count in shown],
    }


@router.post("/dialogues", status_code=204)
async def approve(request: Request) -> None:
    approval = await body(request, Approval)
    if MASK.search(approval.reply) or not (approval.message.strip() and approval.reply.strip()):
        raise Refusal("bad_request", "Write the message and its reply, with nothing left in square brackets.")
    turns = [{"role": "user", "content": approval.message}, {"role": "assistant", "content": approval.reply}]
    path, line = (
        root_of(request) / "dialogues" / APPROVED / "studio.jsonl",
        json.dumps({"messages": turns}, ensure_ascii=False),
    )
    await edit(request, "Approved a reply", lambda: appended(path, f"{line}\n"))


@router.get("/proposals")
async def drafted(request: Request) -> dict[str, Any]:
    folder = root_of(request) / proposals.FOLDER
    with refusing(request):
        entries = await asyncio.to_thread(read_faq, folder / "faq.csv", "") if (folder / "faq.csv").exists() else []
        skills = [
            {"name": path.name, "text": read_text(path).split("\n", 2)[2]} for path in sorted(folder.glob("*.toml"))
        ]
    return {"entries": [own.model_dump() for own in entries], "skills": skills}
