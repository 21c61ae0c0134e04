store: data/reviews.db
model: openai/gpt-6-luna
publicUrl: https://reviews.example.com
channels:
  - type: webhook
    url: https://example.com/hook
    secret: ${HOOK_SECRET}
limits:
  content: 8MB
