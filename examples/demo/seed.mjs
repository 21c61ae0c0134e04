// Fills a store with made-up work. It adds only what is missing, so it can be run again.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { loadFlows, open } from "handraise";
import { fakeClock } from "handraise/testing";
import { parse } from "yaml";

const read = (name) => readFileSync(new URL(`data/${name}`, import.meta.url), "utf8");
const REASONS = ["arrived broken", "never arrived", "changed my mind", "found it cheaper"];
const PAST_QUESTIONS = 300;
const CREDIT = {
  kind: "credit",
  message: "Give this customer credit for the outage?",
  outcomes: ["approved", "rejected"],
};

/** Resolves to whether the coding agent has still to get an answer. */
export async function seed(store) {
  const hub = await open({ store, flows: await loadFlows(fileURLToPath(new URL(".", import.meta.url))) });
  try {
    if ((await hub.people.list({ all: true })).length === 0) {
      await hub.people.import(read("people.csv"), { name: "people.csv" });
      await hub.lessons.add({ kind: "announcement/draft", text: "Say which plans get the feature.", by: "admin" });
      await addHistory(store);
    }
    if ((await hub.rules.get()).version === 0) await addRulesAndGrant(hub);
    await addWaitingWork(hub);
    return await isMissing(hub, "claude-code/Bash");
  } finally {
    await hub.close();
  }
}

/** What has been decided is never asked again. What expired or was withdrawn is. */
async function isMissing(hub, kind) {
  const { items } = await hub.questions.list({ kind, status: "all", order: "newest", limit: 1 });
  return !["open", "decided"].includes(items[0]?.status);
}

/** Four credits: a rule allows one, a person approves one with a grant, that grant allows the next, and the last waits. */
async function addRulesAndGrant(hub) {
  await hub.rules.set(read("rules.yaml"), { by: "admin" });
  const credit = (customer, amount) => hub.ask({ ...CREDIT, content: { customer, amount } });
  await credit("Example Bakery", 15);
  const { id } = await credit("Example Retail", 60);
  const grant = { for: "7d", uses: 5, same: ["customer"], atMost: { amount: 100 } };
  await hub.answer(id, { by: "support-lead", outcome: "approved", grant });
  await credit("Example Retail", 45);
  await credit("Example Studio", 75);
}

async function addWaitingWork(hub) {
  if (await isMissing(hub, "announcement/draft")) {
    const run = await hub.start("announcement");
    const text = "Exports can be CSV or JSON.";
    await hub.answer(run.questions[0].id, { by: "support-lead", outcome: "revise", text });
    await hub.runs.wait(run.id);
  }
  if (await isMissing(hub, "payout/prepare")) {
    const [question] = (await hub.start("payout")).questions;
    const text = "The invoice matches the order.";
    if (question?.assignees.includes("finance-lead"))
      await hub.answer(question.id, { by: "finance-lead", outcome: "approved", text });
  }
  for (const question of parse(read("questions.yaml")))
    if (await isMissing(hub, question.kind)) await hub.ask(question);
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
