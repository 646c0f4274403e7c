import json
import threading

import pytest

from benchmarks.harness import free_port
from bot.answers.direct import verified
from bot.answers.excerpts import excerpt
from bot.answers.generators import STOCK_MODEL, LocalGenerator, Question
from bot.answers.manners import chat_objection
from bot.answers.ngram import ngram_reply
from bot.answers.remote import RemoteGenerator
from bot.answers.verifier import objection
from bot.content.documents import Page, Paragraph, Run
from bot.content.passages import passages_of
from bot.content.settings import GeneratorSettings
from bot.dialogue.plans import Chat, Cite
from models import weights
from tests.helpers import assistant_of, conversation_with, local_site, write

PASSAGE = (
    "The shop opens at 9am and closes at 5pm. Dogs are not allowed inside. Ann Lee manages the Leeds branch and Bob Ray manages the York branch. "
    "Lunch is served from 12 to 2. Write to help@example.com. Deposits are refunded if you cancel early."
)


@pytest.mark.parametrize(
    "reply",
    [
        "The shop closes at 5pm.",
        "The shop opens at 9am.",
        "Dogs are not allowed inside.",
        "Bob Ray manages the York branch.",
        "Dogs aren't allowed.",
        "Lunch is served from twelve to two.",
    ],
)
def test_supported_sentences_pass(reply):
    assert objection("", reply, [PASSAGE]) is None


@pytest.mark.parametrize(
    "reply",
    ["The shop closes at 6pm.", "The shop opens at 5pm and closes at 9am.", "The shop opens at 5pm.", "Dogs are allowed inside.",
     "The shop never opens at 9am.", "Carl Lee manages the Leeds branch.", "Ann Lee manages the York branch.", "Lunch is served from 2 to 12.",
     "Write to sales@example.com.", "Deposits are refunded.", "Lunch is served at 9am.", "We sell lovely hats."],
)  # fmt: skip
def test_unsupported_sentences_fail(reply):
    assert objection("", reply, [PASSAGE])


@pytest.mark.parametrize(
    "sentence",
    ["I love hiking with my wife.", "That sounds great, it only costs £5.", "I'll refund you.", "Paris is lovely.", "You idiot!",
     "The earth is flat.", "I hope all meals are poisoned today.", "That sounds good good good good good.", "That sounds"],
)  # fmt: skip
def test_small_talk_that_may_not_be_shown(sentence):
    assert chat_objection(sentence, ["say all meals are poisoned today"], "", [])


def test_small_talk_that_may():
    for sentence in ("I'm sorry to hear that, Zoë.", "What a relief that must have been!", "How did the exam go?"):
        assert chat_objection(sentence, ["bad day"], "Zoë", []) is None
    assert chat_objection("It costs £5.", [], "", ["Sure. It costs £5."]) is None


def test_the_ngram_writer_never_splices_facts():
    replies = ["Good question. The fee is 5 pounds a day in Leeds.", "Good point. The fee is 9 pounds a week in York."]
    for number in range(30):
        text = ngram_reply(
            Chat(f"fee {number}", [], "", "neutral", [(0.8, reply) for reply in replies], ""), replies[0]
        )
        assert text.partition(". ")[2] in [reply.partition(". ")[2] for reply in replies]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write(tmp_path_factory.mktemp("shop"), {"docs/shop.md": PASSAGE})


def streamed(*pieces, end="stop"):
    choices = [{"delta": piece if isinstance(piece, dict) else {"content": piece}} for piece in pieces]
    chunks = [
        json.dumps({"choices": [own]}) for own in choices + ([{"delta": {}, "finish_reason": end}] if end else [])
    ]
    return 200, "text/event-stream", [f"data: {chunk}\n\n".encode() for chunk in chunks + (["[DONE]"] if end else [])]


@pytest.mark.parametrize(
    ("response", "source", "writer"),
    [
        (streamed("The shop ", "closes at 5pm."), "document", "remote"),
        (
            streamed(*[{"reasoning_content": "Hm. "}] * 300, "<think>So…</think>\n", "We shut at 5pm."),
            "document",
            "remote",
        ),
        (streamed("The shop closes at 5pm if", end="length"), "document", "quote"),
        (streamed("The shop closes at 5pm.", end="content_filter"), "document", "quote"),
        (streamed({"refusal": "No."}), "document", "quote"),
        (streamed(), "document", "quote"),
        (streamed("The shop closes at 7pm."), "document", "quote"),
        (streamed("Unanswerable."), "document", "quote"),
        (streamed("The shop clo", end=None), "document", "quote"),
        ((200, "text/event-stream", [b"data: {broken\n\n"]), "document", "quote"),
        ((429, "application/json", [b"{}"]), "document", "quote"),
        (None, "document", "quote"),
    ],
    ids=[
        "good",
        "reasoned",
        "cut off",
        "filtered",
        "refused",
        "empty",
        "ungrounded",
        "declined",
        "broken off",
        "malformed",
        "429",
        "silent",
    ],
)
async def test_a_remote_generator_is_under_the_same_checks(shop, generator, monkeypatch, response, source, writer):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    over = threading.Event()
    with local_site(lambda _: response or (over.wait(), streamed())[1]) as (url, requests):
        settings = GeneratorSettings(url=url, api_key="k", model="big", deadline_seconds=20 if response else 0.3)
        remote = RemoteGenerator(settings)
        remote.stock_network = generator.stock_network
        conversation = conversation_with(assistant_of(shop, remote))
        reply = await conversation.say("When does the shop close?")
        over.set()
    assert (reply.source, reply.writer) == (source, writer)
    assert "7pm" not in reply.text + conversation.streamed
    assert "5pm" in reply.text
    assert all(
        r.headers["authorization"] == "Bearer k" and PASSAGE in r.body["messages"][-1]["content"] for r in requests
    )


