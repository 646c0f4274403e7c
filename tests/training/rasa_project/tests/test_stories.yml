stories:
  - story: a greeting
    steps:
      - user: good day to you
        intent: greet
      - action: utter_greet
