import asyncio
import hashlib
import itertools
import subprocess

import pytest

from benchmarks.harness import CHINWAG
from bot.answers.generators import LocalGenerator, tuned
from bot.content.settings import GeneratorSettings
from models.errors import ChinwagError
from tests.helpers import assistant_of, conversation_with, local_site, logs, write
from training import seq2seq, tuning
from training.recipes.sources import Sources

SMALL = "google/flan-t5-small"


REMARKS = """I love parrots | my feet hurt | what a rainy week | I passed my exam | I'm off to Spain soon | my cat is asleep | I had soup for lunch
| the bus was late | I got a new job | it's my birthday | I can't sleep | we moved house | I ran a marathon | my sister is visiting | I burnt the toast
| I'm learning the piano | the garden is blooming | I watched a good film | my team lost | I'm feeling lazy | we adopted a puppy | I baked bread
| I painted the kitchen | it snowed last night | I'm reading a thriller | my plants died | I went fishing | I lost at chess | I miss the seaside
| I knitted a scarf"""
PIRATE = "Aye, that be grand, matey!"


@pytest.fixture
def pirate(tmp_path):
    return write(tmp_path, {"dialogues/approved/a.jsonl": logs(*([own.strip(), PIRATE] for own in REMARKS.split("|")))})


def teach(folder, model, minutes=10, from_scratch=False):
    assistant = assistant_of(write(folder, {"config.toml": f'[generator]\nmodel = "{model}"'}))
    tuning.teach(folder, assistant.settings, assistant.knowledge.content, minutes, from_scratch)


async def said_by(folder, model):
    generator = LocalGenerator(GeneratorSettings(model=model, deadline_seconds=120), tuned(folder))
    generator.load()
    reply = await conversation_with(assistant_of(folder, generator)).say("I had a lovely weekend")
    return reply.writer, reply.text


def test_tuning_resumes_is_kept_only_if_it_helps_and_says_nothing_that_is_held_back(pirate, monkeypatch, capsys):
    real, calls = seq2seq._token_losses, itertools.count()

    def interrupted(network, batch):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return real(network, batch)

    monkeypatch.setattr(seq2seq, "_token_losses", interrupted)
    with pytest.raises(ChinwagError, match="Run the same command"):
        teach(pirate, SMALL)
    teach(pirate, SMALL)
    output = capsys.readouterr().out
    assert "Resuming at batch 3" in output and "Saved" in output, output
    assert asyncio.run(said_by(pirate, SMALL)) == ("transformer", PIRATE)
    teach(pirate, SMALL, 1e-9)
    assert "keeps the generator that it had" in capsys.readouterr().out
    assert [path.name for path in (pirate / "adapters").iterdir()] == ["0001.safetensors"]
    write(pirate, {"dialogues/approved/a.jsonl": logs(["do you like soup?", "Very much."])})
    assert "matey" not in asyncio.run(said_by(pirate, SMALL))[1]


def test_a_model_from_scratch_is_served_by_the_same_engine(pirate):
    teach(pirate, "not/needed", from_scratch=True)
    assert asyncio.run(said_by(pirate, "not/needed")) == ("transformer", PIRATE)


def test_sigterm_saves_a_checkpoint(pirate):
    with subprocess.Popen([*CHINWAG, "train", pirate, "--from-scratch"], stderr=subprocess.PIPE) as process:
        heard = b""
        while b"Tuning the generator" not in heard and process.poll() is None:
            heard += process.stderr.read1()
        process.terminate()
        assert b"Run the same command" in process.stderr.read()
    assert list(pirate.glob(".chinwag/tuning-*.pt"))


def test_recipes_download_by_address_and_checksum(tmp_path):
    content = b"a\nb\nc\nd\n"
    with local_site(lambda _: (200, "text/plain", [content])) as (url, requests):
        right = hashlib.sha256(content).hexdigest()
        rows = [
            ("path", "url", "sha256", "keep"),
            ("x/all", f"{url}/1", right, ""),
            ("x/some", f"{url}/2", right, "spread 2"),
            ("bad", f"{url}/3", "0" * 64, ""),
        ]
        sources = Sources(tmp_path / "data", write(tmp_path, {"m": "\n".join(map("\t".join, rows))}) / "m")
        assert [sources.lines(name) for name in ("x/all", "x/some", "x/all")] == [
            list("abcd"),
            list("ac"),
            list("abcd"),
        ]
        assert len(requests) == 2
        with pytest.raises(ChinwagError, match="does not match"):
            sources.path("bad")
    assert not (tmp_path / "data/bad").exists()
