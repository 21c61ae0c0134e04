name: support
methods:
  reply:
    start: true
    do:
      call: agent
      with:
        role: Support agent
        goal: Settle the customer's request in one reply
        input: "The customer wrote: ${state.message}"
        tools:
          - ref: shop:credit
            approval:
              when: args.euros > 20
              message: Give ${args.euros} euros of credit?
