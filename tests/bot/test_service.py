"""Delivery, on both databases."""

import asyncio
import json
import sys
import threading
from contextlib import AsyncExitStack

import pytest

from bot.dialogue.events import Refusal, UserEvent
from bot.runtime import feed
from bot.runtime.service import Service, conversation_id
from bot.runtime.store import records, schema, turns
from bot.runtime.store.database import Database
from models.errors import ChinwagError
from tests.helpers import FAQ, assistant_of, local_site, write

ACTIONS = """import threading
KEYS, GO = [], threading.Event()
def wait(slots, key):
    KEYS.append(key)
    GO.wait(30)
def fail(slots, key):
    raise ValueError("secret " + "text")
"""
FILES = {
    "faq/faq.csv": FAQ,
    "actions.py": ACTIONS,
    "skills/once.toml": 'examples = ["ring the bell"]\naction = "wait"\nreply = "Rung."',
    "skills/again.toml": 'examples = ["water the plants"]\naction = "wait"\nidempotent = true\nreply = "Watered."',
    "skills/fail.toml": 'examples = ["break something"]\naction = "fail"',
    "skills/form.toml": 'examples = ["count sheep"]\n[slots.sheep]\ntype = "number"\nask = "How many?"',
}
DEAD = turns.LeaseOwner("dead", -1)  # its leases have run out already


@pytest.fixture
async def start(tmp_path, store_url):
    async with AsyncExitStack() as stack:

        async def start(config="", **files):
            settings = f'{config}\n[store]\nurl = "{store_url}"\nlease_seconds = 1\nretention_days = 30'
            service = Service(assistant_of(write(tmp_path, FILES | {"config.toml": settings} | files)))
            service.actions = sys.modules["chinwag_bot_actions"]
            await service.start()
            stack.push_async_callback(service.close)
            stack.callback(service.actions.GO.set)
            return service

        yield start


async def opened(service):
    return conversation_id(await service.create())


async def heard(listener, count):
    async with asyncio.timeout(30):
        return [await listener.next() for _ in range(count)]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_repeated_id_runs_nothing(start):
    service = await start()
    conversation = await opened(service)
    service.actions.GO.set()
    first, second = await asyncio.gather(*(service.ask(conversation, "m", "ring the bell") for _ in range(2)))
    assert (
        first.model_dump()
        == second.model_dump()
        == (await service.ask(conversation, "m", "ring the bell")).model_dump()
    )
    assert len(service.actions.KEYS) == 1
    with pytest.raises(Refusal, match="already used"):
        await service.ask(conversation, "m", "other text")


async def test_two_servers_share_a_conversation_in_order(start):
    one, other = await start(), await start()
    conversation = await opened(one)
    with other.feed.listen(conversation, 0) as listener:
        await asyncio.gather(*((one, other)[n % 2].send(conversation, f"m{n}", "when do you open?") for n in range(20)))
        events = await heard(listener, 40)
    assert [event.seq for event in events] == list(range(1, 41))
    assert [e.to for e in events if e.type == "reply"] == [e.id for e in events if e.type == "user"]


async def test_a_slow_reader_costs_a_bounded_buffer_and_misses_nothing(start):
    service = await start()
    conversation = await opened(service)
    with service.feed.listen(conversation, 0) as listener:
        for number in range(120):
            await service.ask(conversation, f"m{number}", "hi")
        assert len(listener._buffer) <= feed.MAX_BUFFERED
        assert [event.seq for event in await heard(listener, 240)] == list(range(1, 241))


async def test_a_cancel_leaves_the_state_but_is_ignored_once_an_action_has_started(start):
    service = await start()
    conversation, bystander = await opened(service), await opened(service)
    with service.feed.listen(conversation, 0) as listener:
        await service.send(conversation, "acting", "ring the bell")
        await service.send(conversation, "queued", "count sheep")
        await until(lambda: service.actions.KEYS)
        assert (await service.ask(bystander, "m", "when do you open?")).source == "faq"
        for message in ("acting", "queued"):
            await service.cancel(conversation, message)
        service.actions.GO.set()
        assert [event.source for event in (await heard(listener, 4))[2:]] == ["skill", "cancelled"]
    assert (await service.ask(conversation, "next", "7")).slots == {}


