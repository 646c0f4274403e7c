"""Kinds of mistake that bots built from real FAQs and manuals turned up."""

from tests.helpers import assistant_of, conversation_with, play, write

INN = """question,answer
Is there a lift at Harbour View Bed and Breakfast?,Harbour View Bed and Breakfast has no lift.
Are pets allowed at Harbour View Bed and Breakfast?,Pets are not allowed at Harbour View Bed and Breakfast.
What time is check-out at Harbour View Bed and Breakfast?,Check out is by 12:00.
Is there a swimming pool at Harbour View Bed and Breakfast?,There is no pool at Harbour View Bed and Breakfast.
Is there a designated smoking area at Harbour View Bed and Breakfast?,There is no smoking area.
Does this site have a designated smoking area?,You cannot smoke here.
Are extra beds available?,Extra beds are available.
Can I print here?,"Yes, at the front desk."
"""
ROOM = """examples = ["book a study room", "I need a meeting room", "can I reserve a room?"]
reply = "Booked."
[slots.card]
type = "pattern"
pattern = 'L\\d{6}'
ask = "What is your card number?"
[slots.length]
type = "duration"
max = "3 hours"
ask = "For how long?"
[slots.people]
type = "number"
ask = "For how many people?"
[slots.day]
type = "date"
ask = "Which day?"
[slots.name]
type = "person"
ask = "In whose name?"
"""
MANUAL = """<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><body><h1>Chapter 7. Widgets</h1>
<ul><li><a href="#a">7.1. How do I put a widget on hold?</a></li><li><a href="#b">7.2. What is a spare widget?</a></li></ul>
<p>A widget is a small brass part that holds the frame together.</p>
<h2 id="a">7.1. How do I put a widget on hold?</h2><p>Stop the machine first. Then run this command:</p><pre>widget hold NAME</pre>
<h2 id="b">7.2. What is a spare widget?</h2><p>Spares are kept in the cellar.</p></body></html>"""


async def test_an_faq_table(tmp_path, generator):
    await play(
        assistant_of(write(tmp_path, {"faq/faq.csv": INN}), generator),
        """
        # The owner's name does not drown the questions
        User: can i bring my dog
        Bot: Pets are not allowed
        User: is there an elevator
        Bot: no lift
        User: what time is breakfast?
        Check: sure=no
        # A typo
        User: can I go swiming
        Bot: no pool
        # Twins are no choice
        User: can I smoke
        Check: source=faq
        # Questions about the business are not small talk
        User: where are you located
        Check: sure=no
        User: do you have a garden
        Check: sure=no
        # A complaint is not bad news
        User: you are useless
        Bot: sorry
        Not: feel better
        """,
    )


async def test_a_form(tmp_path):
    await play(
        assistant_of(write(tmp_path, {"skills/room.toml": ROOM})),
        """
        # Undoing is not doing
        User: cancel my room booking
        Check: sure=no
        # A bad answer stays with its question
        User: book a room
        User: 123
        Check: asking=card people=-
        User: let me look for it first
        Check: asking=card day=-
        User: do you have harry potter
        Check: asking=card name=-
        User: L123456
        User: 2
        Check: length=7200 asking=people
        """,
    )


async def test_a_manual(tmp_path, generator):
    assistant = assistant_of(write(tmp_path, {"docs/manual.html": MANUAL}), generator)
    assert not any("7." in passage.titled_text for passage in assistant.knowledge.content.passages)
    await play(
        assistant,
        """
        User: how can I put a widget on hold
        Bot: Stop the machine first. Then run this command: ``` widget hold NAME ```
        Check: source=document
        # A narrower heading does not take a wider question
        User: what is a widget?
        Bot: brass
        """,
    )


async def test_an_entry_is_found_by_its_answer(tmp_path):
    faq = """question,answer
What form of payment do you accept for the purchase of tickets?,"Cards at the machines. If you want to pay with cash, please visit the ticket office."
Are there any fees for parking my bike?,"Weekdays are free, but overnight parking is 5 GBP a night."
Can I bring my bike on the train?,Only a folding bike.
Do you offer any discounts for children?,Children under 5 travel free.
"""
    await play(
        assistant_of(write(tmp_path, {"faq/faq.csv": faq})),
        """
        # The answer holds the words
        User: how much to leave a bike overnight
        Bot: 5 GBP
        # "First" picks no button
        User: who won the cup?
        User: is there first class
        Check: sure=no
        User: the first one
        Check: source=faq
        """,
    )


