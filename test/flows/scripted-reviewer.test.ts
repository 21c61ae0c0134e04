import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { fakeClock, scriptedReviewer } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";

test("a scripted answer that is refused leaves its question open, and the next entry for the next question", async () => {
  const flow = defineFlow("refund")
    .start("quote", () => 180, { humanFeedback: { message: "Pay?", outcomes: ["approved", "rejected"] } })
    .listen("pay", "approved", () => "paid");
  const clock = fakeClock();
  const hub = await openHub({ clock, channels: [scriptedReviewer([{ outcome: "aproved" }, "approved"])] });
  const { id, questions } = await hub.start(flow);
  await clock.advance("1h");
  expect((await hub.runs.wait(id)).status).toBe("waiting");
  expect(await hub.questions.deliveries(questions[0].id)).toMatchObject([
    { status: "failed", error: expect.stringContaining("aproved") },
  ]);
  expect((await hub.start(flow)).output).toBe("paid");
});
