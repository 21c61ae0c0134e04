import { open } from "handraise";

const hub = await open();
const { id } = await hub.ask({
  message: "Refund this order?",
  content: { order: "A-1042", amount: 180 },
  outcomes: ["approved", "rejected"],
  key: "refund:A-1042", // After a restart, this finds the same question.
});
const { decision } = await hub.waitFor(id); // Someone answers in the inbox: npx handraise serve
console.log(decision.outcome, "by", decision.by);
await hub.close();
