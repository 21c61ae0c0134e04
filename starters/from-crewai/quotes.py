class Quote:
    def price(self):
        discount = 10 * len(self.human_feedback_history)  # 10% more after each review
        total = self.state["seats"] * 40 * (100 - discount) // 100
        return f"{self.state['seats']} seats for {total} euros"

    def send(self, review):
        return f"Sent: {review.output}"
