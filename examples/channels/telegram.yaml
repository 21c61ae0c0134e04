channels:
  - type: telegram
    botToken: ${TELEGRAM_BOT_TOKEN}
