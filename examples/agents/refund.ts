import { agent, defineFlow, defineTool } from "handraise";
import { z } from "zod";

const findOrder = defineTool({
  name: "find_order",
  description: "Look up an order by its id.",
  parameters: z.object({ order: z.string() }),
  execute: ({ order }) => ({ order, paid: 180, delivered: false }),
});

const refund = defineTool({
  name: "refund",
  description: "Pay money back to the customer.",
  parameters: z.object({ order: z.string(), amount: z.number().positive() }),
  approval: { when: ({ amount }) => amount > 100, message: "Pay this refund?", deadline: "2d" },
  execute: ({ amount }, { idempotencyKey }) => ({ refunded: amount, reference: idempotencyKey }),
});

export default defineFlow("support", { state: z.object({ ticket: z.string() }) }).start(
  "resolve",
  agent({
    role: "Support agent for a shop",
    input: ({ state }) => state.ticket,
    tools: [findOrder, refund],
    askHuman: true,
  }),
);
