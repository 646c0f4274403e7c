"""The application: routes, guards and what runs beside them."""

import asyncio
import logging
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from bot.dialogue.events import Refusal
from bot.runtime.service import Service
from models import runtime
from models.errors import ChinwagError
from web import api, learning, operator, rasa, speech, studio, texts
from web.guard import Guard, refusal_response
from web.limits import Limits
from web.reloading import Reloader
from web.studio.files import Crawl
from web.studio.inbox import Inbox

STATIC = Path(__file__).parent / "static"
log = logging.getLogger("chinwag")


def create_app(service: Service, host: str) -> FastAPI:
    """`service` must have been started. `host` is the address that the server listens on."""

    def load_models(app: FastAPI) -> None:
        try:
            service.assistant.load_models()
            runtime.release_memory()
            app.state.models = "ready"
            log.info("Every model is loaded")
        except ChinwagError as error:
            app.state.models = "a model failed to load"
            log.error("%s\nUntil then, quotes and the n-gram model stand in for the generator.", error)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=load_models, args=[app], name="loading", daemon=True).start()
        chores = [asyncio.create_task(own) for own in (app.state.reloader.watch(), app.state.inbox.keep_warm())]
        yield
        for chore in chores:
            chore.cancel()
        await app.state.learning.stop()

    app = FastAPI(lifespan=lifespan, docs_url=None, redoc_url=None, openapi_url=None)
    app.state.service, app.state.limits, app.state.models = service, Limits(service), "loading"
    app.state.reloader, app.state.admin_token = Reloader(service), secrets.token_urlsafe(18)
    app.state.learning, app.state.recordings = learning.Job(), speech.RecordingQueue()
    app.state.inbox, app.state.crawl = Inbox(service), Crawl()
    service.on_deletion.append(app.state.learning.stop)
    for module in (api, learning, operator, rasa, speech, studio, texts):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/")
    async def chat_page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/studio")
    async def studio_page() -> FileResponse:
        return FileResponse(STATIC / "studio/index.html")

    @app.get("/widget.js")
    async def widget() -> FileResponse:
        return FileResponse(STATIC / "widget.js")

    @app.exception_handler(Refusal)
    @app.exception_handler(ClientDisconnect)
    async def refused(request: Request, error: Exception) -> JSONResponse:
        return refusal_response(
            error if isinstance(error, Refusal) else Refusal("bad_request", "The request broke off.")
        )

    app.add_middleware(Guard, settings=lambda: service.assistant.settings.server, address=host)
    return app
