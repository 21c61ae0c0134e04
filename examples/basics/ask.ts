import { open } from "handraise";

const hub = await open({ store: "reviews.db" }); // or "postgres://..."

const question = await hub.ask({
  message: "Refund this order?",
  content: { order: "A-1042", amount: 180 },
  outcomes: ["approved", "rejected"],
  key: "refund:A-1042", // asking again gives the same question
  deadline: "4h",
});

// Normally someone answers from the inbox, Slack, email or `handraise answer`.
if (question.status === "open") await hub.answer(question.id, { by: "p1", text: "fine by me" });

const { status, decision } = await hub.waitFor(question.id);
console.log(status, decision?.outcome); // decided approved
await hub.close();
