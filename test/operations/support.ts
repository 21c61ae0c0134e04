import { partsOf } from "../../src/hub/parts.js";
import { defineFlow, type Hub } from "../../src/index.js";

export const GATE = { humanFeedback: { message: "Pay it?", outcomes: ["approved", "rejected"] } } as const;

export const refund = defineFlow("refund")
  .start("quote", ({ state }) => ({ amount: 180n, due: new Date(0), note: state.note ?? null }), GATE)
  .listen("pay", "approved", ({ input }) => {
    if (input.output.note === "fails") throw new Error("The bank is closed.");
    return input.output;
  });

export const nap = defineFlow("nap").start("sleep", ({ sleep }) => sleep("2h").then(() => "rested"));

export const storeOf = (hub: Hub) => partsOf(hub).foundation.store;

export async function approve(hub: Hub, run: { id: string; questions: Array<{ id: string }> }) {
  await hub.answer(run.questions[0].id, { by: "p1", outcome: "approved" });
  return hub.runs.wait(run.id);
}
