rules:
  - name: no force push
    command: [git push --force, git push -f]
    action: refuse
    reason: Open a pull request instead.

  - name: read files
    kind: [claude-code/Read, claude-code/Glob, claude-code/Grep]
    action: allow

  - name: look around
    kind: claude-code/Bash
    command: [ls, pwd, git status]
    action: allow

  - name: ask me
    kind: claude-code/*
    action: ask
    to: me
