import shutil
import sys
from pathlib import Path

import pytest

from benchmarks.harness import Process, Server, free_port
from models.errors import ChinwagError
from tests.helpers import assistant_of, play, required, write
from training.assessment import assess
from training.rasa.convert import convert

PROJECT = Path(__file__).parent / "rasa_project"


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """The converted bot, with the project's own action server running on the real rasa-sdk."""
    folder, port = tmp_path_factory.mktemp("imported"), free_port()
    report = convert(PROJECT, folder)
    python = required("python", f"{sys.prefix}/rasa-sdk/bin")
    environment = {"PYTHONPATH": str(PROJECT), "SANIC_HOST": "127.0.0.1", "PYTHONDONTWRITEBYTECODE": "1"}
    server = Process(
        [python, "-m", "rasa_sdk", "--actions", "actions", "--port", str(port)],
        port,
        tmp_path_factory.mktemp("sdk"),
        environment,
    )
    server.start()
    server.wait_for("/health")
    yield assistant_of(write(folder, {"config.toml": f'[actions]\nrasa_url = "{server.url}/webhook"'})), report
    server.stop()


async def test_a_form_with_its_validator_buttons_and_actions(imported):
    await play(
        imported[0],
        """User: I would like some ice cream
        Bot: Which flavour?
        User: The brown one
        Check: flavour=chocolate
        User: nine
        Bot: 3 at most. How many scoops?
        User: 2
        Bot: 2 of chocolate?
        User: Yes
        Bot: Ordered chocolate. You have had 2 in all.
        User: a pistachio ice cream please, 3 scoops
        Bot: 3 of pistachio?
        User: yep
        Bot: You have had 5 in all.
        # a synonym, a value never seen, and a no
        User: can I order a cocoa cone
        Check: flavour=chocolate
        User: start over
        User: liquorice
        User: 1
        Bot: 1 of liquorice?
        User: No
        Bot: Not ordered.""",
    )


async def test_actions_get_entities_events_and_the_domain(imported):
    await play(
        imported[0],
        "User: when do you open?\nBot: noon\nUser: where is order XY77?\nBot: XY77=XY77, 1 form, first: when do you open?",
    )


async def test_a_payload_works_only_if_it_was_offered(imported):
    await play(
        imported[0],
        """User: /order{"flavour": "mint"}
        Check: source=unknown
        User: hello
        User: The usual
        Check: skill=order flavour=mint asking=scoops
        User: /inform{"sure": true}
        Check: sure=-
        # the payload itself, as Rasa's clients send it
        User: I'd like an ice cream
        User: /inform{"flavour": "chocolate"}
        Check: flavour=chocolate""",
    )


def test_test_stories_pass_and_what_has_no_equivalent_is_listed(imported, tmp_path):
    assistant, report = imported
    found = assess(assistant, run_actions=False)
    assert (found.tests, found.failures) == (2, [])
    assert "Fill: " in (assistant.folder / "tests/imported.txt").read_text()
    away = write(
        shutil.copytree(assistant.folder, tmp_path / "away"),
        {"config.toml": f'[actions]\nrasa_url = "http://127.0.0.1:{free_port()}/webhook"'},
    )
    assert "does not answer" in assess(assistant_of(away), run_actions=False).failures[0]
    assert "action_unused is never called" in report
    with pytest.raises(ChinwagError, match="is not empty"):
        convert(PROJECT, assistant.folder)
    with pytest.raises(ChinwagError, match="is no Rasa project"):
        convert(tmp_path, tmp_path / "bot")


async def test_branching_stories_become_flows(imported):
    await play(
        imported[0],
        """User: my freezer is broken
        Bot: Is it plugged in?
        User: no
        Bot: Plug it in.
        User: my freezer is broken
        User: yes it is
        Bot: We will send someone.
        User: my freezer is broken
        User: yes
        Bot: It is cold enough.
        User: yes
        Not: cold""",
    )


async def test_lists_roles_synonyms_and_a_restart(imported):
    await play(
        imported[0],
        """User: deliver nuts and sprinkles to Leeds from NYC
        Bot: ['nuts', 'sprinkles'] from New York to Leeds for you.
        User: /restart
        User: deliver it
        Bot: None from None to None""",
    )


def test_the_rest_channel_has_its_own_responses_payloads_and_metadata(imported):
    with Server(imported[0].folder, server__api_key="k", generator__backend="off") as server:
        said = server.post(
            "/webhooks/rest/webhook?token=k", sender="a", message="deliver nuts to York", metadata={"name": "Ann"}
        )
        parsed = server.post("/model/parse?token=k", text="where is order xy77 of last month?")
    assert said == [{"recipient_id": "a", "text": "By REST for Ann."}, {"recipient_id": "a", "custom": {"to": "York"}}]
    assert {own["entity"]: own["text"] for own in parsed["entities"]} == {"code": "xy77", "time": "last month"}


VERSION_2 = """version: "2.0"
intents: [pay, affirm, deny]
entities: [number]
slots: {amount: {type: float}, confirm: {type: unfeaturized}}
forms:
  pay_form:
    required_slots:
      amount: [{type: from_entity, entity: number}]
      confirm: [{type: from_intent, intent: affirm, value: "sure"}, {type: from_intent, intent: deny, value: "nope"}]
responses:
  utter_ask_amount: [{text: How much?}]
  utter_ask_confirm: [{text: "Pay {amount}?"}]
  utter_paid: [{text: "{confirm}: {amount}"}]
nlu: [{intent: pay, examples: "- pay my bill"}]
stories:
  - story: paying
    steps: [{intent: pay}, {action: pay_form}, {active_loop: pay_form}, {slot_was_set: [{requested_slot: null}]}, {active_loop: null}, {action: utter_paid}]
"""


async def test_a_rasa_2_form_with_a_slot_named_confirm_goes_on_after_its_end(tmp_path):
    convert(write(tmp_path / "project", {"domain.yml": VERSION_2}), tmp_path / "bot")
    await play(assistant_of(tmp_path / "bot"), "User: pay my bill\nUser: 12\nBot: Pay 12?\nUser: yes\nBot: sure: 12")
