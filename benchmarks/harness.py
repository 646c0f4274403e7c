"""Real server processes, and bot folders to serve. The tests use these too."""

import csv
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from training.recipes.sources import Sources

T = TypeVar("T")
CHINWAG = [sys.executable, "-m", "chinwag"]


@dataclass(frozen=True)
class Context:
    sources: Sources
    peers: Path
    scratch: Path
    sample: int | None
    alone: bool = False  # without the peer, where it can be left out

    def some(self, items: Sequence[T], default: int | None = None) -> list[T]:
        return random.Random(0).sample(list(items), min(len(items), self.sample or default or len(items)))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def train(folder: Path, *options: str) -> float:
    return timed(lambda: subprocess.run([*CHINWAG, "train", str(folder), *options], check=True))


class Process:
    """A server on loopback that this program starts and ends."""

    def __init__(self, command: list[str], port: int, folder: Path, environment: dict[str, str]) -> None:
        self.command, self.port, self.folder, self._environment = command, port, folder, environment
        self.url, self.log = f"http://127.0.0.1:{port}", folder / f".server-{port}.log"
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self._last_used = 0.0

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=os.environ | self._environment, stdout=log, stderr=log
            )

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self._connection.close()
        self.process.send_signal(how)
        self.process.wait(60)

    def request(self, method: str, path: str, body: object = None, **headers: str) -> tuple[int, Any]:
        if time.monotonic() - self._last_used > 60:  # the server closes a connection that is idle
            self._connection.close()
        self._last_used = time.monotonic()
        try:
            self._connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
            response = self._connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            raise
        return response.status, json.loads(content) if content and "json" in response.getheader(
            "content-type", ""
        ) else content.decode()

    def wait_for(self, path: str, body: object = None, seconds: float = 600) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(OSError, http.client.HTTPException):
                if self.request("GET" if body is None else "POST", path, body)[0] == 200:
                    return
            time.sleep(0.02)
        self.process.kill()
        raise RuntimeError(f"The server did not come up:\n{self.log.read_text()[-3000:]}")

    @property
    def mebibytes(self) -> float:
        return float(psutil.Process(self.process.pid).memory_info().rss / 2**20)

    def __exit__(self, *_: object) -> None:
        self.stop()


class Server(Process):
    """`chinwag serve`. Settings are given as in `generator__backend="off"`; rate limits are lifted."""

    def __init__(self, folder: Path, **settings: object) -> None:
        port = free_port()
        environment = {
            f"CHINWAG_{key.upper()}": str(value)
            for key, value in ({"limits__messages_per_minute": 0} | settings).items()
        }
        super().__init__([*CHINWAG, "serve", str(folder), "--port", str(port)], port, folder, environment)

    def __enter__(self) -> Self:
        self.start()
        self.wait_for("/readyz")
        return self

    def post(self, path: str, **body: object) -> Any:
        status, answer = self.request("POST", path, body)
        assert status == 200, answer
        return answer

    def say(self, text: str, token: str | None = None) -> Any:
        return self.post("/v1/messages", text=text, token=token)
