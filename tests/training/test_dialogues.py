import itertools
import tomllib

import pytest

from bot.content.settings import load_settings
from nlu import masking
from tests.helpers import FAQ, assistant_of, conversation_with, logs, play, write
from training.build import build, previous_content
from training.dialogues.sharing import SharedWords

SECRET = ["I can't get into the portal", "No problem, just use the password bluehorsebattery."]
PEOPLE = ["Ann Lee", "Tom Baker", "Priya Shah", "Carl Jones", "Maria Lopez", "John Smith"]
ROOMS = [
    "I need a room",
    "can I book a room?",
    "I want to book a hotel room",
    "book a room please",
    "I need to book a room",
    "I want a room",
]
CARDS = [
    "I lost my card",
    "my card is lost",
    "I have lost my bank card",
    "my bank card is gone",
    "lost card",
    "help, I lost my card",
]


def support_logs():
    for name, room, card, day in zip(PEOPLE, ROOMS, CARDS, itertools.cycle(["Friday", "12 March"]), strict=False):
        yield [
            room,
            "May I have your name?",
            name,
            "When do you arrive?",
            day,
            "Your room has been booked.",
            "thanks, bye",
            "Goodbye, and take care.",
        ]
        yield [
            card,
            "May I have your name?",
            name,
            "Where did you last use it?",
            "at a cafe",
            "I have blocked your card.",
        ]
        yield [f"{'hi, ' * (day == 'Friday')}what time is breakfast?", "Breakfast is served from 7 to 10."]


async def said_to(folder, text):
    return (await conversation_with(assistant_of(folder)).say(text)).text


async def test_a_reply_is_held_back_until_three_conversations_share_it_or_it_is_approved(tmp_path):
    write(tmp_path, {"faq/faq.csv": FAQ, "dialogues/a.jsonl": logs(SECRET, ["help, the portal", SECRET[1]])})
    notes = " ".join(build(tmp_path, load_settings(tmp_path))[1])
    assert "2 of the 2 replies" in notes and "dialogues/approved/" in notes
    assert "bluehorse" not in await said_to(tmp_path, SECRET[0])
    write(tmp_path, {"dialogues/copy.jsonl": logs(SECRET)})
    assert "bluehorse" not in await said_to(tmp_path, SECRET[0])
    write(tmp_path, {"dialogues/copy.jsonl": logs(["locked out of the portal", SECRET[1]])})
    assert "bluehorse" in await said_to(tmp_path, SECRET[0])
    write(tmp_path / "other", {"dialogues/approved/a.jsonl": logs(SECRET)})
    assert "bluehorse" in await said_to(tmp_path / "other", "I can't get in to your portal")


def test_only_shared_words_are_said():
    replies = [
        "Please restart the router and wait a minute. The door code is 4 4 1 7.",
        "Restart the router, and wait for a minute. The door code is 7 1 4 4.",
        "Could you restart your router and wait a minute? The door code is 1 7 4 4.",
        "The key is under the red pot.", "The key is under the red mat.", "The key is under the blue pot.",
        "The key is under the blue mat.", "The key is under the red stone.", "The key is under the green pot.",
    ]  # fmt: skip
    shared = SharedWords((reply, str(number)) for number, reply in enumerate(replies))
    assert [shared.of(replies[0]), shared.of(replies[3])] == ["Please restart the router and wait a minute.", ""]


def test_details_are_masked_all_through_a_conversation():
    said = [
        "Hi, my name is Marguerite Oyelaran and my parcel is late",
        "It's order 88231774, going to 14 Larch Road, LS6 2QT",
        "Refund my card 4111 1111 1111 1111 and mail m.o@example.com or ring 07700 900123",
    ]
    masked = str(masking.masked([("user", text) for text in said]))
    assert not [
        own for own in ("Marguerite", "Oyelaran", "88231774", "Larch", "LS6", "4111", "m.o@", "900123") if own in masked
    ]
    assert masking.without_address("[name], the terrace faces the sea.") == "The terrace faces the sea."


def test_removed_dialogues_leave_no_copy(tmp_path):
    files = {
        "faq/faq.csv": FAQ,
        "dialogues/approved/a.jsonl": logs(SECRET),
        "dialogues/b.jsonl": logs(SECRET),
        ".chinwag/tuning-1.pt": "x",
    }
    assistant_of(write(tmp_path, files))
    for name in list(files)[1:3]:
        (tmp_path / name).unlink()
    assistant_of(tmp_path)
    assert {path.stem for path in (tmp_path / ".chinwag").iterdir()} <= {"build", "previous", "vectors", "lock"}
    assert "portal" not in previous_content(tmp_path).model_dump_json()


@pytest.fixture(scope="module")
def support(tmp_path_factory):
    files = {"faq/faq.csv": FAQ, "dialogues/a.jsonl": logs(*support_logs()), "config.toml": "[handoff]\nenabled = true"}
    return assistant_of(write(tmp_path_factory.mktemp("support"), files))


async def test_the_next_reply_depends_on_the_conversation_and_nothing_is_claimed(support):
    await play(
        support,
        """User: could I get a room?
        Bot: May I have your name?
        User: Zoe Quinn
        Bot: When do you arrive?
        User: tomorrow
        Not: booked
        Bot: talk to a person?
        User: what's my name?
        Bot: Zoe Quinn
        # the same answer, in another task
        User: I think I've lost my card
        User: Zoe Quinn
        Bot: Where did you last use it?
        User: where can I park?
        Check: source=faq
        # a question from the logs, and one that is in none
        User: when's breakfast?
        Bot: from 7 to 10
        User: who won the world cup in 1966?
        Check: source=unknown""",
    )


def test_entries_and_skills_are_drafted_from_what_recurs(support):
    folder = support.folder / "drafts/from-dialogues"
    assert "what time is breakfast?,Breakfast is served from 7 to 10." in (folder / "faq.csv").read_text()
    [booking] = [
        own
        for path in folder.glob("*.toml")
        if "book a room please" in (own := tomllib.loads(path.read_text()))["examples"]
    ]
    assert [(slot["ask"], slot["type"]) for slot in booking["slots"].values()] == [
        ("May I have your name?", "person"),
        ("When do you arrive?", "date"),
    ]


def test_no_entry_is_drafted_from_a_reply_that_rests_on_an_earlier_turn(tmp_path):
    fee = ["is there a fee?", "There is no fee, just 30 days' notice."]
    leaving = [[own, "Has your minimum term ended?", "yes", "Good.", *fee] for own in ("I'm off", "I quit", "cancel")]
    greeted = [[own, "Hello!", "when is breakfast?", "From 7 to 10."] for own in ("hi", "hello", "good morning")]
    build(write(tmp_path, {"dialogues/a.jsonl": logs(*leaving, *greeted)}), load_settings(tmp_path))
    drafted = (tmp_path / "drafts/from-dialogues/faq.csv").read_text()
    assert "when is breakfast?" in drafted and "fee" not in drafted


async def test_a_usual_answer_is_learned_from_a_reply_that_adds_a_claim(tmp_path):
    usual = "You can swap recipes under My Menu until five days before delivery."
    plain = [[f"can I change my {own}?", usual] for own in ("meals", "dinners", "food")]
    write(tmp_path, {"dialogues/a.jsonl": logs(*plain, ["how do I swap a recipe?", f"{usual} I have refunded you."])})
    assert await said_to(tmp_path, "how do I swap a recipe?") == usual
