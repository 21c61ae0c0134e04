graph:
  id: notice
  start: [Writer]
  end: [Writer]
  nodes:
    - id: Writer
      type: agent
      context_window: -1
      config:
        provider: openai
        name: gpt-6-luna
        base_url: ${BASE_URL}
        api_key: ${API_KEY}
        role: Write a short notice, and revise it on request.
    - id: Editor
      type: human
      config:
        description: Reply ACCEPT, or say what to change.
  edges:
    - { from: Writer, to: Editor }
    - from: Editor
      to: Writer
      condition: { type: keyword, config: { none: [ACCEPT] } }
