import { inflateSync } from "node:zlib";
import { expect, it } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { askAbout, seedAudits, work } from "./tickets.js";

const PLAIN = "please invoice help refund today";

describeStores("a snapshot", ({ newStore }) => {
  it("gives a new hub what a replay would, is passed over when unreadable, and goes with a reset", async () => {
    const store = newStore();
    const hub = await openHub({ store });
    await work(hub, 260, { autopilot: { maxError: 0.1, shadow: true } });
    seedAudits(() => 0.999);
    const raw = partsOf(hub).foundation.store;
    const sql = (text: string) => raw.transaction((tx) => tx.run(text));
    const stored = () => raw.all("SELECT kind FROM autopilot_snapshots");
    const inNewHub = async () => {
      const fresh = await openHub({ store });
      const { id, decision } = await askAbout(fresh, PLAIN);
      const row = await raw.get("SELECT forecast FROM autopilot_cases WHERE question_id = ?", [id]);
      const { learnedFrom, precedents } = decision.evidence;
      return { guess: { confidence: JSON.parse(row.forecast).confidence, learnedFrom, precedents }, log: fresh.logged };
    };
    const restored = await inNewHub();
    expect(restored).toMatchObject({ guess: { learnedFrom: 260 }, log: [] });

    await sql("UPDATE autopilot_snapshots SET state = substr(state, 1, 20)");
    expect(await inNewHub()).toEqual({ guess: restored.guess, log: [expect.stringMatching(/could not read/)] });

    // Only the snapshot that the replay has just stored can know these now.
    await sql("DELETE FROM autopilot_cases WHERE num <= 200");
    expect(await inNewHub()).toEqual(restored);

    await hub.autopilot.reset("triage");
    expect(await stored()).toEqual([]);
  });

  it("does not hide a verdict that was given or taken back after it", async () => {
    const store = newStore();
    const hub = await openHub({ store });
    await work(hub, 240, { autopilot: { maxError: 0.1, shadow: true } });
    seedAudits(() => 0.999);
    const [first, second] = [await askAbout(hub, PLAIN), await askAbout(hub, PLAIN)];
    await hub.oversight.mark(first.id, { verdict: "wrong" });
    await work(hub, 12, { autopilot: { maxError: 0.1, shadow: true } });
    expect(await partsOf(hub).foundation.store.all("SELECT kind FROM autopilot_snapshots")).toHaveLength(1);
    const inNewHub = async () =>
      (await askAbout(await openHub({ store }), PLAIN, { autopilot: { maxError: 0.05 } })).status;
    expect(await inNewHub()).toBe("open");
    await hub.oversight.mark(first.id, { verdict: "right" });
    expect(await inNewHub()).toBe("decided");
    await hub.oversight.mark(second.id, { verdict: "wrong" });
    expect(await inNewHub()).toBe("open");
  });

  it("goes when a question that it learnt from is erased, and is made again without it", async () => {
    const store = newStore();
    const [hub, other] = [await openHub({ store }), await openHub({ store })];
    const autopilot = { maxError: 0.1, shadow: true };
    const { id } = await askAbout(hub, PLAIN, { autopilot, subjects: ["customer:7"] });
    await hub.answer(id, { by: "p1", outcome: "billing" });
    await work(hub, 255, { autopilot });
    const stored = () => partsOf(hub).foundation.store.all("SELECT state FROM autopilot_snapshots");
    const knowsIt = async () => (await stored()).map(({ state }) => inflateSync(state).includes(id));
    expect(await knowsIt()).toEqual([true]);
    // The hub that holds it in memory hears of the erasure only through the store.
    await other.erase({ subject: "customer:7" });
    expect(await stored()).toEqual([]);
    await askAbout(hub, PLAIN, { autopilot });
    expect(await knowsIt()).toEqual([false]);
  });
});
