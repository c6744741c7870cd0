# A manifest for your own internal Slack app. Slack lets a distributed app read history only once a minute.
display_information:
  name: Opslore
features:
  bot_user:
    display_name: Opslore
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot:
      - chat:write         # Notifications and replies
      - channels:read      # The list of public channels
      - channels:history   # Public channels that the app was invited to
      - users:read         # Names and titles, and who is a guest
      - app_mentions:read  # The chat gateway
      - im:history         # Direct messages to the bot
# For the chat gateway, add this with the address that the gateway's page shows.
# settings:
#   event_subscriptions:
#     request_url: https://opslore.example.com/gateways/ID/
#     bot_events: [app_mention, message.im]
