nlu:
  - intent: greet
    examples: |
      - hello
      - good day
  - intent: order
    examples: |
      - I'd like an ice cream
      - one [vanilla](flavour) ice cream please
      - can I order a [choc]{"entity": "flavour", "value": "chocolate"} cone
  - intent: inform
    examples: |
      - [mint](flavour)
  - intent: affirm
    examples: |
      - yes
  - intent: track
    examples: |
      - where is order [AB12](code)?
      - track my order
  - intent: faq/hours
    examples: |
      - when are you open?
  - lookup: flavour
    examples: |
      - pistachio
      - cocoa
  - synonym: chocolate
    examples: |
      - cocoa
  - regex: code
    examples: |
      - [A-Z]{2}\d\d
  - intent: broken
    examples: |
      - my freezer is broken
  - intent: travel
    examples: |
      - deliver [nuts](topping) from [Leeds]{"entity": "city", "role": "from"} to [York]{"entity": "city", "role": "to"}
      - deliver [sprinkles](topping) to [NYC]{"entity": "city", "role": "to", "value": "New York"}
      - deliver it
