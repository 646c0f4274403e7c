"""A message as it is looked up: standing alone, and in the owner's words."""

from bot.dialogue.acts import Acts
from bot.dialogue.evidence import Heard
from bot.dialogue.state import State
from bot.retrieval.search_text import with_owners_words
from bot.understanding.questions import standalone
from nlu.analysis import Analysis
from tests.helpers import NOW


def rewritten(text, written):
    heard = Heard(text, NOW, "en", Acts({"ask": 1, "dependent": 1}))
    return standalone(heard, State(question="How much is the sauna?"), True, None, lambda *_: written)


def test_a_rewriting_that_loses_the_users_words_gives_way_to_the_earlier_focus():
    assert rewritten("can children use it?", "Can children use the sauna?") == ["Can children use the sauna?"]
    assert rewritten("can children use it?", "How much is the sauna?") == ["can children use it? (the sauna)"]


def test_a_noun_that_the_material_lacks_is_explained_by_one_that_it_has():
    question = Analysis("Can I bring my spaniel?", NOW)
    assert with_owners_words(question, {"dog", "bring"}.__contains__) == "Can I bring my spaniel (dog)?"
    assert with_owners_words(question, {"dog", "bring", "spaniel"}.__contains__) == question.text
