import { Agent, Runner, RunState, tool } from "@openai/agents";
import { open } from "handraise";
import { askHumanTool, runWithApprovals } from "handraise/openai-agents";
import { z } from "zod";
import { model } from "./refund-model.js";

const hub = await open({ store: ":memory:" }); // or connect(url)
const refund = tool({
  name: "refund",
  description: "Pay a customer back.",
  parameters: z.object({ order: z.string(), amount: z.number() }),
  needsApproval: true,
  execute: ({ amount }) => console.log(`Paid ${amount}`),
});
const agent = new Agent({ name: "Support", model, tools: [refund, askHumanTool] });
const runner = new Runner({ tracingDisabled: true });
const options = { conversation: "ticket-7", perTool: { refund: { to: "p1", deadline: "4h" } } };

const paused = await runWithApprovals(hub, { ...options, input: "Order A-1042 never came.", wait: false }, (input) =>
  runner.run(agent, input),
);

if (paused.status === "waiting") {
  const saved = paused.state.toString();

  // Normally someone answers from the inbox, Slack, email or `handraise answer`.
  for (const { id } of paused.questions) await hub.answer(id, { by: "p1", text: "go ahead" });

  const state = await RunState.fromString(agent, saved);
  const done = await runWithApprovals(hub, { ...options, input: state }, (input) => runner.run(agent, input)); // Paid 180
  if (done.status === "completed") console.log(done.result.finalOutput); // Refunded.
}
await hub.close();
