import json
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from benchmarks.harness import free_port
from bot.content.settings import Settings, load_settings
from models.errors import ChinwagError
from tests.helpers import FAQ, run_command, write

ROOT = Path(__file__).parents[2]


def test_init_train_and_chat(tmp_path, generator):
    assert run_command("init", tmp_path / "bot").returncode == 0
    assert "already has" in run_command("init", tmp_path / "bot").stderr
    assert "FAQ entries" in run_command("train", tmp_path / "bot").stdout
    said = run_command("chat", tmp_path / "bot", text="can I bring my dog?\nwho is the head chef?\n").stdout
    assert "Dogs are welcome" in said
    assert "source: docs/story.md" in said


def test_analyze_gives_one_line_for_each_line():
    lines = [
        json.loads(line)
        for line in run_command("analyze", text="\ufeffAnn loves Paris.\r\n\nhola\n").stdout.splitlines()
    ]
    assert [line["language"]["code"] for line in lines] == ["en", "und", "es"]
    assert [entity["text"] for entity in lines[0]["entities"]] == ["Ann", "Paris"]


def test_parse(tmp_path):
    grammar = write(tmp_path, {"g.cfg": "# © in Latin-1\nS -> S S | 'a'".encode("latin-1")}) / "g.cfg"
    counted = run_command("parse", "--grammar", grammar, "--count", text="a a a\na zebra\n")
    assert counted.stdout.split() == ["2", "0"]
    assert "'zebra'" in counted.stderr
    assert run_command("parse", "--grammar", grammar, "--svg", tmp_path, text="a a a\n").stdout.count("\n(S") == 1
    assert len(list(tmp_path.glob("*.svg"))) == 2
    assert run_command("parse", text="I saw the man with the telescope\n").stdout.count("(S (NP") == 2


def test_mistakes_get_one_message(tmp_path):
    write(tmp_path, {"faq/a.csv": FAQ})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = run_command("serve", tmp_path, "--port", taken.getsockname()[1])
    offline = run_command(
        "train",
        tmp_path,
        HF_HOME=str(tmp_path / "hub"),
        HF_ENDPOINT=f"http://127.0.0.1:{free_port()}",
        HF_HUB_OFFLINE="1",
    )
    for result, message in [
        (busy, "already in use"),
        (offline, "Cannot download"),
        (run_command("train", tmp_path / "nowhere"), "is not a folder"),
    ]:
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert message in result.stderr


def test_settings_come_from_the_file_and_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("CHINWAG_BOT__LANGUAGES", '["en", "fr"]')
    settings = load_settings(write(tmp_path, {"config.toml": "[server]\nport = 1"}))
    assert (settings.bot.languages, settings.server.port, settings.server.host) == (["en", "fr"], 1, "127.0.0.1")
    monkeypatch.setenv("CHINWAG_STORE__ULR", "x")
    with pytest.raises(ChinwagError, match=r"CHINWAG_STORE__ULR.*Did you mean url"):
        load_settings(tmp_path)


def test_the_example_config_shows_every_setting_at_its_default():
    shown, defaults = tomllib.loads((ROOT / "config.toml").read_text()), Settings().model_dump()
    assert {section: set(keys) for section, keys in shown.items()} == {
        section: set(keys) for section, keys in defaults.items()
    }
    assert all(shown[section] == defaults[section] for section in defaults if section not in ("bot", "content"))


def test_neither_help_nor_the_server_imports_torch():
    program = "import sys, chinwag.cli, web.server; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_test_command_scores_reports_and_sets_its_exit_status(tmp_path):
    examples = "text,intent\n" + "".join(
        f"{verb} my {thing},{thing}\n" for thing in ("card", "parcel") for verb in ("find", "I lost", "where is")
    )
    files = {
        "config.toml": '[generator]\nbackend = "off"',
        "faq/a.csv": FAQ,
        "skills/a.csv": examples,
        "skills/ring.toml": 'examples = ["ring"]\naction = "ring"\nreply = "Rung."',
        "actions.py": "def ring(slots):\n    raise SystemError",
        "tests/a.txt": "User: when do you open?\nBot: nine\nUser: ring\nBot: Rung.",
    }
    passing = run_command("test", write(tmp_path, files))
    assert (passing.returncode, "1 passed, 0 failed" in passing.stdout) == (0, True)
    assert "Topics: 100.0% of 6 held-out examples right; naive Bayes" in passing.stdout
    assert run_command("test", tmp_path, "--run-actions").returncode == 1
    failing = run_command(
        "test",
        write(
            tmp_path,
            {
                "faq/a.csv": FAQ.replace("nine", "ten"),
                "skills/b.csv": "text,intent\nfind my card,<b>\nwhere is my card,card",
            },
        ),
    )
    assert failing.returncode == 1
    for line in (
        "a.txt, line 2: expected “nine”",
        "“find my card” is in card and <b>",
        "is in card 2 times",
        "Changed: When do you open? (answer)",
        "Added: <b>",
    ):
        assert line in failing.stdout
    page = (tmp_path / ".chinwag/report.html").read_text()
    assert ("<svg" in page, "<b>" in page) == (True, False)
