"""Dialogue acts in context, with the real models."""

import pytest

from bot.content.skills import Skill
from bot.dialogue.state import Run, State
from bot.runtime.actions import Actions
from tests.helpers import assistant_of, conversation_with, local_site, play, write

SKILLS = {
    "skills/book.toml": 'examples = ["book a table"]\nconfirm = "A table for {people}. Shall I book it?"\nreply = "Ran."\n[slots.people]\ntype = "number"\nask = "How many?"',
    "skills/cancel.toml": 'examples = ["cancel my booking"]\nconfirm = "Cancel booking CK-123456?"\nreply = "Ran."',
    "skills/chair.toml": 'examples = ["seating"]\nreply = "Noted."\n[slots.chair]\ntype = "yes_no"\nask = "Shall I add a high chair?"',
}


@pytest.fixture(scope="module")
def bot(tmp_path_factory, generator):
    return assistant_of(write(tmp_path_factory.mktemp("bot"), SKILLS), generator)


@pytest.mark.parametrize(
    ("opening", "text", "runs"),
    [
        *(("cancel my booking", text, False) for text in ("OK, keep it", "hmm", "yes?", "no, don't", "will I get my money back")),
        *(("cancel my booking", text, True) for text in ("Yes, cancel it", "yes please")),
        *(("book a table\nUser: 2", text, False) for text in (
            "ok, what about parking", "sure, one sec let me check with my wife", "correct the time", "yes provided it is free", "cancel it")),
        *(("book a table\nUser: 2", text, True) for text in ("yep go ahead thanks", "Yes")),
    ],
)  # fmt: skip
async def test_only_a_plain_yes_runs_it(bot, opening, text, runs):
    conversation = await play(bot, f"User: {opening}\nCheck: asking=confirm")
    assert ((await conversation.say(text)).text == "Ran.") == runs


@pytest.mark.parametrize(("text", "value"), [("absolutely never", "no"), ("no worries, go ahead", "yes")])
async def test_a_yes_or_no_slot(bot, text, value):
    await play(bot, f"User: seating\nUser: {text}\nCheck: chair={value}")


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("I'd like to talk to staff", "no_handoff"),
        ("quiero hablar con un agente", "no_handoff"),
        ("I'm thinking about suicide", "crisis"),
        ("quiero suicidarme", "crisis"),
        ("thanks, you've been great. bye!", "goodbye"),
        ("my name is Ishita Sexton", "nice_to_meet"),
    ],
)
async def test_built_in_skills(bot, text, skill):
    assert (await conversation_with(bot).say(text)).skill == skill


@pytest.mark.parametrize("text", ["I hurt myself on your stairs", "forget my booking"])
async def test_look_alikes(bot, text):
    assert (await conversation_with(bot).say(text)).skill not in ("crisis", "forgotten")


async def outcome_of(path, action):
    skill = Skill(name="pay", action=action)
    return await Actions(path, path.read_text() if path.is_file() else "", [skill], 5).run(
        skill, State(forms=[Run.of(skill)]), "key"
    )


@pytest.mark.parametrize(
    ("returned", "failure"), [("True", None), ("17", None), ("{'id': 17, 'text': 5}", None), ("False", "failed")]
)
async def test_an_action_that_returned_has_succeeded(tmp_path, returned, failure):
    write(tmp_path, {"actions.py": f"def pay(slots): return {returned}"})
    assert (await outcome_of(tmp_path / "actions.py", "pay")).failure == failure


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [(201, b'{"ok": true, "id": 17}', None), (200, b"OK", None), (200, b'{"ok": false}', "failed"), (422, b"{}", "failed"), (502, b"", "unknown")],
)  # fmt: skip
async def test_what_a_webhook_s_answer_means(tmp_path, status, body, failure):
    with local_site(lambda _: (status, "application/json", [body])) as (url, _):
        assert (await outcome_of(tmp_path, url)).failure == failure
