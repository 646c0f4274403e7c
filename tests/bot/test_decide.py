"""`decide` on made-up evidence. No model is loaded."""

from dataclasses import replace

import pytest

from bot.content.documents import Page, Paragraph, Run, Section
from bot.content.material import Content, FaqEntry
from bot.content.passages import passages_of
from bot.content.settings import Settings
from bot.content.skills import Skill
from bot.dialogue.acts import Acts
from bot.dialogue.decide import Decider
from bot.dialogue.evidence import Evidence, Finding, Heard, Mention, Reading, Talk
from bot.dialogue.plans import Answer, Entry, Outcome, RunAction
from bot.dialogue.state import Place, Reply, State
from bot.retrieval.candidates import Candidate
from bot.retrieval.judge import Judged
from bot.retrieval.knowledge import Knowledge
from tests.helpers import NOW

DOGS = FaqEntry(questions=["Can I bring a dog?"], answer="On a lead.")
PARKING = FaqEntry(questions=["Where do I park?"], answer="Behind the shop.")
BOOK = Skill(
    name="book", confirm="Book for {people}?", action="book", slots={"people": {"type": "number", "ask": "How many?"}}
)
[REFUNDS] = passages_of(Page("a.md", "Terms", content=[Section("Refunds", content=[Paragraph([Run("Five days.")])])]))
DECIDER = Decider(Knowledge(Content(skills=[BOOK], faq=[DOGS, PARKING], passages=[REFUNDS]), None, ""), Settings())


def finding(*chances):
    return Finding(
        "a question", "broad", [Judged(Candidate(source, 0, 0, 0, 0.5, 0), chance) for source, chance in chances]
    )


def evidence(*findings, acts=None, people=None, **heard):
    reading = Reading({"people": Mention(0, 1, (people,))} if people else {})
    return Evidence(
        Heard("text", NOW, "en", Acts(acts or {"ask": 1}), **heard), list(findings), reading, {"book": reading}
    )


def reply_to(*findings):
    return DECIDER.decide(State(), evidence(*findings))[1]


def confirming():
    return DECIDER.decide(State(), evidence(finding((BOOK, 0.9)), people=2))[0]


def test_the_three_grades():
    sure, nearest, none = (reply_to(finding((DOGS, chance), (PARKING, chance / 8))) for chance in (0.9, 0.45, 0.02))
    assert (sure.text, sure.source, sure.sure, sure.buttons) == ("On a lead.", "faq", True, [])
    assert (nearest.source, nearest.sure, nearest.buttons) == ("faq", False, ["Where do I park?"])
    assert nearest.text.startswith("This may not be") and nearest.text.endswith("**Can I bring a dog?**\n\nOn a lead.")
    assert (none.source, none.sure) == ("unknown", False)


def test_a_passage_wins_on_the_same_scale():
    plan = reply_to(finding((REFUNDS, 0.9), (BOOK, 0.8)))
    assert isinstance(plan, Answer) and plan.pieces[0].is_sure


def test_a_skill_is_asked_about_and_never_started_on_the_nearest_grade():
    state, reply = DECIDER.decide(State(), evidence(finding((BOOK, 0.45))))
    assert (reply.source, reply.buttons, state.forms, state.options) == ("unknown", ["Book"], [], {"Book": "book"})


def test_two_questions_get_two_answers_or_a_word_that_one_has_none():
    both = reply_to(finding((DOGS, 0.9)), finding((PARKING, 0.9)))
    one = reply_to(finding((DOGS, 0.01)), finding((PARKING, 0.9)))
    assert [piece.text for piece in both.pieces] == ["On a lead.", "Behind the shop."]
    assert [piece.text for piece in one.pieces] == [
        "Behind the shop.",
        "I don't know the answer to your other question.",
    ]


def test_an_unhelpful_answer_gives_way_to_the_runner_up_and_then_to_an_admission():
    state, _ = DECIDER.decide(State(), evidence(finding((DOGS, 0.9), (PARKING, 0.2))))
    state, second = DECIDER.decide(state, evidence(acts={"unhelpful": 1}))
    _, third = DECIDER.decide(state, evidence(acts={"unhelpful": 1}))
    assert not second.sure and second.text.endswith("Behind the shop.")
    assert third.source == "unknown" and "nothing else" in third.text


