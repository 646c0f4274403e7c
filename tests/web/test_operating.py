import asyncio
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import psycopg
import pytest

from benchmarks.faults import survive
from benchmarks.harness import CHINWAG, Process, Server, free_port
from bot.runtime.actions import MOST_HUNG
from bot.runtime.service import conversation_id
from chinwag_client import Client, Refused
from tests.helpers import FAQ, eventually, write


def test_kills_and_cut_connections_lose_nothing(tmp_path, store_url):
    assert "none lost" in survive(
        tmp_path, store_url, nodes=1 + store_url.startswith("postgres"), messages=400, kills=3, seed=1
    )


async def test_sigterm_finishes_the_turn_and_refuses_new_ones(small_bot):
    with Server(small_bot) as server:
        heard = asyncio.Event()
        async with Client(server.url, on_event=lambda _: heard.set()) as client:
            asking = asyncio.create_task(client.ask("ring the bell"))
            await heard.wait()
            server.process.send_signal(signal.SIGTERM)
            eventually(lambda: server.request("GET", "/readyz")[1] == {"status": "draining"})
            assert server.request("POST", "/v1/messages", {"text": "hi", "token": client.token})[0] == 503
            write(small_bot, {"go": ""})
            assert (await asking)["text"] == "Rung."
        server.process.wait(30)


def test_a_full_disk_refuses_and_acknowledges_nothing(small_bot):
    with Server(small_bot) as server:
        token, answered = server.say("hi")["token"], 1
        size = (small_bot / "conversations.db-wal").stat().st_size
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        status, error = server.request("POST", "/v1/messages", {"text": "lost?", "token": token})
        assert (status, error["code"]) == (503, "unavailable")
        assert server.request("GET", "/readyz")[0] == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert server.say("when do you open?", token)["seq"] == 2 * answered + 2


def test_a_database_restart_is_survived_and_an_absent_one_stops_start_up(small_bot, cluster):
    with Server(small_bot, store__url=cluster.new_database()) as server:
        token = server.say("hi")["token"]
        cluster.stop()
        assert (
            server.request("POST", "/v1/messages", {"text": "hi", "token": token})[0]
            == server.request("GET", "/readyz")[0]
            == 503
        )
        cluster.start()
        assert server.say("when do you open?", token)["seq"] == 4
    write(small_bot, {"config.toml": f'[store]\nurl = "postgresql://ann:hunter2@127.0.0.1:{free_port()}/bot"'})
    failed = subprocess.run([*CHINWAG, "serve", small_bot, "--port", "0"], capture_output=True, text=True)
    assert failed.returncode == 1
    assert failed.stderr.startswith("Cannot open the store, PostgreSQL at 127.0.0.1")
    assert "hunter2" not in failed.stderr


async def test_a_change_is_swapped_in_and_a_broken_one_refused(small_bot):
    with Server(small_bot) as server:
        async with Client(server.url) as client:
            socket = client._socket
            write(small_bot, {"faq/faq.csv": FAQ.replace("nine", "ten")})
            eventually(lambda: "ten" in server.say("when do you open?")["text"])
            write(small_bot, {"faq/faq.csv": "question\nno answer column"})
            eventually(lambda: "no `answer` column" in server.log.read_text())
            assert "ten" in (await client.ask("when do you open?"))["text"]
            assert client._socket is socket


async def test_the_python_client_reports_refusals(small_bot):
    with Server(small_bot) as server:
        async with Client(server.url) as client:
            with pytest.raises(Refused, match="the limit is 4,000"):
                await client.ask("a" * 5000)
            assert (await client.ask("where can I park?"))["seq"] == 2
        with pytest.raises(Refused, match="No conversation"):
            await Client(server.url, token="guess").__aenter__()


def test_once_it_has_run_it_needs_no_network(restaurant, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    with Server(restaurant.folder) as server:
        assert server.say("who is the head chef?")["writer"] == "transformer"


def test_a_server_frozen_inside_a_transaction_holds_up_nobody_for_long(small_bot, cluster):
    url = cluster.new_database()
    with Server(small_bot, store__url=url) as frozen, Server(small_bot, store__url=url) as other:
        token, other_token = (other.say("hi")["token"] for _ in range(2))
        with (
            psycopg.connect(url) as holder,
            psycopg.connect(url, autocommit=True) as watcher,
            ThreadPoolExecutor() as pool,
        ):
            # It is paused while it waits for the row, and so gets the lock while it is paused.
            holder.execute("SELECT 1 FROM conversations WHERE id = %s FOR UPDATE", [conversation_id(token)])
            stuck = pool.submit(
                Process([], frozen.port, small_bot, {}).request, "POST", "/v1/messages", {"text": "hi", "token": token}
            )
            while not watcher.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall():
                time.sleep(0.001)
            frozen.process.send_signal(signal.SIGSTOP)
            holder.commit()
            try:
                assert other.request("GET", "/readyz")[0] == 200
                assert [other.say("when do you open?", own)["source"] for own in (other_token, token)] == ["faq", "faq"]
            finally:
                frozen.process.send_signal(signal.SIGCONT)
            stuck.result()
        eventually(lambda: frozen.request("GET", "/readyz")[0] == 200)


def test_the_last_good_build_serves_after_a_restart(small_bot):
    write(small_bot, {"go": ""})
    with Server(small_bot):
        pass
    with Server(write(small_bot, {"actions.py": "def wait(:"})) as server:
        assert server.say("ring the bell")["text"] == "Rung."
        assert "SyntaxError" in server.log.read_text()


def test_a_change_is_tried_again_once_there_is_room(small_bot):
    with Server(small_bot) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        write(small_bot, {"faq/faq.csv": FAQ.replace("nine", "ten")})
        eventually(lambda: "free space" in server.log.read_text())
        assert "Traceback" not in server.log.read_text()
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: "ten" in server.say("when do you open?")["text"])