@pytest.mark.parametrize(
    ("text", "actions", "crashes", "source", "words", "runs"),
    [
        ("when do you open?", [], 1, "faq", "At nine", 0),
        ("when do you open?", [], 2, "error", "went wrong", 0),
        ("ring the bell", [None], 1, "error", "outcome is unknown", 0),
        ("ring the bell", [{"text": "Stored."}], 1, "skill", "Stored.", 0),
        ("water the plants", [None], 1, "skill", "Watered.", 1),
    ],
)
async def test_what_a_dead_server_left_is_finished(start, text, actions, crashes, source, words, runs):
    service = await start()
    service.actions.GO.set()
    conversation = await opened(service)

    def crash(sql, conversation):
        claim = turns.accept(sql, conversation, UserEvent(id="m", text=text), DEAD)[2]
        claim.actions.extend(actions)
        turns.record_actions(sql, claim)
        return turns.claim(sql, conversation, DEAD) if crashes == 2 else claim

    with service.feed.listen(conversation, 0) as listener:
        stale = await service.transact(conversation, crash)
        reply = (await heard(listener, 2))[1]
    assert (reply.source, words in reply.text, len(service.actions.KEYS)) == (source, True, runs)
    with pytest.raises(turns.LeaseLost):
        await service.database.run(conversation, lambda sql: turns.commit(sql, stale, None, reply))


async def test_a_failed_or_late_action_gets_an_apology_and_the_conversation_goes_on(start, caplog):
    service = await start("[actions]\ntimeout_seconds = 0.2")
    conversation = await opened(service)
    assert "Sorry" in (await service.ask(conversation, "a", "break something")).text
    assert "ValueError" in caplog.text
    assert "secret text" not in caplog.text
    assert "outcome is unknown" in (await service.ask(conversation, "b", "ring the bell")).text
    assert len(service.actions.KEYS) == 1
    await service.ask(conversation, "c", "water the plants")
    assert service.actions.KEYS[1] == service.actions.KEYS[2] != service.actions.KEYS[0]
    assert (await service.ask(conversation, "d", "when do you open?")).source == "faq"


async def test_a_webhook_action(start):
    with local_site(lambda request: (200, "application/json", [b'{"text": "Hooked."}'])) as (url, requests):
        service = await start(**{"skills/form.toml": f'action = "{url}"\n' + FILES["skills/form.toml"]})
        assert (await service.ask(await opened(service), "m", "count 7 sheep")).text == "Hooked."
    assert requests[0].body == {"skill": "form", "slots": {"sheep": 7}, "key": requests[0].headers["idempotency-key"]}


async def test_hand_off(start):
    with local_site(lambda _: (200, "text/plain", [])) as (url, requests):
        service = await start(f'[handoff]\nwebhook = "{url}"\n[server]\napi_key = "k"')
        conversation = await opened(service)
        with pytest.raises(Refusal, match="with the bot"):
            await service.handoffs.say(conversation, "too early")
        for number in range(3):
            reply = await service.ask(conversation, f"miss{number}", "who won the world cup in 1966?")
        assert "talk to a person?" in reply.text
        assert (await service.ask(conversation, "a", "yes")).skill == "handed_off"
        await until(lambda: requests)
    note, (queued,) = requests[0].body, await service.handoffs.queue()
    assert note["conversation"] == conversation and note.items() <= json.loads(json.dumps(queued)).items()
    assert note["facts"]["unanswered"] == ["who won the world cup in 1966?"] and "world cup" in note["summary"]
    quiet = await service.ask(conversation, "b", "when do you open?")
    assert (quiet.source, quiet.text) == ("human", "")
    assert (await service.handoffs.say(conversation, "Hello, I'm here.")).seq == quiet.seq + 1
    await service.handoffs.hand_back(conversation)
    assert (await service.ask(conversation, "c", "when do you open?")).source == "faq"
    assert "talk to a person?" in (await service.ask(conversation, "d", "this is useless, I'm furious!!")).text


