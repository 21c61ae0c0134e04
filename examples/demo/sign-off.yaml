# A ChatDev workflow: a person signs off on the task that it is started with.
graph:
  id: sign-off
  start: [Review]
  nodes:
    - id: Review
      type: human
      config:
        description: Reply ACCEPT, or say what to change.
