"""An imported bot beside Rasa 3.6, on the same projects, action servers and conversations.

A turn agrees if the words, the custom payloads and the custom actions that ran are the same. The replies show the slots.
Rasa gets a quick pipeline, and our own values behind Duckling's interface, so that it is behaviour that is compared.
"""

import json
import os
import shutil
import sys
import threading
import tomllib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import httpx
import yaml

from benchmarks.harness import Context, Process, Server, free_port
from benchmarks.serving import RASA_ENVIRONMENT, run_rasa
from bot.rasa.entities import stock_entities
from nlu.analysis import Analysis
from training.rasa.convert import convert

PROJECTS = Path(__file__).with_name("rasa_projects")
_DIMENSIONS = ("amount-of-money", "time", "number")


@contextmanager
def _serving(answer: Callable[[bytes], Any]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            content = json.dumps(answer(self.rfile.read(int(self.headers["content-length"])))).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _as_duckling(form: bytes) -> list[dict[str, Any]]:
    found = stock_entities(Analysis(parse_qs(form.decode())["text"][0], datetime.now(UTC)))
    return [
        {
            "body": own["text"],
            "start": own["start"],
            "end": own["end"],
            "dim": own["entity"],
            "value": own["additional_info"],
        }
        for own in found
        if own["entity"] in _DIMENSIONS
    ]


def _configure(project: Path, duckling: str, actions: str) -> None:
    pipeline = [
        {"name": "WhitespaceTokenizer"},
        {"name": "CountVectorsFeaturizer", "max_ngram": 2},
        {"name": "CountVectorsFeaturizer", "analyzer": "char_wb", "max_ngram": 4},
        {"name": "LogisticRegressionClassifier", "max_iter": 500},
        {"name": "CRFEntityExtractor"},
        {"name": "RegexEntityExtractor"},
        {"name": "DucklingEntityExtractor", "url": duckling, "dimensions": list(_DIMENSIONS)},
        {"name": "EntitySynonymMapper"},
    ]
    policies = [
        {"name": "AugmentedMemoizationPolicy"},
        {"name": "RulePolicy"},
        {"name": "TEDPolicy", "epochs": 30, "max_history": 5},
    ]
    config = {"recipe": "default.v1", "language": "en", "pipeline": pipeline, "policies": policies}
    (project / "config.yml").write_text(yaml.safe_dump(config))
    (project / "endpoints.yml").write_text(yaml.safe_dump({"action_endpoint": {"url": f"{actions}/webhook"}}))


def _compare(context: Context, name: str) -> None:
    project, ran = context.scratch, list[str]()
    with ExitStack() as stack:

        def started(command: list[Any], port: int, path: str, **environment: str) -> Process:
            process = Process([*map(str, command), "--port", str(port)], port, project, RASA_ENVIRONMENT | environment)
            process.start()
            stack.callback(process.stop)
            process.wait_for(path)
            return process

        def relay(request: bytes) -> Any:
            ran.append(json.loads(request)["next_action"])
            return httpx.post(f"{sdk.url}/webhook", content=request, timeout=60).json()

        if name != "init":
            command = [f"{sys.prefix}/rasa-sdk/bin/python", "-m", "rasa_sdk", "--actions", "actions"]
            sdk = started(command, free_port(), "/health", SANIC_HOST="127.0.0.1")
        _configure(project, stack.enter_context(_serving(_as_duckling)), stack.enter_context(_serving(relay)))
        convert(project, project / "bot")
        run_rasa(context, "train", "--augmentation", "2", "--skip-validation")
        theirs = started(
            [context.peers / "rasa/bin/rasa", "run", "-i", "127.0.0.1", "--connector", "rest"], free_port(), "/"
        )
        ours = stack.enter_context(Server(project / "bot", server__api_key="k"))

        def turn(server: Process, sender: int, text: str) -> tuple[list[str], list[Any], list[str]]:
            ran.clear()
            said = server.request("POST", "/webhooks/rest/webhook?token=k", {"sender": str(sender), "message": text})[1]
            words = " ".join(f"{own.get('text', '')} {own.get('image', '')}" for own in said).split()
            return (
                words,
                [own["custom"] for own in said if "custom" in own],
                [own for own in ran if not own.startswith("validate_")],
            )

        conversations = tomllib.loads((PROJECTS / "conversations.toml").read_text("utf-8"))[name].splitlines()
        turns = [
            (text, turn(theirs, at, text), turn(ours, at, text))
            for at, own in enumerate(conversations)
            for text in own.split(" | ")
        ]
    for text, wanted, got in turns if os.environ.get("SHOW_MISSES") else ():
        if wanted != got:
            print(f"  {text}\n    Rasa: {' '.join(wanted[0])} {wanted[1:]}\n    ours: {' '.join(got[0])} {got[1:]}")
    print(f"{name}: {sum(wanted == got for _, wanted, got in turns)} of {len(turns)} turns agree", flush=True)


def _copy(context: Context, source: Path) -> None:
    shutil.copytree(source, context.scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for path in (context.scratch, *context.scratch.rglob("*")):
        path.chmod(0o700)


def init(context: Context) -> None:
    _copy(context, next(context.peers.glob("rasa/lib/python*/site-packages/rasa/cli/initial_project")))
    _compare(context, "init")


def financial(context: Context) -> None:
    _copy(context, context.sources.paths("formats/rasa-financial-demo/*")[0].parent)
    _copy(context, PROJECTS / "financial")
    _compare(context, "financial")


def clinic(context: Context) -> None:
    _copy(context, PROJECTS / "clinic")
    _compare(context, "clinic")


def parlour(context: Context) -> None:
    _copy(context, PROJECTS.parents[1] / "tests/training/rasa_project")
    _compare(context, "parlour")


PARTS = (init, financial, clinic, parlour)
