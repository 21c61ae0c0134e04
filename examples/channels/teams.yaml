publicUrl: https://reviews.example.com
channels:
  - type: teams
    appId: 00000000-0000-0000-0000-000000000001
    tenantId: 00000000-0000-0000-0000-000000000002
    clientSecret: ${TEAMS_CLIENT_SECRET}
    channel: "19:reviews@thread.tacv2"
