name: tickets
methods:
  reply:
    start: true
    do:
      call: solve
      with:
        task: "Answer this ticket: ${state.ticket}"
        agent: { role: Support agent, goal: Answer briefly and by our policies }
        check: size(result) <= 500
        risks: [chargeback, lawsuit]
        escalate: 2h
  send:
    listen: reply
    do: { call: expression, expr: outputs.reply.result }
