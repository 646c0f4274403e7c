"""The judges in turn, and what is left of them under load."""

import pytest

from bot import workload
from bot.retrieval.judge import NEAREST
from bot.workload import Effort
from models import runtime
from tests.helpers import assistant_of, conversation_with, play, starter_copy


def best(starter, text, effort):
    shortlist = starter.pipeline.retrieve(starter.analysis(text))
    return starter.pipeline.judge(shortlist, effort)[0]


@pytest.mark.parametrize("effort", Effort)
def test_at_every_effort_it_finds_an_answer_and_is_not_sure_without_one(starter, effort):
    found = best(starter, "how many people fit in the private room", effort)
    assert "24 guests" in found.candidate.source.text and found.chance >= NEAREST
    for text in ("do you sell umbrellas?", "who designed your logo"):
        assert best(starter, text, effort).chance < starter.settings.understanding.min_confidence


async def test_under_load_nothing_is_generated_and_afterwards_it_is_again(starter, monkeypatch):
    with monkeypatch.context() as rush:
        rush.setattr(workload.JUDGING, "in_hand", 3 * runtime.cores())
        rush.setattr(workload, "_pressure", workload._Pressure())  # or the rush would linger
        assert (await conversation_with(starter).say("how much does it cost to hire the Loft?")).writer == "quote"
        assert (await conversation_with(starter).say("I had a lovely weekend")).writer == "ngram"
    assert (await conversation_with(starter).say("how much does it cost to hire the Loft?")).writer == "transformer"


async def test_a_question_goes_to_the_source_that_answers_it(starter):
    await play(
        starter,
        """
        # Hours are not the length of a booking
        User: What are your hours?
        Bot: noon to 10pm
        # A weekday inside a range
        User: Are you open on Wednesday?
        Bot: Tuesday to Saturday
        # Asking about a thing is not asking for it
        User: What is your cancellation policy?
        Bot: 48 hours
        Check: asking=-
        # No yes against the source
        User: is the Loft wheelchair accessible?
        Not: Yes
        # Two questions
        User: Is there parking? How much is the Loft?
        Bot: £150
        Bot: car park
        # A question inside a long message
        User: We came last spring for my mother's birthday and had a lovely evening, and now my sister is turning forty and wants something similar, so I was wondering whether we may bring our own cake. Thanks so much!
        Bot: cake
        """,
    )


async def test_an_amendment_takes_the_same_day(starter):
    await play(
        starter,
        """
        User: I'd like a table for two on Friday at 7pm, outside please
        User: Smith, and one of us has a nut allergy
        Check: people=2
        Action: {"slots": {"reference": "CK-123456"}}
        User: yes
        User: can I change my booking?
        User: Day
        Check: asking=day
        User: same day
        Check: day=2027-01-08 asking=confirm
        """,
    )


async def test_without_the_generator_a_whole_question_is_not_joined_to_the_one_before(tmp_path):
    await play(
        assistant_of(starter_copy(tmp_path)),
        "User: I left my hat there\nUser: can my dog come too?\nBot: Dogs are welcome",
    )
