import { type Attempt, type AttemptInput, defineFlow, open, type Solution, solve } from "handraise";

// Stands in for a model, so that this runs with no key. For a real one, give `agent: { role, tools }` instead.
function supportAgent({ task, guidance }: AttemptInput): Attempt {
  if (/password/i.test(task)) return { result: "Use the reset link on the sign-in page." };
  if (guidance.length > 0) return { result: `Done, by our rule: ${guidance.join(" ")}` };
  return { stuck: "I know no policy for this." };
}

const support = defineFlow("support").start(
  "reply",
  solve({ task: ({ state }) => String(state.ticket), attempt: supportAgent, escalate: "2h" }),
);

const hub = await open({ store: ":memory:" });
await hub.people.put({ id: "p1", skills: { shipping: 0.9 } });
await hub.people.put({ id: "p2", skills: { invoice: 0.9, tax: 0.6 } });
await hub.people.put({ id: "p3", skills: { invoice: 0.4, contracts: 0.8 } });

const first = await hub.start(support, { ticket: "I was charged twice for invoice 1042" });
for (const { id, assignments } of first.questions) {
  for (const { person, reasons } of assignments) {
    console.log(`Asked ${person}: ${reasons.join("; ")}`);
    await hub.answer(id, { by: person, outcome: "guide", text: "Refund the later of two equal charges." });
  }
}
const helped = await hub.runs.wait(first.id);
const alone = await hub.start(support, { ticket: "Invoice 2210 was charged to my card twice" });

for (const { output } of [helped, alone]) {
  const { result, help } = output as Solution;
  console.log(`${help.length === 0 ? "Alone" : "With help"}: ${result}`);
}
await hub.close();
