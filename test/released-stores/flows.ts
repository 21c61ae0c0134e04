// The flows whose runs wait in the stores of fixtures/. Add to them for a new format, and change none.
import { z } from "zod";
import { agent, and, defineFlow, defineTool, or } from "../../src/index.js";

export const SAVED_AT = "2026-12-01T09:00:00Z";
export const SCAN = Buffer.from([0, 255, 10, 13, 128]);
export const effects: string[] = [];

const outcomes = ["approved", "revise", "rejected"] as const;

const article = defineFlow("article", { state: z.object({ drafts: z.array(z.string()).default([]) }) })
  .start("outline", () => "Tides")
  .listen(
    "draft",
    or("outline", "revise"),
    ({ state, outputs, lastFeedback }) => {
      effects.push("draft");
      state.drafts.push(`${outputs.outline} ${lastFeedback?.feedback ?? "é🙂".repeat(300)}`);
      return state.drafts.at(-1);
    },
    { humanFeedback: { message: "Publish this?", outcomes } },
  )
  .listen("publish", "approved", ({ input, state }) => ({ text: input.output, rounds: state.drafts.length }));

const amount = defineFlow("amount").start("ask", async ({ once, askAndWait }) => {
  const quoted = await once("quote", () => effects.push("quote") && { cents: 18_000n, due: new Date(0) });
  const { decision } = await askAndWait({ message: "Pay this?", content: quoted, outcomes });
  return { ...quoted, outcome: decision?.outcome };
});

const payout = defineFlow("payout", { children: [amount] })
  .start("agree", ({ runFlow }) => runFlow(amount))
  .start("cool", ({ sleep }) => sleep("2d"))
  .listen("pay", and("agree", "cool"), ({ outputs }) => outputs.agree);

const refund = defineTool({
  name: "refund",
  description: "Pay money back.",
  parameters: z.object({ amount: z.number() }),
  approval: true,
  execute: ({ amount }) => effects.push(`refund ${amount}`),
});

const support = defineFlow("support").start(
  "resolve",
  agent({ role: "Support", input: "Refund 40.", tools: [refund] }),
);

export const FLOWS = [article, payout, support];

export const FILES = {
  "notice.yaml": `
name: notice
methods:
  draft:
    start: true
    do: { call: expression, expr: "'Closed on Monday'" }
    human_feedback: { message: Send this?, emit: [approved, rejected] }
  send:
    listen: approved
    do: { call: expression, expr: "'Sent: ' + outputs.draft" }
`,
  "relay.yaml": `
graph:
  id: relay
  start: [Review]
  nodes:
    - { id: Review, type: human, config: { description: Anything to add? } }
    - { id: Out, type: passthrough, config: {} }
  edges:
    - { from: Review, to: Out }
`,
};
