name: refunds
state:
  type: json_schema
  json_schema:
    type: object
    required: [orders]
    properties:
      orders: { type: array, items: { type: object, required: [id, cents] } }
methods:
  refund_all:
    start: true
    do:
      call: each
      in: state.orders.filter(order, order.cents > 0)
      do:
        - name: result
          action: { call: flow, file: refund.yaml, with: { order: "${item}" } }
