"""A message as it is looked up: standing alone, and in the owner's words."""

from bot.dialogue.acts import Acts
from bot.dialogue.evidence import Heard
from bot.dialogue.state import State
from bot.retrieval.search_text import with_owners_words
from bot.understanding.questions import standalone
from nlu.analysis import Analysis
from nlu.focus import focus_of
from tests.helpers import NOW, assistant_of, conversation_with, write


def rewritten(text, written):
    heard = Heard(text, NOW, "en", Acts({"ask": 1, "dependent": 1}))
    return standalone(heard, State(question="How much is the sauna?"), True, None, lambda *_: written)


def test_a_rewriting_that_loses_the_users_words_gives_way_to_the_earlier_focus():
    assert rewritten("can children use it?", "Can children use the sauna?") == ["Can children use the sauna?"]
    assert rewritten("can children use it?", "How much is the sauna?") == ["can children use it? (the sauna)"]


def test_a_follow_up_that_comes_back_unchanged_is_read_with_the_earlier_focus():
    assert rewritten("is it free", "Is it free?") == ["is it free (the sauna)"]


def test_a_noun_that_the_material_lacks_is_explained_by_one_that_it_has():
    question = Analysis("Can I bring my spaniel?", NOW)
    assert with_owners_words(question, {"dog", "bring"}.__contains__) == "Can I bring my spaniel (dog)?"
    assert with_owners_words(question, {"dog", "bring", "spaniel"}.__contains__) == question.text


def test_the_focus_is_given_as_it_was_written():
    assert focus_of(Analysis("Is my daughter's e-bike covered?", NOW)).startswith("my daughter's")


async def test_a_question_that_only_looks_whole_gets_a_hedged_answer_on_the_earlier_subject(tmp_path):
    faq = (
        "question,answer\n"
        'Do you offer finance?,"Yes, over 10 months on purchases over £300."\n'
        "Where are you?,In Mill Lane.\n"
        "When do you open?,At nine.\n"
    )
    chat = conversation_with(assistant_of(write(tmp_path, {"faq/faq.csv": faq})))
    await chat.say("do you do finance")
    assert "over £300" in (await chat.say("would a small sofa qualify")).text
    assert (await chat.say("who won the world cup")).source == "unknown"


async def test_a_yes_to_a_guessed_skill_keeps_the_values_that_came_with_the_request(tmp_path):
    skill = 'examples = ["hire a canoe"]\nreply = "{people} it is."\n[slots.people]\ntype = "number"\nask = "For how many people?"'
    files = {"skills/hire.toml": skill, "config.toml": "[understanding]\nmin_confidence = 0.9999"}
    chat = conversation_with(assistant_of(write(tmp_path, files)))
    assert "Do you mean" in (await chat.say("could we get a boat for 3 people")).text
    assert (await chat.say("yes")).text == "3 it is."