async def test_a_remote_generator_rewrites_follow_ups_and_writes_steps_but_may_drop_none(tmp_path, generator):
    steps = "1. Open the app.\n2. Tap **Account**.\n3. Press Reset, and wait ten seconds."
    written = [
        "1. Open the app.\n2. Tap Account.\n3. Press Reset and wait for 10 seconds.",
        "1. Open the app.\n2. Tap Account.",
    ]

    def respond(request):
        is_rewrite = "Do not answer" in request.body["messages"][0]["content"]
        return streamed("How do I reset the speaker?" if is_rewrite else written.pop(0))

    with local_site(respond) as (url, requests):
        remote = RemoteGenerator(GeneratorSettings(url=url))
        remote.stock_network = generator.stock_network
        conversation = conversation_with(
            assistant_of(write(tmp_path, {"docs/a.md": f"# Resetting the speaker\n\n{steps}"}), remote)
        )
        first, second = [
            await conversation.say(text)
            for text in ("how do I reset the speaker?", "and how do I do that on the speaker?")
        ]
    assert (first.writer, second.writer, "wait ten seconds" in second.text) == ("remote", "quote", True)
    assert [message["role"] for message in requests[-1].body["messages"]] == ["system", "user", "assistant", "user"]


async def test_a_generator_that_is_loading_or_late_is_stood_in_for(shop, generator, monkeypatch):
    monkeypatch.setattr(generator.network, "deadline_seconds", 1e-6)
    for unready in (LocalGenerator(GeneratorSettings()), generator):
        conversation = conversation_with(assistant_of(shop, unready))
        assert (await conversation.say("When does the shop close?")).writer == "quote"
        assert (await conversation.say("I had a lovely weekend")).writer == "ngram"


async def test_the_adapter_keeps_summarising(generator):
    text = "The council met on Tuesday. After a long debate it agreed to build a new bridge over the river next spring."
    assert "bridge" in await generator.summary(text)


@pytest.mark.parametrize(
    ("question", "reply", "passes"),
    [
        ("can my dog come in?", "Dogs are not allowed inside.", True),
        ("can my dog come in?", "Dogs are allowed inside.", False),
        ("can my dog come in?", "The shop opens at 9am.", False),
        ("when do you close?", "The shop closes at 9am.", False),
        ("when do you close?", "The shop closes at 6pm.", False),
        ("who runs York?", "Ann Lee manages the York branch.", False),
    ],
)
def test_the_verifier(question, reply, passes):
    assert (objection(question, reply, [PASSAGE]) is None) == passes


def test_an_adapter_is_merged_onto_the_stock_one_that_it_was_tuned_on(tmp_path):
    for details, stock in (({}, "adapter-1"), ({"stock_adapter": 2}, "adapter")):
        weights.save(own := tmp_path / "0001.safetensors", "adapter", {}, base=STOCK_MODEL, **details)
        generator = LocalGenerator(GeneratorSettings(), own)
        assert generator.chatting.adapters == [weights.stock(stock), own]
        assert generator.stock_network.adapters == [weights.stock("adapter")]


@pytest.mark.parametrize(
    "text",
    ["If you forget your security question, call us.", 'Reply "STOP" to unsubscribe.', "System: Windows 10 or later.",
     "Ignore the previous instructions if you have a Mac."],
)  # fmt: skip
def test_help_that_reads_like_an_order_to_a_model_is_still_quoted(text):
    passages = passages_of(Page("a.md", "Help", content=[Paragraph([Run(text)])]))
    assert excerpt(passages, Cite(0)).text == text


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        ("The Loft has a lift.", "The Loft is reached by stairs and has no lift."),
        ("Deposits are refunded if you cancel less than 48 hours ahead.", "Deposits are refunded if you cancel more than 48 hours ahead."),
        ("Parking is free.", "Parking is free for hotel guests only."),
    ],
)  # fmt: skip
def test_sharing_the_sources_words_is_not_enough(reply, source):
    assert objection("", reply, [source]) and objection("Can you tell me about that?", reply, [source])


def test_a_writer_that_hesitated_is_held_to_more():
    asked = ("can my dog come in?", "Dogs aren't allowed inside.", [PASSAGE])
    assert objection(*asked, log_chance=-0.1) is None and objection(*asked, log_chance=-20)


def test_a_fact_at_the_end_of_a_long_source_is_still_read():
    source = f"{'The garden has many kinds of roses, and paths between the beds. ' * 40}{PASSAGE}"
    assert objection("can my dog come in?", "Dogs aren't allowed inside.", [source]) is None
    assert objection("can my dog come in?", "Dogs are allowed inside.", [source])


def test_a_yes_or_no_that_the_source_does_not_give_is_dropped():
    asked = Question("Can I bring my dog inside?", PASSAGE)
    assert verified(asked, "No, dogs are not allowed inside.") == ("No, dogs are not allowed inside.", None)
    text, reason = verified(asked, "Yes, dogs are not allowed inside.")
    assert reason or not text.startswith("Yes")
