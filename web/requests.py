"""Reading HTTP requests: bounded bodies, bearer credentials and the API key."""

import secrets
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

from bot.dialogue.events import Refusal
from bot.runtime.service import Service
from web.limits import Limits, client_of
from web.protocol import MAX_BYTES, refusal_of

Body = TypeVar("Body", bound=BaseModel)


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def raw_body(request: Request, limit: int) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            raise Refusal("too_long", f"The request is larger than {limit // 1024:,} KiB.")
    return bytes(content)


async def body(request: Request, model: type[Body]) -> Body:
    try:
        return model.model_validate_json(await raw_body(request, MAX_BYTES))
    except ValidationError as error:
        raise refusal_of(error) from None


def bearer(request: Request) -> str:
    scheme, _, credential = request.headers.get("authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def has_api_key(request: Request, offered: str = "") -> bool:
    key = service_of(request).assistant.settings.server.api_key
    return bool(key) and secrets.compare_digest((bearer(request) or offered).encode(errors="replace"), key.encode())


def spend(request: Request, kind: str) -> None:
    """A caller with the API key speaks for many users, and has no per-client limit."""
    if not has_api_key(request):
        limits: Limits = request.app.state.limits
        limits.spend(kind, client_of(request))


def require_api_key(request: Request, offered: str = "") -> None:
    if not service_of(request).assistant.settings.server.api_key:
        raise HTTPException(404, "This route is off until [server] api_key is set.")
    if not has_api_key(request, offered):
        spend(request, "messages")
        raise Refusal("unauthorized", "Send the server's API key as `Authorization: Bearer KEY`.")


def _is_bearer_of(request: Request, token: str) -> bool:
    return secrets.compare_digest(bearer(request).encode(errors="replace"), token.encode())


def is_admin(request: Request) -> bool:
    return _is_bearer_of(
        request, service_of(request).assistant.settings.server.admin_token or request.app.state.admin_token
    )


def operator_name(request: Request) -> str:
    """Empty unless the token is an operator's own."""
    operators = service_of(request).assistant.settings.handoff.operators
    return next((name for name, token in operators.items() if _is_bearer_of(request, token)), "")


async def require_admin(request: Request) -> None:
    if not is_admin(request):
        spend(request, "messages")
        raise Refusal("unauthorized", "That is not the admin token.")


async def require_operator(request: Request) -> None:
    if not operator_name(request):
        await require_staff(request)


async def require_staff(request: Request) -> None:
    """The API key or the admin token."""
    if not has_api_key(request):
        await require_admin(request)