async def test_like_sections_are_told_apart_by_their_heading(tmp_path, generator):
    notice = "This manual has been rewritten, with newer contents and more practical examples. " * 3
    pages = {
        f"docs/{tool}.md": f"# Tools\n\n## Using {tool}\n\n{notice}\n\n{tool} {does}. {'It needs no set-up at all. ' * 7}"
        for tool, does in (("frobnik", "checks a parcel"), ("wuzzle", "signs a parcel"), ("quonk", "sends a parcel"))
    }
    conversation = await play(
        assistant_of(write(tmp_path, pages), generator),
        "User: what is wuzzle?\nBot: signs a parcel",
    )
    declined = await conversation.say("Who invented the frobnik parcel checker?")
    assert not declined.sure and "Using frobnik" in [*declined.buttons, *declined.text.split("**")]


async def test_a_form_takes_no_value_from_a_question_or_a_strange_word(tmp_path):
    skill = """examples = ["book a class", "sign me up for yoga"]
confirm = "{kind} for {name}?"
[slots.kind]
type = "choice"
choices = ["yoga", "spin"]
ask = "Which class?"
[slots.name]
type = "person"
ask = "What is your name?"
"""
    await play(
        assistant_of(write(tmp_path, {"skills/book_class.toml": skill})),
        """
        User: book a yoga class
        User: when is spin
        Check: kind=yoga asking=name
        User: Li Wei
        User: zumba
        Check: name="Li Wei" asking=confirm
        User: forget it, I do not want the class
        Bot: stopped
        User: what's my name?
        Bot: Li Wei
        """,
    )


def test_teaching_one_topic_does_not_take_its_neighbours_messages(tmp_path):
    late = [
        f"my {thing} {state}"
        for thing in ("card", "new card", "bank card", "debit card", "replacement card")
        for state in ("has not arrived", "is late", "never came", "is still missing in the post", "was not delivered")
    ]
    rows = [*((text, "late") for text in late), ("someone stole my wallet", "gone"), ("I have lost my card", "gone")]
    examples = "text,intent\n" + "\n".join(map(",".join, rows))
    assistant = assistant_of(write(tmp_path, {"skills/examples.csv": examples}))
    said = ["my debit card is lost", "where is the card that you sent?"]
    assert [assistant.pipeline.retrieve(assistant.analysis(text)).candidates[0].source.name for text in said] == [
        "gone",
        "late",
    ]


async def test_a_remark_is_not_answered_from_a_story(tmp_path, generator):
    story = '"I am so tired," said the fox. "I am so very tired, and I must sit down and rest."'
    await play(
        assistant_of(write(tmp_path, {"docs/fox.md": story}), generator), "User: I'm so tired\nCheck: source=chat"
    )


async def test_a_heading_that_occurs_twice_is_no_button(tmp_path, generator):
    pages = {
        "docs/kettle.md": "# Kettle\n\n## Warranty\n\nThe kettle has a warranty of two years.",
        "docs/toaster.md": "# Toaster\n\n## Warranty\n\nThe toaster has a warranty of five years.",
    }
    conversation = conversation_with(assistant_of(write(tmp_path, pages), generator))
    reply = await conversation.say("Who signs the toaster's warranty?")
    assert not reply.sure and "Warranty" not in reply.buttons


async def test_a_question_with_its_subject_swapped_is_not_answered(tmp_path, generator):
    faq = """question,answer
Do you stock piano music?,We keep piano scores on the first floor.
How do I tune a violin?,Start with the A string and turn the pegs gently.
How long does a repair take?,Most instruments are ready in a week.
Where can I try an instrument?,In the soundproof room at the back.
"""
    await play(
        assistant_of(write(tmp_path, {"faq/faq.csv": faq}), generator),
        """
        User: how do I store a violin?
        Check: sure=no
        User: where can I insure an instrument?
        Check: sure=no
        User: my violin is out of tune
        Bot: A string
        User: how long will it take to fix my flute?
        Bot: in a week
        """,
    )


async def test_a_detail_from_the_documents_keeps_an_entry_from_being_recognised(starter):
    reply = await conversation_with(starter).say("is the Loft wheelchair accessible?")
    assert "no lift" in reply.text and not reply.text.startswith("Yes")
