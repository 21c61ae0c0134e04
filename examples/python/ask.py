from handraise import Client

hub = Client()  # reads HANDRAISE_SERVER and HANDRAISE_TOKEN
order = {"order": "A-1042", "amount": 180}

for lesson in hub.lessons("refund", query=order):
    print("Remember:", lesson.text)

question = hub.ask(
    "Refund this order?",
    content=order,
    outcomes=["approved", "rejected"],
    kind="refund",
    key="refund:A-1042",  # running this again finds the same question
    edit=False,
    deadline="4h",
)
print("Refunding" if hub.wait(question.id).approved else "Not refunding")
