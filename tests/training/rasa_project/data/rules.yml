rules:
  - rule: greet
    steps: [{intent: greet}, {action: utter_greet}]
  - rule: start the form
    steps: [{intent: order}, {action: order_form}, {active_loop: order_form}]
  - rule: submit the form
    condition: [{active_loop: order_form}]
    steps: [{action: order_form}, {active_loop: null}, {action: action_order}, {action: utter_total}]
stories:
  - story: tracking
    steps: [{intent: greet}, {action: utter_greet}, {intent: track}, {action: action_track}]
  - story: tracking, then a yes
    steps: [{intent: track}, {action: action_track}, {intent: affirm}, {action: utter_greet}]
