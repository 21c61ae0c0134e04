import { defineFlow } from "handraise";
import { z } from "zod";

export default defineFlow("payout", { state: z.object({ supplier: z.string(), amount: z.number() }) })
  .start("review", ({ state }) => ({ supplier: state.supplier, amount: state.amount }), {
    humanFeedback: {
      message: "Pay this supplier?",
      outcomes: ["approved", "rejected"],
      to: { groups: ["finance"] },
      deadline: "2d",
      onExpiry: "rejected",
    },
  })
  // Call your bank here, and give it the step's idempotencyKey.
  .listen("pay", "approved", ({ input }) => `Paid ${input.output.amount} to ${input.output.supplier}.`)
  .listen("hold", "rejected", () => "Held.");
