display_information:
  name: Handraise
  description: Questions from your agents
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Handraise
oauth_config:
  scopes:
    bot:
      - chat:write # post and close questions
      - im:write # open direct messages
      - im:history # read replies to them
      - channels:history # read replies in the shared channel
      - groups:history
      - channels:read # let doctor check that the app is in it
      - groups:read
      - users:read # match members to people by email address
      - users:read.email
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events: [message.im, message.channels, message.groups]