def test_a_file_saved_during_a_studio_edit_is_picked_up(small_bot):
    with Server(small_bot, server__admin_token="admin") as server, ThreadPoolExecutor() as pool:
        built = small_bot / ".chinwag/build.safetensors"
        before, line = built.stat().st_mtime_ns, Process([], server.port, small_bot, {})
        editing = pool.submit(
            line.request,
            "POST",
            "/v1/studio/answers",
            {"questions": ["Pets?"], "answer": "Yes."},
            authorization="Bearer admin",
        )
        while built.stat().st_mtime_ns == before and not editing.done():
            time.sleep(0.001)
        write(small_bot, {"faq/faq.csv": FAQ.replace("nine", "ten")})
        assert editing.result()[0] == 204
        eventually(lambda: "ten" in server.say("when do you open?")["text"])


def test_deleted_text_leaves_the_files_at_once(small_bot):
    with Server(small_bot) as server:
        token = server.say("my zebra is called Quagmire")["token"]
        assert any(b"Quagmire" in path.read_bytes() for path in small_bot.glob("conversations.db*"))
        assert server.request("DELETE", "/v1/conversation", authorization=f"Bearer {token}")[0] == 204
        assert not any(b"uagmire" in path.read_bytes() for path in small_bot.glob("conversations.db*"))


def test_hung_actions_take_only_so_many_threads(small_bot):
    with Server(small_bot, actions__timeout_seconds=0.05) as server:
        for _ in range(MOST_HUNG):
            server.say("ring the bell")
        threads = psutil.Process(server.process.pid).num_threads()
        assert {server.say("ring the bell")["source"] for _ in range(30)} == {"error"}
        assert psutil.Process(server.process.pid).num_threads() < threads + 10
        write(small_bot, {"go": ""})
        eventually(lambda: server.say("ring the bell")["text"] == "Rung.")


def test_a_short_message_passes_long_ones(small_bot):
    with Server(small_bot) as server, ThreadPoolExecutor(20) as senders:
        text = "Tell me about 3 things on Friday, please. " * 95
        sent = [
            senders.submit(Process([], server.port, small_bot, {}).request, "POST", "/v1/messages", {"text": text})
            for _ in range(20)
        ]
        eventually(lambda: any(own.done() for own in sent))
        assert server.say("where can I leave the car?")["text"] == "Behind the shop."
        assert not all(own.done() for own in sent)
        assert {own.result()[0] for own in sent} <= {200, 503}


def test_workers_follow_a_new_build_and_may_be_lost(small_bot):
    def answers():
        def ask(_):
            line = Process([], server.port, small_bot, {})
            return {line.request("POST", "/v1/messages", {"text": "when do you open"})[1]["text"] for _ in range(10)}

        with ThreadPoolExecutor(8) as senders:
            return set().union(*senders.map(ask, range(8)))

    def busy_worker():
        """One that has written more than its word that it is ready."""
        assert len(answers()) == 1
        with suppress(psutil.NoSuchProcess):
            workers = [
                own for own in psutil.Process(server.process.pid).children() if "bot.runtime.worker" in own.cmdline()
            ]
            return next((own for own in workers if own.io_counters().write_chars > 20_000), None)

    with Server(small_bot, server__workers=2) as server:
        first = eventually(busy_worker)
        write(small_bot, {"faq/faq.csv": FAQ.replace("nine", "ten")})
        eventually(lambda: server.say("when do you open")["text"] == "At ten every day.")
        assert answers() == {"At ten every day."}
        second = eventually(busy_worker)
        assert second.pid != first.pid and not first.is_running()
        second.suspend()
        assert answers() == {"At ten every day."}
        second.kill()
        assert answers() == {"At ten every day."}
        third = eventually(busy_worker)
        server.process.kill()
        eventually(lambda: not third.is_running() or third.status() == psutil.STATUS_ZOMBIE)
