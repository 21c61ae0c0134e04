schema: crewai.flow/v1
name: Quote
state:
  type: dict
  default: { seats: 10 }
methods:
  start_quote:
    start: true
    do: { call: expression, expr: state.seats }
  price:
    listen: { or: [start_quote, revise] }
    do: { call: code, ref: "quotes:Quote.price" }
    human_feedback:
      message: Send this quote?
      emit: [approved, revise, rejected]
  send:
    listen: approved
    do: { call: code, ref: "quotes:Quote.send" }