async def test_a_turn_is_run_again_if_the_state_changed_under_it(start):
    service = await start()
    conversation = await opened(service)
    with service.feed.listen(conversation, 1) as listener:
        await service.send(conversation, "m", "ring the bell")
        await until(lambda: service.actions.KEYS)
        await service.handoffs.hand_back(conversation)
        service.actions.GO.set()
        assert (await heard(listener, 1))[0].text == "Rung."
    assert len(service.actions.KEYS) == 1


async def test_retention_deletes_only_quiet_conversations(start):
    service = await start()
    old, recent = await opened(service), await opened(service)
    await service.ask(old, "m", "hi")
    await service.database.run(
        old, lambda sql: sql("UPDATE conversations SET updated = {now} - 31 * 86400 WHERE id = ?", old)
    )
    await service._expire()
    assert await service.database.run(
        "", lambda sql: (sql("SELECT id FROM conversations"), sql("SELECT * FROM events"))
    ) == ([(recent,)], [])


async def test_migrations_keep_what_is_stored_and_a_newer_schema_is_refused(start):
    service = await start()
    conversation = await opened(service)
    await service.ask(conversation, "m", "hi")
    before = await service.transact(conversation, records.export)
    later = [*schema.MIGRATIONS, ["ALTER TABLE events ADD COLUMN extra TEXT"]]
    with pytest.raises(Exception, match="nonsense"):
        await service.database.run("", lambda sql: schema.migrate(sql, [*later, ["nonsense"]]))
    for _ in range(2):
        await service.database.run("", lambda sql: schema.migrate(sql, later))
    assert await service.transact(conversation, records.export) == before
    with pytest.raises(ChinwagError, match="Upgrade chinwag"):
        await service.database.run("", schema.migrate)


async def test_sqlite_syncs_every_commit_and_shares_them(tmp_path):
    database, gate, statements = Database("sqlite:///a.db", tmp_path), threading.Event(), []
    assert await database.run(
        "", lambda sql: sql._raw.set_trace_callback(statements.append) or sql("PRAGMA synchronous")
    ) == [(2,)]
    jobs = [database.run("", lambda sql: gate.wait()) for _ in range(30)]
    gate.set()
    await asyncio.gather(*jobs)
    assert statements.count("COMMIT") <= 3
    await database.close()


async def test_a_double_click_does_not_answer_the_next_question(start):
    form = 'examples = ["order tea"]\nconfirm = "Order it?"\nreply = "Ordered."\n[slots.milk]\ntype = "yes_no"\nask = "With milk?"'
    service = await start(**{"skills/tea.toml": form})
    conversation = await opened(service)
    with service.feed.listen(conversation, 0) as listener:
        await service.send(conversation, "busy", "ring the bell")  # so that the rest queue
        for number, text in enumerate(["order tea", "Yes", "Yes"]):
            await service.send(conversation, f"m{number}", text)
        service.actions.GO.set()
        assert (await heard(listener, 8))[-1].text == "Order it?"
    assert (await service.ask(conversation, "meant", "Yes")).text == "Ordered."


async def test_a_conversation_in_a_later_format_is_answered_and_left_as_it_is(start):
    service = await start()
    conversation, later = await opened(service), '{"format": 99}'
    await service.database.run("", lambda sql: sql("UPDATE conversations SET state = ?", later))
    assert (await service.ask(conversation, "m", "when do you open?")).source == "error"
    assert await service.database.run("", lambda sql: sql("SELECT state FROM conversations")) == [(later,)]
