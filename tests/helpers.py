import io
import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from benchmarks.harness import CHINWAG
from bot.content.settings import load_settings
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from chinwag.cli import STARTER
from training.build import build
from training.transcripts import first_failure, read_transcripts

NOW = datetime(2027, 1, 6, 15, 0, tzinfo=UTC)  # a Wednesday
FAQ = "question,answer\nWhen do you open?,At nine every day.\nWhere can I park?,Behind the shop.\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def starter_copy(folder):
    return shutil.copytree(STARTER, folder, dirs_exist_ok=True)


def assistant_of(folder, generator=None):
    settings = load_settings(folder)
    return Assistant(folder, settings, build(folder, settings)[0], generator)


def conversation_with(assistant):
    return Conversation(assistant, lambda: NOW)


async def play(assistant, script):
    """Runs a transcript, and returns the last conversation."""
    for transcript in read_transcripts(script, "transcript"):
        conversation = conversation_with(assistant)
        assert await first_failure(transcript, conversation) is None
    return conversation


def transcripts_in(path):
    return [pytest.param(found, id=found.title) for found in read_transcripts(path.read_text("utf-8"), path.name)]


def required(program, path=None):
    """A developer's machine may lack it; CI may not."""
    found = shutil.which(program, path=path)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return found


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@contextmanager
def local_site(respond):
    """Serves `respond(request)` -> status, content type and chunks. Yields its address and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.do_GET()

        def do_GET(self):
            requests.append(self)
            status, kind, chunks = respond(self)
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def run_command(*arguments, text="", **environment):
    result = subprocess.run(
        [*CHINWAG, *map(str, arguments)], input=text, capture_output=True, text=True, env=os.environ | environment
    )
    assert "Traceback" not in result.stderr
    return result


def logs(*conversations):
    """JSON Lines, from lists in which the user and the agent take turns."""
    roles = ("user", "assistant")
    lines = (
        {"messages": [{"role": roles[at % 2], "content": text} for at, text in enumerate(own)]} for own in conversations
    )
    return "\n".join(map(json.dumps, lines))


def say(page, text):
    page.get_by_label("Your message").fill(text)
    page.get_by_label("Your message").press("Enter")


def last_reply(page):
    return page.locator(".bot .bubble").last
