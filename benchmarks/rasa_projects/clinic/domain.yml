version: "3.1"
intents: [book, urgent, inform, affirm, deny, {symptoms: {use_entities: []}}, prefer_sms, prefer_email, refer, summary, feedback]
entities: [doctor, symptom, code, branch, number]
slots:
  doctor: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: doctor}]}
  priority:
    type: text
    influence_conversation: false
    mappings: [{type: from_trigger_intent, intent: urgent, value: high}, {type: from_trigger_intent, intent: book, value: normal}]
  patient: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: code}]}
  age: {type: float, influence_conversation: false, mappings: [{type: from_entity, entity: number, conditions: [{active_loop: visit_form, requested_slot: age}]}]}
  guardian: {type: text, influence_conversation: false, mappings: [{type: from_text, conditions: [{active_loop: visit_form, requested_slot: guardian}]}]}
  confirm:
    type: bool
    influence_conversation: false
    mappings:
      - {type: from_intent, intent: affirm, value: true, conditions: [{active_loop: visit_form, requested_slot: confirm}]}
      - {type: from_intent, intent: deny, value: false, conditions: [{active_loop: visit_form, requested_slot: confirm}]}
  symptoms: {type: list, influence_conversation: false, mappings: [{type: from_entity, entity: symptom}]}
  channel: {type: text, influence_conversation: false, mappings: [{type: from_intent, intent: prefer_sms, value: sms}, {type: from_intent, intent: prefer_email, value: email}]}
  old_branch: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: branch, role: from}]}
  new_branch: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: branch, role: to}]}
  remark: {type: text, influence_conversation: false, mappings: [{type: from_text, intent: feedback}]}
  risk: {type: categorical, values: [low, high], mappings: [{type: custom}]}
forms:
  visit_form: {required_slots: [priority, patient, doctor, age, confirm]}
actions: [validate_visit_form, action_book, action_triage, action_ask_doctor]
responses:
  utter_ask_patient: [{text: "What is your patient code?"}]
  utter_ask_age: [{text: "How old is the patient?"}]
  utter_ask_guardian: [{text: "Who will come with them?"}]
  utter_ask_confirm: [{text: "Book {doctor} for {patient}, priority {priority}?"}]
  utter_fever: [{text: "Noted: {symptoms}. Do you have a fever?"}]
  utter_rest: [{text: "Rest, and drink water."}]
  utter_call: [{text: "Call us now."}]
  utter_wait: [{text: "See how it goes tonight."}]
  utter_channel:
    - {condition: [{type: slot, name: channel, value: sms}], text: "We will text you."}
    - {text: "We will write by {channel}."}
  utter_moved: [{text: "Moving you from {old_branch} to {new_branch}."}, {channel: slack, text: "Moved."}]
  utter_summary: [{text: "Channel {channel}; you said: {remark}"}]
  utter_thanks: [{text: "Thank you."}]
