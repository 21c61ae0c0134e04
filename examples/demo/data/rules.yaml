rules:
  - name: no force push
    command: git push --force
    action: refuse
    reason: Open a pull request instead.
  - name: looking around
    kind: claude-code/Bash
    command: [ls, git status, git diff]
    action: allow
  - name: small credits
    kind: credit
    when: content.amount <= 20
    action: allow
  - name: other credits
    kind: credit
    action: ask
    to: { groups: [support] }
    grants: true
