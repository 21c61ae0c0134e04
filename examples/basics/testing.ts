import assert from "node:assert/strict";
import { defineFlow, open } from "handraise";
import { fakeClock, scriptedReviewer } from "handraise/testing";

const refund = defineFlow("refund")
  .start("quote", () => 180, { humanFeedback: { message: "Pay?", outcomes: ["approved", "rejected"], deadline: "4h" } })
  .listen("pay", "approved", ({ input }) => `paid ${input.output}`)
  .listen("drop", "expired", () => "nobody answered");

const clock = fakeClock();
const reviewer = scriptedReviewer([{ outcome: "approved", edited: 120 }, null]); // null leaves it open
const hub = await open({ store: ":memory:", clock, channels: [reviewer] });

assert.equal((await hub.start(refund)).output, "paid 120");

const { id } = await hub.start(refund);
await clock.advance("4h");
assert.equal((await hub.runs.wait(id)).output, "nobody answered");
await hub.close();
