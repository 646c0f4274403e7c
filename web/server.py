"""Runs the application: the socket, the log, and a shutdown that loses nothing."""

import asyncio
import errno
import json
import logging
import socket
import sys
from contextlib import suppress
from datetime import UTC, datetime

import uvicorn

from bot.runtime.assistant import Assistant
from bot.runtime.service import Service
from models.errors import ChinwagError
from models.speech import require_speech
from web.app import create_app
from web.protocol import MAX_BYTES

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
        }
        extra = {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
        return json.dumps(
            line | extra | ({"traceback": self.formatException(record.exc_info)} if record.exc_info else {}),
            default=str,
        )


def _configure_log() -> None:
    """JSON for a log collector; a person at a terminal gets plain lines, and none for each turn."""
    handler = logging.StreamHandler()
    if sys.stderr.isatty():
        handler.addFilter(lambda record: record.msg != "turn")
    else:
        handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], format="%(message)s")
    logging.getLogger("chinwag").setLevel(logging.INFO)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ChinwagError(
                f"Port {port} is already in use. Stop what is using it, or choose another with --port."
            ) from error
        raise ChinwagError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Check --host and --port."
        ) from error


class _DrainingServer(uvicorn.Server):
    service: Service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self.service.drain()  # while the websockets are still open to hear their replies
        await asyncio.sleep(0.05)
        await super().shutdown(sockets)
        await self.service.close()


async def _serve(assistant: Assistant, listener: socket.socket) -> None:
    service, settings = Service(assistant), assistant.settings.server
    if assistant.settings.speech.enabled:
        require_speech()
    await service.start()
    host, port = listener.getsockname()[:2]
    app = create_app(service, host)
    config = uvicorn.Config(
        app,
        ws="websockets-sansio",
        ws_max_size=MAX_BYTES,
        ws_per_message_deflate=False,  # a compressor costs more memory than the rest of a connection
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        access_log=False,  # a query string may hold the API key
        log_config=None,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    server = _DrainingServer(config)
    server.service = service
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    print(f"{assistant.settings.bot.name} is at {address}")
    print(f"The studio is at {address}/studio{'' if settings.admin_token else f'#{app.state.admin_token}'}", flush=True)
    await server.serve([listener])


def serve(assistant: Assistant, listener: socket.socket) -> None:
    _configure_log()
    with suppress(ImportError, ValueError):  # each connection needs a file descriptor
        import resource

        ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(ceiling, 65536), ceiling))
    with asyncio.Runner(loop_factory=uvicorn.Config("", log_config=None).get_loop_factory()) as runner:
        runner.run(_serve(assistant, listener))
