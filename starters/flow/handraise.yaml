# yaml-language-server: $schema=../../schemas/settings.schema.json
store: .handraise/handraise.db

# For agents, lessons and reading free-text replies. This one needs OPENAI_API_KEY.
# model: openai/gpt-6-luna

# channels:
#   - type: webhook
#     url: https://example.com/hook
#     secret: ${HOOK_SECRET}
