import { open } from "handraise";

const order = process.argv[2] ?? "A-1042";
const hub = await open();

const question = await hub.ask({
  message: `Refund order ${order}?`,
  content: { order, amount: 180 },
  outcomes: ["approved", "rejected"],
  key: `refund:${order}`,
  deadline: "1d",
});
if (question.status === "open") console.log(`Waiting for an answer to ${question.id}`);

const { status, content, decision } = await hub.waitFor(question.id);
if (decision?.outcome === "approved") {
  const { amount } = decision.edited ?? content;
  const { claim } = await hub.questions.spend(question.id);
  if (claim) {
    console.log(`Refunding ${amount}, approved by ${decision.by}.`); // Your payment call goes here.
    await hub.questions.report(question.id, { claim, status: "succeeded" });
  } else {
    console.log("This approval has been used already.");
  }
} else {
  console.log(`No refund: ${decision?.outcome ?? status}.`);
}
await hub.close();
