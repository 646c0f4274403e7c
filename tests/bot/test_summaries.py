import json

from bot.answers import grounding
from bot.answers.summaries import summarise
from nlu.tokens import sentences
from tests.helpers import assistant_of, conversation_with, run_command, write
from training.recipes.subjects import passages_from

POLICIES = """# Refunds
You can return any item within 30 days for a full refund. Items must be unused and in their original packaging.
Refunds are paid to the card that you used within five working days. Sale items cannot be refunded. We like boxes.

# Delivery
Standard delivery takes three days and costs £4. Orders over £50 are delivered free of charge.
"""


async def test_a_section_is_summarised_in_chat_with_its_source(tmp_path, generator):
    conversation = conversation_with(assistant_of(write(tmp_path, {"docs/policies.md": POLICIES}), generator))
    reply = await conversation.say("Could you summarise the refund policy?")
    assert reply.source == "document" and "30 days" in reply.text and "elivery" not in reply.text
    assert 0 < len(sentences(reply.text)) <= 3
    assert not any(grounding.unknown_value(s.text, reply.citations[0].text) for s in sentences(reply.text))
    assert (await conversation.say("summarise the history of Peru")).source == "unknown"


async def test_a_summary_that_fails_its_check_gives_way_to_the_sources_own_sentence():
    class Careless:
        writer = "remote"

        async def summary(self, text):
            return "You can return any item within 90 days."

    passages = passages_from(POLICIES, "")
    found = await summarise(passages, Careless(), 2)
    assert found == await summarise(passages, None, 2)
    assert found.writer == "quote" and all(sentence in POLICIES for sentence in found.sentences)


def test_the_command_covers_a_long_document_from_end_to_end(tmp_path):
    subjects = ["The parcel is delivered by a courier", "The oven must be cleaned with soap", "The violin has strings"]
    text = "\n\n".join(f"{subject} in case number {n}." for subject in subjects for n in range(1500))
    write(tmp_path, {"long.md": text, "config.toml": '[generator]\nbackend = "off"'})
    lines = run_command("summarize", tmp_path / "long.md", "--sentences", 3, "--bot", tmp_path).stdout.splitlines()
    assert [line.partition(" in case")[0] for line in lines] == subjects


def test_the_command_extracts_a_conversations_facts():
    transcript = """User: hi, my name is Ann Lee
    Bot: Hello!
    User: I ordered a lamp on 3 March 2026 and it never arrived
    Bot: Let me look.
    User: Can I get the £40 back?
    Bot: I don't know.
    User: This is terrible service, I am furious
    """
    facts = json.loads(run_command("summarize", "--json", text=transcript).stdout)["facts"]
    assert (facts["who"], facts["mood"]) == ({"name": "Ann Lee"}, "negative")
    assert any("lamp" in want for want in facts["wants"]) and "Can I get the £40 back?" in facts["unanswered"]
    assert {"3 March 2026", "£40"} <= set(facts["slots"]["mentioned"].values())
