name: refund
methods:
  triage:
    start: true
    router: true
    do: { call: expression, expr: "state.order.cents > 10000 ? 'large' : 'small'" }
  review:
    listen: large
    do: { call: expression, expr: state.order }
    human_feedback:
      message: Refund order ${output.id}?
      emit:
        - { name: pay, means: approve, description: Send the money back }
        - { name: keep, means: reject }
      deadline: 2d
      on_expiry: keep
  send:
    listen: { or: [small, pay] }
    do:
      ref: bank:refund
      with: { order: "${has(outputs.review) ? outputs.review : state.order}" }
    retry: { attempts: 3, backoff: 2s }
    timeout: 30s
