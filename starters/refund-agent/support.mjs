import { agent, defineFlow, defineTool } from "handraise";
import { z } from "zod";
import { standIn } from "./stand-in.mjs";

const refund = defineTool({
  name: "refund",
  description: "Pay money back to a customer.",
  parameters: z.object({ customer: z.string(), amount: z.number().positive() }),
  approval: { kind: "refund", message: "Pay this refund?" },
  // Call your payment service here, and give it idempotencyKey.
  execute: ({ customer, amount }, { idempotencyKey }) => ({ paid: amount, customer, reference: idempotencyKey }),
});

export default defineFlow("support", { state: z.object({ ticket: z.string() }) }).start(
  "resolve",
  agent({
    role: "Support agent for a shop",
    input: ({ state }) => state.ticket,
    tools: [refund],
    model: standIn,
  }),
);
