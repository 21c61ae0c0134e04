rules:
  - name: too large
    kind: refund
    when: content.amount > 5000
    action: refuse
    reason: Refunds over 5,000 go through the accounts department.

  - name: large
    kind: refund
    when: content.amount > 500
    action: ask
    to: { groups: [finance] }
    quorum: 2

  - name: small
    kind: refund
    when: content.amount <= 50
    action: allow

  - name: medium
    kind: refund
    action: ask
    to: { groups: [support] }
    grants: true
