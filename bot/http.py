"""The client for outgoing requests."""

import asyncio
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    import httpx

# HTTP_PROXY is for other machines.
NEVER_PROXIED = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])
_clients: "WeakKeyDictionary[asyncio.AbstractEventLoop, httpx.AsyncClient]" = WeakKeyDictionary()


def http_client() -> "httpx.AsyncClient":
    """One for each event loop. Callers set their own deadlines."""
    import httpx

    loop = asyncio.get_running_loop()
    if loop not in _clients:
        _clients[loop] = httpx.AsyncClient(timeout=None, mounts=NEVER_PROXIED)
    return _clients[loop]
