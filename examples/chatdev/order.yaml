graph:
  start: [Clerk]
  nodes:
    - id: Clerk
      type: agent
      config:
        provider: openai
        name: gpt-6-luna
        base_url: ${BASE_URL}
        api_key: ${API_KEY}
        role: Quote a price. Ask the user for anything that is missing.
        tooling:
          - type: function
            config: { tools: [{ name: call_user }, { name: "shop:All" }] }
    - id: Manager
      type: human
      config: { description: Send this quote?, deadline: 2d, priority: high }
  edges:
    - from: Clerk
      to: Manager
      condition: has_price
      process: { type: function, config: { name: add_terms } }
