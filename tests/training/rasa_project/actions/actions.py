from rasa_sdk import Action, FormValidationAction
from rasa_sdk.events import ActionExecuted, SessionStarted, SlotSet


class ValidateOrder(FormValidationAction):
    def name(self):
        return "validate_order_form"

    def validate_scoops(self, value, dispatcher, tracker, domain):
        if value > 3:
            dispatcher.utter_message(response="utter_too_many", most=3)
        return {"scoops": value if value <= 3 else None}


class Order(Action):
    def name(self):
        return "action_order"

    def run(self, dispatcher, tracker, domain):
        if tracker.get_slot("sure") is not True:
            dispatcher.utter_message(text="Not ordered.")
            return []
        dispatcher.utter_message(text=f"Ordered {tracker.get_slot('flavour')}.")
        return [SlotSet("total", tracker.get_slot("total") + tracker.get_slot("scoops"))]


class Track(Action):
    def name(self):
        return "action_track"

    def run(self, dispatcher, tracker, domain):
        first = next(event["text"] for event in tracker.events if event["event"] == "user")
        [code] = tracker.get_latest_entity_values("code")
        dispatcher.utter_message(text=f"{code}={tracker.get_slot('code')}, {len(domain['forms'])} form, first: {first}")
        return []


class Probe(Action):
    def name(self):
        return "action_probe"

    def run(self, dispatcher, tracker, domain):
        return [SlotSet("cold", tracker.get_slot("cold") is False)]


class SessionStart(Action):
    def name(self):
        return "action_session_start"

    def run(self, dispatcher, tracker, domain):
        guest = (tracker.get_slot("session_started_metadata") or {}).get("name", "you")
        return [SessionStarted(), SlotSet("guest", guest), ActionExecuted("action_listen")]
