import { generateText, type ModelMessage, tool } from "ai";
import { open } from "handraise";
import { askHumanTool, runWithApprovals } from "handraise/ai-sdk";
import { scriptedModel } from "handraise/testing";
import { z } from "zod";

const hub = await open({ store: ":memory:" }); // or connect(url)
const model = scriptedModel([{ calls: [{ name: "refund", args: { order: "A-1042", amount: 180 } }] }, "Refunded."]);
const tools = {
  ask_human: askHumanTool,
  refund: tool({
    inputSchema: z.object({ order: z.string(), amount: z.number() }),
    needsApproval: ({ amount }) => amount > 100,
    execute: ({ amount }) => console.log(`Paid ${amount}`),
  }),
};

const run = (messages: ModelMessage[], wait: boolean) =>
  runWithApprovals(
    hub,
    { conversation: "ticket-7", messages, tools, wait, perTool: { refund: { to: "p1", deadline: "4h" } } },
    (prompt) => generateText({ model, ...prompt }),
  );

const paused = await run([{ role: "user", content: "Order A-1042 never came." }], false);

// Normally someone answers from the inbox, Slack, email or `handraise answer`.
for (const { id } of paused.status === "waiting" ? paused.questions : []) {
  await hub.answer(id, { by: "p1", outcome: "approved", edited: { order: "A-1042", amount: 90 } });
}

const done = await run(paused.messages, true); // Paid 90
if (done.status === "completed") console.log(done.result.text); // Refunded.
await hub.close();
