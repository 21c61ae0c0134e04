import { connect } from "handraise";

const hub = connect(process.argv[2] ?? "http://127.0.0.1:8000", { token: process.env.HANDRAISE_TOKEN });
const question = await hub.ask({
  message: "Refund this order?",
  content: { order: "A-1042", amount: 180 },
  outcomes: ["approved", "rejected"],
  key: "refund:A-1042",
});
const { status, decision } = await hub.waitFor(question.id);
console.log(decision ? `${decision.outcome} by ${decision.by}` : status);
