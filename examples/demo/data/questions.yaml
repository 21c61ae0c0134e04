- kind: incident/rollback
  message: Roll back release 4.18.2?
  contentType: markdown
  content: |
    Checkout errors rose from **0.2%** to **3.1%** in the ten minutes after the release.

    - 94% of them are `timeout: tax-service`
    - The release changed the tax client's retry policy
    - A rollback takes about four minutes and loses no data
  outcomes:
    - { name: roll back, means: approve, description: Return to 4.18.1 now }
    - { name: keep it, means: reject, description: Leave the release out and fix forward }
  priority: urgent
  deadline: 4h
  tags: [deploys]

- kind: refund/batch
  message: Refund these four orders?
  content:
    - { order: A-1042, reason: Arrived broken, amount: 180, earlier refunds: 0 }
    - { order: A-1057, reason: Never arrived, amount: 64.5, earlier refunds: 0 }
    - { order: A-1063, reason: Charged twice, amount: 129, earlier refunds: 1 }
    - { order: A-1071, reason: Wrong size, amount: 42, earlier refunds: 3 }
  outcomes: [approved, rejected]
  to: { skills: [billing] }
  topic: billing
  deadline: 1d
  onExpiry: rejected
  attachments:
    - { name: carrier-report.csv, mediaType: text/csv, data: "order,status\nA-1042,damaged\nA-1057,lost\n" }

- kind: renewal/discount
  message: Which terms may I offer for this renewal?
  content: { customer: Example Retail, seats: 240, yearly value: 57600, asks for: 20% off for a two-year term }
  form:
    type: object
    required: [discount, term]
    properties:
      discount: { type: number, title: Discount (%), minimum: 0, maximum: 25 }
      term: { type: string, title: Term, enum: [1 year, 2 years, 3 years] }
      onboarding: { type: boolean, title: Include onboarding }
      note: { type: string, title: Note for the customer }
  to: { skills: [contracts] }
  topic: contracts
