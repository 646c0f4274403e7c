from bot.runtime.service import conversation_id

STAFF = {"authorization": "Bearer sesame"}


def test_translating_is_for_staff_and_keeps_addresses(restaurant):
    asked = {"text": "Write to help@example.com before Friday.", "to": "fr"}
    assert restaurant.request("POST", "/v1/translate", asked)[0] == 401
    found = restaurant.request("POST", "/v1/translate", asked, **STAFF)[1]
    assert "help@example.com" in found["text"] and "vendredi" in found["text"] and not found["kept"]
    status, refusal = restaurant.request("POST", "/v1/translate", asked | {"to": "ja"}, **STAFF)
    assert status == 400 and "openai" in refusal["message"]


def test_a_text_and_a_conversation_are_summarised(restaurant):
    text = (
        "A refund is paid within 14 days of the return. The refund goes to the card that paid for the order. "
        "Our mascot is a heron. A refund needs the receipt for the order."
    )
    summary = restaurant.request("POST", "/v1/summarize", {"text": text, "sentences": 1}, **STAFF)[1]["text"]
    assert "refund" in summary and "heron" not in summary and summary.count(".") == 1
    token = restaurant.say("My name is Priya")["token"]
    restaurant.say("Who won the cup in 1987?", token)
    note = restaurant.request("GET", f"/v1/summarize/{conversation_id(token)}", **STAFF)[1]
    assert "Priya" in note["summary"] and note["facts"]["unanswered"] == ["Who won the cup in 1987?"]
    assert restaurant.request("GET", "/v1/summarize/nobody", **STAFF)[0] == 404
