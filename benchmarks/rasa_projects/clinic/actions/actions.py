from rasa_sdk import Action, FormValidationAction
from rasa_sdk.events import AllSlotsReset, SlotSet


class Validate(FormValidationAction):
    def name(self):
        return "validate_visit_form"

    async def required_slots(self, slots, dispatcher, tracker, domain):
        is_child = (tracker.get_slot("age") or 99) < 16
        return [*slots[:-1], "guardian", slots[-1]] if is_child else slots


class AskDoctor(Action):
    def name(self):
        return "action_ask_doctor"

    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message(text=f"Which doctor should {tracker.get_slot('patient')} see?")
        return []


class Book(Action):
    def name(self):
        return "action_book"

    def run(self, dispatcher, tracker, domain):
        values = [tracker.get_slot(name) for name in ("confirm", "patient", "doctor", "age", "guardian", "priority")]
        dispatcher.utter_message(text=f"Booked: {values}")
        return [AllSlotsReset()]


class Triage(Action):
    def name(self):
        return "action_triage"

    def run(self, dispatcher, tracker, domain):
        return [SlotSet("risk", "high" if "rash" in tracker.get_slot("symptoms") else "low")]
