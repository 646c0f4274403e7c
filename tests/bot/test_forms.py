import asyncio
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.dialogue.state import State
from tests.helpers import NOW, assistant_of, conversation_with, play, transcripts_in, write
from training.transcripts import first_failure

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def agency(tmp_path_factory):
    assistant = assistant_of(shutil.copytree(HERE / "agency", tmp_path_factory.mktemp("bot") / "agency"))
    assistant.calls = sys.modules["chinwag_bot_actions"].CALLS
    return assistant


@pytest.mark.parametrize("transcript", transcripts_in(HERE / "forms.txt"))
async def test_transcript(agency, transcript):
    assert await first_failure(transcript, conversation_with(agency)) is None


async def test_a_late_correction_runs_nothing_until_it_is_confirmed(agency):
    agency.calls.clear()
    conversation = await play(
        agency,
        "User: book a table for 2 tomorrow inside\nUser: yes\nUser: yes\nUser: no, make that 4\nBot: already gone through",
    )
    assert [slots["people"] for _, slots in agency.calls] == [2]
    await conversation.say("yes")
    assert [slots["people"] for _, slots in agency.calls] == [2, 4]


async def test_a_form_whose_skill_changed_ends_gracefully(agency, tmp_path):
    conversation = await play(agency, "User: book a table for 9")
    skill = shutil.copytree(HERE / "agency", tmp_path / "bot") / "skills/table.toml"
    skill.write_text(skill.read_text().replace("max = 12", "max = 6"))
    conversation.assistant = assistant_of(tmp_path / "bot")
    assert "was updated" in (await conversation.say("tomorrow")).text
    assert conversation.state.forms == []


PHRASES = """book a table|book a table for 2 tomorrow inside|I need a train from Leeds to York|order a pizza|hire a van|yes|yes|yes|no|4|-3|99|2.5
tomorrow|yesterday|03/04|at 8|9am|inside|not the terrace|the second one|2 adults and 3 children|no, make that 5|Friday, not Thursday|cancel|start over
go back|skip|why|say that again|I don't care|can I bring a bicycle?|I'm Priya|forget everything|talk to a person|14 February|the day|"""


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(st.sampled_from(PHRASES.replace("\n", "|").split("|")) | st.text(max_size=12), min_size=8, max_size=25))
def test_under_any_messages_the_state_is_valid_and_actions_are_confirmed(agency, messages):
    async def converse():
        conversation, before, confirmed = conversation_with(agency), None, None
        for text in messages:
            agency.calls.clear()
            reply = await conversation.say(text)
            assert reply.text
            assert State.model_validate_json(conversation.state.model_dump_json()) == conversation.state
            assert bool(reply.asking) == bool(conversation.state.forms)
            for skill, slots in agency.calls:
                assert before.asking == "confirm"
                assert slots == confirmed.slots
                assert set(slots) == set(agency.knowledge.skills[skill].slots)
                assert slots["day"] >= NOW.date().isoformat()
                assert slots.get("people") in range(1, 13) or slots["adults"] in range(1, 10)
            before, confirmed = reply, conversation.state.forms and conversation.state.forms[-1].model_copy(deep=True)

    asyncio.run(converse())


@pytest.mark.parametrize(
    ("language", "people", "day", "yes", "shown"),
    [
        ("es", "somos cuatro", "el viernes", "sí", "viernes 8 enero"),
        ("fr", "quatre", "le 8 janvier", "oui", "vendredi 8 janvier"),
        ("de", "vier", "übermorgen", "ja", "Freitag 8 Januar"),
    ],
)
async def test_numbers_dates_and_yes_in_other_languages(tmp_path, language, people, day, yes, shown):
    folder = shutil.copytree(HERE / "agency", tmp_path / "bot")
    (folder / "config.toml").write_text(f'[bot]\nlanguages = ["{language}"]\ntimezone = "UTC"')
    script = f"User: book a table\nUser: {people}\nUser: {day}\nUser: inside\nUser: {yes}\nBot: Booked: 4 on {shown}"
    await play(assistant_of(folder), script)


async def test_a_date_that_the_slot_reader_does_not_mark_is_asked_about(tmp_path, monkeypatch):
    skill = 'examples = ["plan a trip"]\n[slots.day]\ntype = "date"\nask = "Which day?"'
    conversation = conversation_with(assistant_of(write(tmp_path, {"skills/trip.toml": skill})))
    await conversation.say("plan a trip")
    with monkeypatch.context() as unmarked:
        unmarked.setattr("bot.understanding.marks.sigmoid", lambda logits: 0 * logits)
        assert "Shall I use" in (await conversation.say("I'll go back tomorrow")).text
    assert "day" in (await conversation.say("yes")).slots


async def test_a_skill_with_examples_and_no_reply_says_so(tmp_path):
    files = {"skills/examples.csv": "text,intent\nreturn my order,returns\nis there a warranty,warranty\n"}
    reply = await conversation_with(assistant_of(write(tmp_path, files))).say("return my order")
    assert reply.skill == "returns" and "Returns" in reply.text


async def test_an_opening_sentence_keeps_its_values_while_the_bot_asks_what_was_meant(tmp_path, monkeypatch):
    monkeypatch.setenv("CHINWAG_UNDERSTANDING__MIN_CONFIDENCE", "0.99")
    await play(
        assistant_of(shutil.copytree(HERE / "agency", tmp_path / "agency")),
        """User: Leeds to York on Friday at 9am, 2 adults
        Bot: Do you mean this?
        User: Ticket
        Check: skill=ticket origin=Leeds destination=York adults=2""",
    )


async def test_a_value_whose_check_fails_is_not_acted_on(tmp_path):
    skill = (
        'examples = ["book"]\ncheck = "check"\nreply = "Booked."\n[slots.people]\ntype = "number"\nask = "How many?"'
    )
    check = "def check(slots):\n    if slots:\n        raise OSError"
    conversation = conversation_with(assistant_of(write(tmp_path, {"skills/book.toml": skill, "actions.py": check})))
    await conversation.say("book")
    assert (await conversation.say("4")).source == "error"
