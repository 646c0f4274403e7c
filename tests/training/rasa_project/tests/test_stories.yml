stories:
  - story: a greeting
    steps:
      - user: good day to you
        intent: greet
      - action: utter_greet
  - story: an order
    steps:
      - user: I'd like an ice cream
        intent: order
      - action: order_form
      - active_loop: order_form
      - active_loop: null
      - action: action_order
