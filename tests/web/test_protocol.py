import json
from contextlib import contextmanager

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from benchmarks.harness import Server
from bot.dialogue.events import Refusal
from web import protocol

KEY = {"authorization": "Bearer sesame"}
SERVER_FRAME = jsonschema.Draft202012Validator(protocol.schema() | {"anyOf": [{"$ref": "#/$defs/ServerFrame"}]})


@contextmanager
def tab(server, origin=None, **hello):
    with connect(f"ws://127.0.0.1:{server.port}/v1/ws", origin=origin) as socket:

        def hear():
            frame = json.loads(socket.recv(60))
            SERVER_FRAME.validate(frame)
            return frame

        socket.hear, socket.tell = hear, lambda **frame: socket.send(json.dumps(frame))
        socket.tell(type="hello", protocol=1, **hello)
        socket.welcome = hear()
        yield socket


def test_a_document_answer_streams_and_a_second_tab_and_a_resume_see_it(restaurant):
    with tab(restaurant) as first, tab(restaurant, token=first.welcome["token"]) as second:
        first.tell(type="message", id="m1", text="Who is the head chef?")
        user, delta, reply = frames = [first.hear() for _ in range(3)]
        assert [second.hear() for _ in range(3)] == frames
        first.tell(type="message", id="m1", text="Who is the head chef?")
        assert [first.hear(), first.hear()] == [user, reply]
        first.tell(type="message", id="m1", text="other")
        assert first.hear()["code"] == "id_conflict"
    assert user == {"type": "user", "seq": 1, "id": "m1", "text": "Who is the head chef?"}
    assert (delta["type"], delta["offset"], delta["text"]) == ("delta", 0, reply["text"])
    assert (reply["seq"], reply["writer"], reply["citations"][0]["file"]) == (2, "transformer", "docs/story.md")
    with tab(restaurant, token=first.welcome["token"], after=1) as resumed:
        assert (resumed.welcome["seq"], resumed.hear()) == (2, reply)
    with tab(restaurant, token=first.welcome["token"], after=3) as ahead, tab(restaurant, token="guess") as stranger:
        assert (ahead.welcome["code"], stranger.welcome["code"]) == ("bad_after", "unknown_token")


def test_bad_frames_are_refused_and_the_connection_goes_on(restaurant):
    with tab(restaurant) as socket, tab(restaurant) as neighbour:
        for frame in [
            "{",
            "[]",
            "[" * 5000,
            b"\xff",
            '{"type":"message","id":"a","text":"\\ud800"}',
            '{"type":"message","id":"a","text":"\\u0000"}',
            '{"type":"message"}',
        ]:
            socket.send(frame)
            assert socket.hear()["code"] == "bad_request"
        socket.tell(type="message", id="long", text="a" * 4001)
        assert (lambda error: (error["code"], error["to"]))(socket.hear()) == ("too_long", "long")
        socket.tell(type="message", id="fine", text="hi", extra="ignored")
        assert socket.hear()["seq"] == 1
        socket.send("a" * 70_000)
        with pytest.raises(ConnectionClosed, match="1009"):
            socket.hear(), socket.hear()
        neighbour.tell(type="message", id="m", text="hi")
        assert neighbour.hear()["seq"] == 1


@settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(
    st.binary()
    | st.dictionaries(
        st.sampled_from(["type", "id", "text", "after"]),
        st.sampled_from(["message", "hello"]) | st.integers() | st.text(),
    ).map(json.dumps)
)
def test_any_frame_is_read_or_refused(frame):
    try:
        assert protocol.read_frame(frame).type in ("hello", "message", "cancel", "feedback")
    except Refusal as refusal:
        assert refusal.code == "bad_request"


def test_http_messages_retry_export_and_delete(restaurant):
    token = restaurant.post("/v1/conversations")["token"]
    sent = {"text": "can I bring my whippet?", "token": token, "id": "once"}
    assert restaurant.post("/v1/messages", **sent) == restaurant.post("/v1/messages", **sent)
    assert restaurant.request("POST", "/v1/messages", {"text": "hi", "id": "x"})[0] == 400
    assert restaurant.request("POST", "/v1/messages", {"text": "a" * 70_000})[0] == 413
    own = {"authorization": f"Bearer {token}"}
    assert [event["type"] for event in restaurant.request("GET", "/v1/conversation", **own)[1]["events"]] == [
        "user",
        "reply",
    ]
    stored = b"".join(path.read_bytes() for path in restaurant.folder.glob("conversations.db*"))
    assert b"whippet" in stored
    assert token.encode() not in stored
    assert restaurant.request("DELETE", "/v1/conversation", **own)[0] == 204
    assert restaurant.request("POST", "/v1/messages", sent)[1]["code"] == "unknown_token"
    log = restaurant.log.read_text()
    assert '"event": "turn"' in log
    assert "whippet" not in log
    assert token not in log


