"""A model-written action server for Rasa's financial demo, whose own is not among its data files."""

from rasa_sdk import Action, FormValidationAction
from rasa_sdk.events import ActionExecuted, SessionStarted, SlotSet

FORM_SLOTS = (
    "AA_CONTINUE_FORM",
    "zz_confirm_form",
    "credit_card",
    "PERSON",
    "amount-of-money",
    "time",
    "search_type",
    "vendor_name",
)


def action(title, work):
    def run(self, dispatcher, tracker, domain):
        return work(dispatcher.utter_message, tracker) or []

    # The SDK pickles each class by its name.
    globals()[title] = type(title, (Action,), {"name": lambda self: title, "run": run, "__module__": __name__})
    return globals()[title]


def submit(done, cancelled):
    def work(say, tracker):
        say(response=done if tracker.get_slot("zz_confirm_form") == "yes" else cancelled, numtransacts=3, total="41.20")
        return [SlotSet(name, None) for name in FORM_SLOTS]

    return work


def balance(say, tracker):
    if card := tracker.get_slot("credit_card"):
        say(response="utter_credit_card_balance", credit_card=card, credit_card_balance="20.00")
    else:
        say(response="utter_account_balance", init_account_balance="900.00")
    return [SlotSet("credit_card", None), SlotSet("amount-of-money", None)]


def ask_search(say, tracker):
    buttons = [{"title": "Yes", "payload": "/affirm"}, {"title": "No", "payload": "/deny"}]
    say(
        text=f"Search for {tracker.get_slot('search_type')} since {tracker.get_slot('time_formatted')}?",
        buttons=buttons,
    )


ACTIONS = [
    action(
        "action_session_start",
        lambda say, _: [SessionStarted(), SlotSet("currency", "£"), ActionExecuted("action_listen")],
    ),
    action("action_show_balance", balance),
    action("action_show_recipients", lambda say, _: say(response="utter_recipients", formatted_recipients=" Ann, Tom")),
    action("action_show_transfer_charge", lambda say, _: say(response="utter_transfer_charge")),
    action("action_handoff_options", lambda say, _: say(response="utter_no_handoff")),
    action("action_pay_cc", submit("utter_cc_pay_scheduled", "utter_cc_pay_cancelled")),
    action("action_transfer_money", submit("utter_transfer_complete", "utter_transfer_cancelled")),
    action(
        "action_transaction_search", submit("utter_found_deposit_transactions", "utter_transaction_search_cancelled")
    ),
    action("action_ask_transaction_search_form_zz_confirm_form", ask_search),
]


class Checks:
    async def run(self, dispatcher, tracker, domain):
        events = [SlotSet("AA_CONTINUE_FORM", "yes")]
        for name, value in tracker.slots_to_validate().items():
            if name == "amount-of-money" and value is not None:
                is_fine = isinstance(value, int | float) and value <= 900
                events.append(SlotSet(name, f"{value:.2f}" if is_fine else None))
                if not is_fine:
                    dispatcher.utter_message(response="utter_insufficient_funds")
            elif name == "time" and value is not None:
                events.append(SlotSet("time_formatted", value[:10]))
        return events


class Payment(Checks, FormValidationAction):
    def name(self):
        return "validate_cc_payment_form"


class Transfer(Checks, FormValidationAction):
    def name(self):
        return "validate_transfer_money_form"


class Search(Checks, FormValidationAction):
    def name(self):
        return "validate_transaction_search_form"
