def refund(flow, order):
    # A real bank would be given flow.idempotency_key, so that a retry cannot pay twice.
    return f"refunded {order['cents'] / 100:.2f} for {order['id']}"
