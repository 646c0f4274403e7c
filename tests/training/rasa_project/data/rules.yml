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
  - story: a broken freezer
    steps: [{intent: broken}, {action: utter_ask_plugged}, {checkpoint: asked}]
  - story: unplugged
    steps: [{checkpoint: asked}, {intent: deny}, {action: utter_plug}]
  - story: plugged in and cold
    steps: [{checkpoint: asked}, {intent: affirm}, {action: action_probe}, {slot_was_set: [{cold: true}]}, {action: utter_cold}]
  - story: plugged in and warm
    steps: [{checkpoint: asked}, {intent: affirm}, {action: action_probe}, {slot_was_set: [{cold: false}]}, {action: utter_warm}]
  - story: a delivery
    steps: [{intent: travel}, {action: utter_route}]