def test_analyze_and_metrics(restaurant):
    found = restaurant.post("/v1/analyze", text="😀 Please book a table for Ann tomorrow")
    assert set(found) == {"text", "language", "intent", "entities", "sentiment", "senses", "parse"}
    assert (found["intent"]["name"], found["language"]["code"]) == ("book_table", "en")
    assert found["entities"][0] == {"start": 26, "end": 29, "text": "Ann", "label": "person", "value": "Ann"}
    restaurant.say("hi")
    assert 'chinwag_turn_seconds_count{source="skill"' in restaurant.request("GET", "/metrics")[1]
    assert restaurant.request("GET", "/metrics", **{"x-forwarded-for": "192.0.2.1"})[0] == 401


def test_suggestions_come_from_the_faq_and_never_from_dialogues(restaurant):
    assert "open" in restaurant.post("/v1/suggest", text="are you ")["words"]
    assert "lovely" not in restaurant.post("/v1/suggest", text="we had a ")["words"]


def test_other_origins_and_hosts_are_refused(restaurant):
    assert restaurant.request("POST", "/v1/conversations", origin="https://other.example")[0] == 403
    assert restaurant.request("POST", "/v1/conversations", origin="null")[0] == 403
    assert restaurant.request("GET", "/", host="rebound.example")[0] == 403
    assert restaurant.request("POST", "/v1/conversations", origin=restaurant.url)[0] == 200
    with pytest.raises(InvalidStatus, match="403"), tab(restaurant, origin="https://other.example"):
        pass


def test_rasa_routes_need_the_key_and_keep_it_out_of_the_log(restaurant):
    message = {"sender": "ann", "message": "book a table"}
    assert restaurant.request("POST", "/webhooks/rest/webhook?token=wrong", message)[0] == 401
    assert restaurant.request("POST", "/webhooks/rest/webhook?token=sesame", message)[1] == [
        {"recipient_id": "ann", "text": "For how many people?"}
    ]
    assert (
        restaurant.request("POST", "/webhooks/rest/webhook", message | {"message": "2"}, **KEY)[1][0]["text"]
        == "Which day?"
    )
    assert restaurant.request("POST", "/v1/messages", {"text": "hi", "token": "ann"})[0] == 404
    parsed = restaurant.request("POST", "/model/parse", {"text": "reserve a table for 2"}, **KEY)[1]
    assert parsed["intent"] == parsed["intent_ranking"][0]
    assert (parsed["intent"]["name"], parsed["entities"][0]["value"]) == ("book_table", 2)
    assert "sesame" not in restaurant.log.read_text()


def test_an_operator_answers_through_the_api(restaurant):
    token = restaurant.say("can I talk to a real person?")["token"]
    assert restaurant.request("GET", "/v1/handoffs")[0] == 401
    path = "/v1/handoffs/" + restaurant.request("GET", "/v1/handoffs", **KEY)[1][-1]["conversation"]
    with tab(restaurant, token=token, after=2) as socket:
        restaurant.request("POST", f"{path}/messages", {"text": "Tom here."}, **KEY)
        assert socket.hear() == {"type": "operator", "seq": 3, "text": "Tom here.", "source": "human"}
    assert len(restaurant.request("GET", path, **KEY)[1]["events"]) == 3
    assert restaurant.request("DELETE", path, **KEY)[0] == 204
    assert restaurant.say("where can I park?", token)["source"] == "faq"


@pytest.mark.parametrize("trusted", ["127.0.0.1", ""])
def test_limits_count_the_forwarded_address_only_behind_a_trusted_proxy(small_bot, trusted):
    limits = {
        "limits__messages_per_minute": 2,
        "limits__connections_per_client": 1,
        "limits__conversations_per_minute": 5,
    }
    with Server(small_bot, server__trusted_proxies=trusted, **limits) as server:
        statuses = [
            server.request("POST", "/v1/messages", {"text": "hi"}, **{"x-forwarded-for": f"192.0.2.{n}"})[0]
            for n in (1, 1, 1, 2)
        ]
        assert statuses == [200, 200, 429, 200 if trusted else 429]
        with tab(server), connect(f"ws://127.0.0.1:{server.port}/v1/ws") as second:
            assert json.loads(second.recv())["code"] == "rate_limited"
        assert [server.request("POST", "/v1/conversations")[0] for _ in range(6)][-1] == 429
        assert server.request("POST", "/model/parse", {"text": "hi"})[0] == 404
