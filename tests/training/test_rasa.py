import sys
from pathlib import Path

import pytest

from benchmarks.harness import Process, free_port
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
    assert (found.tests, found.failures) == (1, [])
    assert "“tracking, then a yes” depends on what came before" in report
    assert "action_unused is never called" in report
    with pytest.raises(ChinwagError, match="is not empty"):
        convert(PROJECT, assistant.folder)
    with pytest.raises(ChinwagError, match="is no Rasa project"):
        convert(tmp_path, tmp_path / "bot")
