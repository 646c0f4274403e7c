"""What version 0.1.0 wrote still opens, whole. `release_1/` is a bot folder, adapter and store as it left them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.harness import Server
from bot.dialogue.state import State
from bot.runtime.store import schema
from bot.runtime.store.connections import Postgres
from models import hub
from models.errors import ChinwagError

RELEASE = Path(__file__).with_name("release_1")
ADMIN = {"authorization": "Bearer admin"}


def copy_to_postgresql(url):
    new = Postgres(url, 60)
    new(new.begin)
    schema.migrate(new, schema.MIGRATIONS[:1])
    with closing(sqlite3.connect(f"file:{RELEASE}/store.sqlite?immutable=1", uri=True)) as old:
        for table in ("conversations", "events", "unanswered", "feedback", "inbox"):
            for row in old.execute(f"SELECT * FROM {table}"):
                new(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
    new("COMMIT")
    new.close()


def test_a_bot_its_adapter_and_its_conversations(tmp_path, store_url):
    folder = shutil.copytree(RELEASE, tmp_path / "bot")
    if store_url.startswith("sqlite"):
        shutil.copy(RELEASE / "store.sqlite", store_url.removeprefix("sqlite:///"))
    else:
        copy_to_postgresql(store_url)
    stored = json.loads((RELEASE / "exports.json").read_text("utf-8"))
    with Server(folder, store__url=store_url, generator__deadline_seconds=120) as server:
        for own in stored.values():
            export = server.request("GET", "/v1/conversation", authorization=f"Bearer {own['token']}")[1]
            # The visitor who was left waiting for a person is now told that nobody has come.
            events = [event for event in export["events"] if event.get("kind") != "unattended"]
            assert export | {"events": events} == own["export"]
        said = [server.say(text, stored["form"]["token"]) for text in ("tomorrow", "yes", "what's my name?")]
        assert (said[0]["slots"]["people"], said[1]["text"], "Zoë" in said[2]["text"]) == (4, "Booked.", True)
        assert server.say("I'm at ann@example.com", stored["waiting"]["token"])["skill"] == "message_taken"
        assert len(server.request("POST", "/v1/studio/search", {"text": "tom CAFE"}, **ADMIN)[1]) == 1
        assert (
            "vouchers" in server.request("GET", "/v1/studio/inbox", **ADMIN)[1]["groups"][0]["messages"][0]["question"]
        )
        assert server.say("room for my van?")["text"] == "Behind the shop."
        assert server.say("do you wrap gifts?")["text"] == "We wrap gifts for free."
        assert "Ann" not in str(server.request("GET", "/v1/bot")[1])
        assert server.say("I love a parrot")["text"] == "Aye, that be grand, matey!"
        assert server.request("GET", "/readyz")[0] == 200  # so the adapter has been merged and loaded


def test_a_state_from_a_later_version_is_refused():
    with pytest.raises(ValueError, match="upgrade chinwag"):
        State.model_validate_json('{"format": 2}')


def test_base_weights_that_have_changed_are_named(tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    monkeypatch.setitem(hub.CHECKSUMS, str(tmp_path), "0" * 64)
    with pytest.raises(ChinwagError, match="is not the version"):
        hub.checked_files(str(tmp_path))
