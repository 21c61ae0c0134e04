// Fills a store with made-up work. It adds only what is missing, so it can be run again.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { loadFlows, open } from "handraise";
import { fakeClock } from "handraise/testing";
import { parse } from "yaml";

const read = (name) => readFileSync(new URL(`data/${name}`, import.meta.url), "utf8");
const REASONS = ["arrived broken", "never arrived", "changed my mind", "found it cheaper"];
const PAST_QUESTIONS = 300;

export async function seed(store) {
  const hub = await open({ store, flows: await loadFlows(fileURLToPath(new URL(".", import.meta.url))) });
  try {
    if ((await hub.people.list({ all: true })).length === 0) {
      await hub.people.import(read("people.csv"), { name: "people.csv" });
      await hub.lessons.add({ kind: "announcement/draft", text: "Say which plans get the feature.", by: "admin" });
      await addHistory(store);
    }
    await addWaitingWork(hub);
  } finally {
    await hub.close();
  }
}

async function addWaitingWork(hub) {
  const isMissing = async (kind) => (await hub.questions.list({ kind, limit: 1 })).items.length === 0;
  if (await isMissing("announcement/draft")) {
    const run = await hub.start("announcement");
    const text = "Exports can be CSV or JSON.";
    await hub.answer(run.questions[0].id, { by: "support-lead", outcome: "revise", text });
    await hub.runs.wait(run.id);
  }
  if (await isMissing("payout/prepare")) {
    const [question] = (await hub.start("payout")).questions;
    const text = "The invoice matches the order.";
    if (question?.assignees.includes("finance-lead"))
      await hub.answer(question.id, { by: "finance-lead", outcome: "approved", text });
  }
  for (const question of parse(read("questions.yaml"))) if (await isMissing(question.kind)) await hub.ask(question);
}

/** Two weeks of small refunds, which autopilot comes to take over, so that the charts have something to show. */
async function addHistory(store) {
  const clock = fakeClock(new Date(Date.now() - 14 * 86_400_000));
  const past = await open({ store, clock });
  for (let order = 0; order < PAST_QUESTIONS; order++) {
    const reason = REASONS[order % REASONS.length];
    const { id, status } = await past.ask({
      message: `Refund order A-${700 + order}?`,
      content: { reason, amount: 20 + (order % 70) },
      outcomes: ["approved", "rejected"],
      kind: "refund/small",
      topic: "refunds",
      autopilot: { maxError: 0.05 },
    });
    await clock.advance(`${2 + ((order * 7) % 31)}m`);
    const by = order % 3 === 0 ? "finance-lead" : "support-lead";
    if (status === "open") await past.answer(id, { by, outcome: reason.includes("arrived") ? "approved" : "rejected" });
    await clock.advance(`${(order * 13) % 97}m`);
  }
  await past.close();
}