def test_a_bookmark_into_documents_that_have_changed_is_not_followed():
    last = Reply(text="Earlier.", source="document")
    kept, stale = Place.of(REFUNDS, 0), Place(passage=0, part=0, checksum=1)
    plans = [DECIDER.decide(State(last=last, rest=own), evidence(acts={"more": 1}))[1] for own in (kept, stale)]
    assert isinstance(plans[0], Answer) and plans[1].skill == "nothing_more"


def test_it_is_pure():
    state, heard = confirming(), evidence(acts={"yes": 1}, consents=True)
    before = state.model_copy(deep=True)
    running, plan = DECIDER.decide(state, heard)
    assert (running, plan) == DECIDER.decide(state, heard) and plan == RunAction(BOOK)
    done, reply = DECIDER.after_action(running, heard, plan, Outcome(text="Booked."))
    assert (state, reply.text, done.forms, len(running.forms)) == (before, "Booked.", [], 1)


@pytest.mark.parametrize(
    "acts", [{"yes": 0.8}, {"yes": 1, "ask": 0.9}, {"wait": 1}, {"no": 1}, {"person": 1}, {"other": 1}]
)
def test_nothing_runs_without_consent(acts):
    assert not Acts(acts).is_plain_yes
    assert isinstance(DECIDER.decide(confirming(), evidence(acts=acts))[1], Reply)


def test_a_yes_counts_only_for_the_confirmation_that_was_shown():
    state = confirming()
    state.last.text = "Book for 2, free of charge?"
    assert DECIDER.decide(state, evidence(acts={"yes": 1}, consents=True))[1].text == "Book for 2?"


def test_asking_for_a_person_at_a_confirmation_keeps_the_values():
    assert DECIDER.decide(confirming(), evidence(acts={"person": 1}, people=1))[0].forms[0].slots == {"people": 2}


def test_a_repeated_reply_keeps_its_options():
    state, asked = DECIDER.decide(State(), evidence(finding((BOOK, 0.45))))
    state, again = DECIDER.decide(state, evidence(acts={"repeat": 1}))
    assert (again.text, state.options) == (asked.text, {"Book": "book"})


def test_a_question_marked_as_having_no_answer_is_declined_beside_another():
    assert reply_to(finding((Skill(name="no_answer"), 1)), finding((DOGS, 0.01))).source == "unknown"


def test_forgetting_takes_what_is_named_or_else_everything():
    state = State(memory={"name": "Ann", "email": "a@example.com", "home": "Hull"}, left={"contact": "a@example.com"})
    state.tracker.slots = {"card": "4242"}
    some, _ = DECIDER.decide(state, evidence(acts={"forget": 1}, memory_keys=["email", "home"]))
    none, _ = DECIDER.decide(state, evidence(acts={"forget": 1}))
    assert some.memory == {"name": "Ann"}
    assert (none.memory, none.left, none.tracker.slots) == ({}, {}, {})


def test_a_question_of_fact_has_its_entry_answered_directly():
    asked = Finding("dogs ok?", "yesno", finding((DOGS, 0.9)).judged)
    assert reply_to(asked).pieces == [Entry(DOGS, "dogs ok?", "yesno")]


def test_a_question_that_comes_with_a_value_is_answered_and_the_value_taken():
    asking = DECIDER.decide(State(), evidence(finding((BOOK, 0.9))))[0]
    state, plan = DECIDER.decide(asking, evidence(finding((DOGS, 0.9)), acts={"value": 1, "ask": 1}, people=3))
    assert [piece.text for piece in plan.pieces] == ["On a lead.", "Book for 3?"]
    assert state.is_confirming


def test_an_unhappy_customer_is_offered_a_person_at_the_first_miss():
    decider = replace(DECIDER, settings=Settings(handoff={"enabled": True}))
    calm = evidence(finding((DOGS, 0.01)))
    offers = [
        decider.decide(State(), own)[0].offered_person for own in (calm, replace(calm, talk=Talk(mood="negative")))
    ]
    assert offers == [False, True]


def test_with_nobody_to_hand_off_to_a_sure_skill_comes_before_the_refusal():
    def reply(chance):
        return DECIDER.decide(State(), evidence(finding((BOOK, chance)), acts={"person": 1}))[1]

    assert reply(0.9).text == "How many?"
    assert reply(0.4).skill == "no_handoff"


def test_a_likely_follow_up_is_not_taken_for_tell_me_more():
    state = State(last=Reply(text="Five days.", source="document"))
    acts = {"more": 0.7, "dependent": 1}
    assert "On a lead." in DECIDER.decide(state, evidence(finding((DOGS, 0.5)), acts=acts))[1].text
