publicUrl: https://reviews.example.com
channels:
  - type: email
    from: Handraise <reviews@example.com>
    to: [lead@example.com]
    smtp: { host: smtp.example.com, user: reviews@example.com, password: "${MAIL_PASSWORD}" }
    imap: { host: imap.example.com, user: reviews@example.com, password: "${MAIL_PASSWORD}" }
