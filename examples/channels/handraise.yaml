publicUrl: https://reviews.example.com
channels:
  - { type: webhook, url: "https://example.com/hook", secret: "${HOOK_SECRET}" }
  - { type: slack, botToken: "${SLACK_BOT_TOKEN}", appToken: "${SLACK_APP_TOKEN}", channel: C0123456789 }
  - { type: email, from: reviews@example.com, smtp: { host: smtp.example.com } }
