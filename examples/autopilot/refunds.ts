import { open } from "handraise";

const hub = await open({ store: ":memory:" });
const reasons = ["arrived broken", "never arrived", "changed my mind", "found it cheaper"];

for (let order = 0; order < 300; order++) {
  const reason = reasons[order % reasons.length] as string;
  const question = await hub.ask({
    message: "Refund this order?",
    content: { reason, amount: 20 + (order % 70) },
    outcomes: ["approved", "rejected"],
    kind: "refund",
    autopilot: { maxError: 0.05 },
  });
  // This stands in for the person, who gets all that autopilot leaves open.
  if (question.status === "open") {
    await hub.answer(question.id, { by: "p1", outcome: reason.includes("arrived") ? "approved" : "rejected" });
  }
}

const [status] = await hub.autopilot.status("refund");
console.log(`People decided ${status?.learned}, and autopilot ${status?.decided}.`);
await hub.close();
