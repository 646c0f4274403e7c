"""Checks Host and Origin on every request and websocket, and sets the security headers."""

import ipaddress
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.content.settings import ServerSettings
from bot.dialogue.events import Refusal
from bot.runtime import metrics
from web.protocol import Error

_STATUS = {
    "bad_request": 400, "unauthorized": 401, "forbidden": 403, "unknown_token": 404, "id_conflict": 409,
    "not_handed_off": 409, "busy": 409, "too_long": 413, "rate_limited": 429, "unavailable": 503,
}  # fmt: skip
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'"


def error_of(refusal: Refusal, to: str | None = None) -> Error:
    metrics.REFUSALS.labels(refusal.code).inc()
    return Error(code=refusal.code, message=str(refusal), to=to)


def refusal_response(refusal: Refusal) -> JSONResponse:
    status = _STATUS.get(refusal.code, 400)
    return JSONResponse(error_of(refusal).model_dump(), status, {"Retry-After": "1"} if status in (429, 503) else None)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or host.endswith(".localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, settings: Callable[[], ServerSettings], address: str) -> None:
        """`settings` gives them as they are now, and `address` is the one that the server listens on."""
        self._routes, self._current, self._is_on_loopback = app, settings, is_loopback(address)
        self._adopt(settings())

    def _adopt(self, settings: ServerSettings) -> None:
        self._settings, self._origins = settings, {origin.rstrip("/").lower() for origin in settings.origins}
        ancestors = " ".join(["'self'", *sorted(self._origins)])
        self._headers = [
            (b"content-security-policy", f"{_POLICY}; frame-ancestors {ancestors}".encode()),
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"no-referrer"),
            (b"cache-control", b"no-cache"),
        ]
        shared = CORSMiddleware(
            self._routes, sorted(self._origins), ["GET", "POST", "DELETE"], ["authorization", "content-type"]
        )
        self._app = shared if self._origins else self._routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (settings := self._current()) is not self._settings:
            self._adopt(settings)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *self._headers]
            await send(message)

        refusal = self._objection(Headers(scope=scope)) if scope["type"] != "lifespan" else None
        if not refusal:
            await self._app(scope, receive, with_headers if scope["type"] == "http" else send)
        elif scope["type"] == "http":
            response = refusal_response(refusal)
            response.headers["access-control-allow-origin"] = "*"  # so that the widget can show why
            await response(scope, receive, with_headers)
        else:
            await send({"type": "websocket.close", "code": 1008, "reason": error_of(refusal).code})

    def _objection(self, headers: Headers) -> Refusal | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        # On loopback, a strange Host is another site's page whose name was pointed at this machine.
        if (self._settings.hosts or self._is_on_loopback) and not (is_loopback(name) or name in self._settings.hosts):
            return Refusal("forbidden", "This host name is not served. Add it to [server] hosts.")
        if origin and origin.partition("://")[2] != host and not self._origins & {origin, "*"}:
            return Refusal(
                "forbidden",
                f'Pages from this origin may not use the bot. Add "{origin[:200]}" to [server] origins in its config.toml.',
            )
        return None
