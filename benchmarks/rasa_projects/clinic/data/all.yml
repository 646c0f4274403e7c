version: "3.1"
nlu:
  - {intent: book, examples: "- book an appointment\n- I'd like to see [Dr Patel](doctor)\n- can I book a visit with [Dr Owen](doctor)\n- I need an appointment"}
  - {intent: urgent, examples: "- it's an emergency, I need a doctor today\n- urgent appointment please\n- I must be seen urgently"}
  - {intent: inform, examples: "- [Dr Patel](doctor)\n- [Dr Owen](doctor) please\n- [AB123](code)\n- it is [ZX900](code)\n- [the GP](doctor)\n- 34\n- she is 9\n- my mother"}
  - {intent: affirm, examples: "- yes\n- yes please\n- I do\n- sure"}
  - {intent: deny, examples: "- no\n- no thanks\n- I don't\n- nope"}
  - {intent: symptoms, examples: "- I have a [cough](symptom)\n- I have a [rash](symptom) and a [headache](symptom)\n- I've got a [headache](symptom)\n- I have a [cough](symptom) and a [rash](symptom)"}
  - {intent: prefer_sms, examples: "- text me\n- send reminders by text\n- I prefer sms"}
  - {intent: prefer_email, examples: "- email me\n- send reminders by email\n- I prefer email"}
  - intent: refer
    examples: |
      - move me from [Leeds]{"entity": "branch", "role": "from"} to [York]{"entity": "branch", "role": "to"}
      - move me to [Leeds]{"entity": "branch", "role": "to"} from [Hull]{"entity": "branch", "role": "from"}
      - move my records from [York]{"entity": "branch", "role": "from"} to [Hull]{"entity": "branch", "role": "to"}
  - {intent: summary, examples: "- what do you have on me\n- show my details\n- read my file"}
  - {intent: feedback, examples: "- the waiting room was too cold\n- the nurse was very kind\n- the car park is too small"}
  - {synonym: Dr Owen, examples: "- the GP"}
  - {regex: code, examples: '- [A-Z]{2}\d{3}'}
rules:
  - {rule: start, steps: [{or: [{intent: book}, {intent: urgent}]}, {action: visit_form}, {active_loop: visit_form}]}
  - {rule: channel, steps: [{or: [{intent: prefer_sms}, {intent: prefer_email}]}, {action: utter_channel}]}
  - {rule: refer, steps: [{intent: refer}, {action: utter_moved}]}
  - {rule: summary, steps: [{intent: summary}, {action: utter_summary}]}
  - {rule: feedback, steps: [{intent: feedback}, {action: utter_thanks}]}
  - rule: submit
    condition: [{active_loop: visit_form}]
    steps: [{action: visit_form}, {active_loop: null}, {slot_was_set: [{requested_slot: null}]}, {action: action_book}]
stories:
  - {story: no fever, steps: [{intent: symptoms}, {action: utter_fever}, {intent: deny}, {action: utter_rest}]}
  - {story: high, steps: [{intent: symptoms}, {action: utter_fever}, {intent: affirm}, {action: action_triage}, {slot_was_set: [{risk: high}]}, {action: utter_call}]}
  - {story: low, steps: [{intent: symptoms}, {action: utter_fever}, {intent: affirm}, {action: action_triage}, {slot_was_set: [{risk: low}]}, {action: utter_wait}]}
