"""The studio's routes, one file for each view. Every one needs the admin token."""

from fastapi import APIRouter, Depends

from web.requests import require_admin
from web.studio import answers, conversations, dialogues, editing, files, inbox, language, teaching, trial

router = APIRouter(prefix="/v1/studio", dependencies=[Depends(require_admin)])
for view in (answers, conversations, dialogues, editing, files, inbox, language, teaching, trial):
    router.include_router(view.router)
