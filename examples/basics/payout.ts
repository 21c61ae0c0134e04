import { randomUUID } from "node:crypto";
import { defineFlow } from "handraise";

export default defineFlow("payout").start(
  "pay",
  async ({ once, askAndWait, sleep }) => {
    // The step runs again from here after each wait, so what must not vary or repeat goes in once().
    const reference = await once("reserve", () => randomUUID());
    const { decision } = await askAndWait({
      message: "Release this payout?",
      content: { reference, amount: 180 },
      outcomes: ["approved", "rejected"],
      deadline: "2d",
    });
    if (decision?.outcome !== "approved") return "held";
    await sleep("100ms");
    await once("send", ({ idempotencyKey }) => console.log(`Sending ${reference} as ${idempotencyKey}`));
    return "sent";
  },
  { retry: { attempts: 3, backoff: "2s" }, timeout: "30s" },
);
