version: "3.1"
intents: [greet, order, inform, affirm, deny, track, faq]
entities: [flavour, number, code]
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
  total: {type: float, initial_value: 0, mappings: [{type: custom}]}
forms:
  order_form:
    required_slots: [flavour, scoops, sure]
actions: [validate_order_form, action_order, action_track, action_unused]
responses:
  utter_greet:
    - text: Welcome to the parlour!
      buttons:
        - {title: The usual, payload: '/order{{"flavour": "mint"}}'}
  utter_ask_flavour:
    - text: Which flavour?
      buttons:
        - {title: The brown one, payload: '/inform{"flavour": "chocolate"}'}
  utter_ask_scoops: [{text: How many scoops?}]
  utter_ask_order_form_sure:
    - text: "{scoops} of {flavour}?"
      buttons: [{title: Yes, payload: /affirm}, {title: No, payload: /deny}]
  utter_too_many: [{text: "{most} at most."}]
  utter_total: [{text: "You have had {total} in all."}]
  utter_faq/hours: [{text: We open at noon.}]
