import { expect, it } from "vitest";
import { toQuestionOptions } from "../../src/formats/files/question-options.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { askAbout, seedAudits, work } from "./tickets.js";

const PLAIN = "please invoice help refund today";

/** A hub whose autopilot has just decided 40 questions. */
async function deciding(options = {}) {
  seedAudits();
  const hub = await openHub(options);
  await work(hub, 120);
  seedAudits(() => 0.999);
  const decided = [];
  while (decided.length < 40) decided.push(await askAbout(hub, PLAIN));
  expect(decided.every(({ decision }) => decision?.source === "autopilot")).toBe(true);
  return { hub, ids: decided.map(({ id }) => id) };
}

describeStores("decisions that are marked wrong", ({ newStore }) => {
  it("stop it in every hub while they are over the ceiling, until they are taken back", async () => {
    const store = newStore();
    const { hub, ids } = await deciding({ store });
    const other = await openHub({ store });
    expect((await askAbout(other, PLAIN)).status).toBe("decided");
    const wrong = ids.slice(0, 25);
    for (const id of wrong) await hub.oversight.mark(id, { verdict: "wrong" });
    const [status] = await other.autopilot.status();
    expect(status).toMatchObject({ state: "learning", markedWrong: 25, steppedBackAt: expect.any(String) });
    expect(status.estimatedError).toBeGreaterThan(0.2);
    expect((await work(other, 10)).asked).toBe(10);
    for (const id of wrong) await hub.oversight.mark(id, { verdict: "right" });
    expect((await work(other, 10)).asked).toBeLessThan(5);
  });
});

it("goes on after one wrong decision once an audit confirms a guess, and counts the verdict once", async () => {
  const { hub, ids } = await deciding();
  await hub.people.verdict(ids[0], { correct: false });
  const audit = await askAbout(hub, PLAIN);
  expect(audit.status).toBe("open");
  expect((await hub.oversight.list({ verdict: "wrong" })).items).toMatchObject([{ questionId: ids[0] }]);
  await hub.answer(audit.id, { by: "p1", outcome: "billing" });
  await hub.oversight.mark(ids[0], { verdict: "wrong" });
  expect(await hub.autopilot.status()).toMatchObject([{ state: "ready", markedWrong: 1, overruled: 1 }]);
  expect((await askAbout(hub, PLAIN)).status).toBe("decided");
});

it("resumes once people have confirmed enough of its guesses", async () => {
  const { hub, ids } = await deciding();
  for (const id of ids.slice(0, 12)) await hub.oversight.mark(id, { verdict: "wrong" });
  expect((await work(hub, 10)).asked).toBe(10);
  expect((await work(hub, 200)).right).toBeGreaterThan(20);
});

it("holds each outcome to its own ceiling", async () => {
  const hub = await openHub();
  seedAudits(() => 0.999);
  const autopilot = { maxError: 0.1, maxErrorFor: { billing: 0.005 } };
  await work(hub, 240, { autopilot });
  expect((await askAbout(hub, PLAIN, { autopilot })).status).toBe("open");
  const { decision } = await askAbout(hub, "please parcel help courier today", { autopilot });
  expect(decision).toMatchObject({ outcome: "shipping", evidence: { maxError: 0.1 } });
  const [{ outcomes }] = await hub.autopilot.status();
  expect(outcomes.find(({ outcome }) => outcome === "billing")).toMatchObject({ maxError: 0.005, coverage: 0 });

  const refused = (maxErrorFor) => failure(askAbout(hub, PLAIN, { autopilot: { maxError: 0.1, maxErrorFor } }));
  expect((await refused({ biling: 0.01 })).message).toMatch(/Did you mean "billing"/);
  expect((await refused({ billing: 5 })).message).toMatch(/maxErrorFor.billing must be a share/);
});

it("keeps the names of outcomes in a flow file's ceilings", () => {
  expect(toQuestionOptions({ autopilot: { max_error: 0.1, max_error_for: { pay_now: 0.01 } } })).toEqual({
    autopilot: { maxError: 0.1, maxErrorFor: { pay_now: 0.01 } },
  });
});
