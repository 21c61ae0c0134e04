import { defineFlow } from "handraise";
import { z } from "zod";

const state = z.object({ supplier: z.string().default("Example Freight"), amount: z.number().default(18400) });

export default defineFlow("payout", { state })
  .start("prepare", ({ state }) => ({ ...state, currency: "EUR", invoice: "INV-2291", iban: "XX00 0000 1234 5678" }), {
    humanFeedback: {
      message: "Release this payment to a new supplier?",
      outcomes: ["approved", "rejected"],
      to: "finance",
      quorum: 2,
      sensitive: ["iban"],
      priority: "high",
      deadline: "2d",
    },
  })
  .listen("pay", "approved", ({ input }) => `Paid ${input.output.amount} EUR to ${input.output.supplier}.`)
  .listen("hold", "rejected", () => "Held.");
