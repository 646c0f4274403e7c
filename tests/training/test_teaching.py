import hashlib
import itertools
import json
import re

import pytest

from bot.answers.generators import LocalGenerator, tuned
from bot.content.settings import GeneratorSettings
from models.errors import ChinwagError
from tests.helpers import assistant_of, conversation_with, local_site, play, write
from training import masking, seq2seq, tuning
from training.recipes.sources import Sources

SMALL = "google/flan-t5-small"


def dialogues(*conversations):
    lines = (
        {"messages": [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(c)]}
        for c in conversations
    )
    return {"dialogues/a.jsonl": "\n".join(map(json.dumps, lines))}


async def test_one_customers_details_never_reach_another(tmp_path):
    conversation = [
        "Hi, my name is Marguerite Oyelaran and my parcel is late",
        "Sorry to hear that, Marguerite. What is the order number?",
        "It's order 88231774, going to 14 Larch Road, LS6 2QT",
        "Order 88231774 is on its way to 14 Larch Road.",
        "Refund my card 4111 1111 1111 1111 and mail m.o@example.com or ring 07700 900123",
        "I've refunded you in full.",
    ]
    assistant = assistant_of(write(tmp_path, dialogues(conversation)))
    stored = assistant.knowledge.content.model_dump_json() + "".join(
        path.read_text() for path in tmp_path.glob(".chinwag/*.json")
    )
    masked = str(masking.masked([("user", text) for text in conversation]))
    for detail in ("Marguerite", "Oyelaran", "88231774", "Larch", "LS6", "4111", "m.o@", "900123"):
        assert detail not in stored + masked
    assert [exchange.reply for exchange in assistant.knowledge.content.exchanges] == [
        "Sorry to hear that. What is the order number?"
    ]
    assert "refunded" not in (await conversation_with(assistant).say("Refund my card please")).text


def test_a_reply_that_opens_with_a_name_is_kept_without_it():
    said = ["is there a view?", "Ann, the terrace faces the sea.", "hello", "Hiya, welcome!"]
    found = masking.exchanges(list(zip(itertools.cycle(["user", "assistant"]), said)))
    assert [exchange.reply for exchange in found] == ["The terrace faces the sea.", "Hiya, welcome!"]


async def test_new_dialogues_take_effect_without_tuning(tmp_path, generator):
    folder = write(tmp_path, dialogues(["Which potion is the strongest?", "The dragon draught, by a long way."]))
    await play(
        assistant_of(folder, generator), "User: what's your strongest potion?\nBot: dragon draught\nCheck: source=chat"
    )


@pytest.fixture
def pirate(tmp_path):
    pairs = itertools.product(
        ["I love", "I enjoy", "I adore", "I really like", "I'm fond of"],
        "rum parrots ships gold maps storms islands songs".split(),
    )
    assistant = assistant_of(
        write(tmp_path, dialogues(*([f"{verb} {thing}", "Aye, that be grand, matey!"] for verb, thing in pairs)))
    )
    return tmp_path, assistant.knowledge.content.exchanges


async def said_by(folder, model):
    generator = LocalGenerator(GeneratorSettings(model=model, deadline_seconds=120), tuned(folder))
    generator.load()
    reply = await conversation_with(assistant_of(folder, generator)).say("I love a parrot")
    return reply.writer, reply.text


async def test_tuning_resumes_helps_and_keeps_the_old_adapter_if_the_new_is_worse(pirate, monkeypatch, capsys):
    folder, exchanges = pirate
    real, calls = seq2seq._token_losses, itertools.count()

    def interrupted(network, batch):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return real(network, batch)

    monkeypatch.setattr(seq2seq, "_token_losses", interrupted)
    with pytest.raises(ChinwagError, match="Run the same command"):
        tuning.teach(folder, SMALL, exchanges, 10, from_scratch=False)
    tuning.teach(folder, SMALL, exchanges, 10, from_scratch=False)
    output = capsys.readouterr().out
    assert "Resuming at batch 3" in output
    *_, before, after = map(float, re.findall(r"perplexity ([\d.]+)", output))
    assert after < before / 2
    assert await said_by(folder, SMALL) == ("transformer", "Aye, that be grand, matey!")
    tuning.teach(folder, SMALL, exchanges, 1e-9, from_scratch=False)
    assert "keeps the generator that it had" in capsys.readouterr().out
    assert [path.name for path in (folder / "adapters").iterdir()] == ["0001.safetensors"]


async def test_a_model_from_scratch_is_served_by_the_same_engine(pirate):
    tuning.teach(pirate[0], "not/needed", pirate[1], 10, from_scratch=True)
    assert await said_by(pirate[0], "not/needed") == ("transformer", "Aye, that be grand, matey!")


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
