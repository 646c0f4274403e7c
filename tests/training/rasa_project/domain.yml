version: "3.1"
intents: [greet, order, inform, affirm, deny, track, faq, broken, travel]
entities: [flavour, number, code, topping, city, time]
slots:
  flavour:
    type: text
    mappings: [{type: from_entity, entity: flavour}]
  scoops:
    type: float
    mappings: [{type: from_entity, entity: number, conditions: [{active_loop: order_form}]}]
  sure:
    type: bool
    mappings:
      - {type: from_intent, intent: affirm, value: true}
      - {type: from_intent, intent: deny, value: false}
  code:
    type: text
    mappings: [{type: from_entity, entity: code}]
  cold: {type: bool, mappings: [{type: custom}]}
  toppings: {type: list, mappings: [{type: from_entity, entity: topping}]}
  origin: {type: text, mappings: [{type: from_entity, entity: city, role: from}]}
  destination: {type: text, mappings: [{type: from_entity, entity: city, role: to}]}
  guest: {type: any, mappings: [{type: custom}]}
  total: {type: float, initial_value: 0, mappings: [{type: custom}]}
forms:
  order_form:
    required_slots: [flavour, scoops, sure]
actions: [validate_order_form, action_order, action_track, action_unused, action_probe, action_session_start]
responses:
  utter_greet:
    - text: Welcome to the parlour!
      buttons:
        - {title: The usual, payload: '/order{{"flavour": "mint"}}'}
  utter_ask_flavour:
    - text: Which flavour?
      buttons:
        - {title: The brown one, payload: '/inform{"flavour": "chocolate"}'}
  utter_ask_scoops: [{text: "How many scoops?"}]
  utter_ask_order_form_sure:
    - text: "{scoops} of {flavour}?"
      buttons: [{title: Yes, payload: /affirm}, {title: No, payload: /deny}]
  utter_too_many: [{text: "{most} at most."}]
  utter_ask_plugged: [{text: "Is it plugged in?"}]
  utter_plug: [{text: Plug it in.}]
  utter_cold: [{text: It is cold enough.}]
  utter_warm: [{text: We will send someone.}]
  utter_route:
    - text: "{toppings} from {origin} to {destination} for {guest}."
    - {channel: rest, text: "By REST for {guest}.", custom: {to: "{destination}"}}
  utter_total: [{text: "You have had {total} in all."}]
  utter_faq/hours: [{text: We open at noon.}]
