import { expect, onTestFinished, test, vi } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { Session } from "../../src/store/postgres/session.js";
import { openHub } from "../support/hubs.js";
import { describePostgres } from "../support/postgres.js";

/** These go by the time that passes, not by the number of cycles. */
const PERIODIC = /pg_notify|_jobs"|clock_timestamp|from "channels"|from "sources"|from "paused_flows"/;
const CYCLES = 5;

const flowWith = (options) =>
  defineFlow("review")
    .start("draft", () => "text", { humanFeedback: { message: "Publish?", outcomes: ["yes", "no"], ...options } })
    .listen("publish", "yes", () => "published");

describePostgres("the round trips of a review cycle", ({ newStore }) => {
  /** The statements of each round trip, in the cycle that made fewest: a slow machine adds renewals of leases. */
  async function tripsOf(flow, { people = [], channels = [] } = {}) {
    const hub = await openHub({ store: newStore(), flows: [flow], channels });
    for (const person of people) await hub.people.put(person);
    // The log is sealed about once a second, but `idle` would do it at each call.
    vi.spyOn(partsOf(hub).sealer, "sealNow").mockResolvedValue();
    const send = vi.spyOn(Session.prototype, "send");
    onTestFinished(() => send.mockRestore());
    const cycles = [];
    while (cycles.length < CYCLES) {
      send.mockClear();
      const { id, questions } = await hub.start(flow);
      await hub.idle();
      await hub.answer(questions[0].id, { by: questions[0].assignees[0] ?? "p1", outcome: "yes" });
      expect((await hub.runs.wait(id)).output).toBe("published");
      await hub.idle();
      const trips = send.mock.calls.map(([statements]) => statements.map(({ sql }) => sql).join("\n"));
      cycles.push(trips.filter((trip) => !PERIODIC.test(trip)));
    }
    return cycles.sort((a, b) => a.length - b.length)[0];
  }
  const commits = (trips) => trips.filter((trip) => trip.endsWith("COMMIT"));

  test("a bare one makes six, of which four commit", async () => {
    const trips = await tripsOf(flowWith({}));
    expect([trips.length, commits(trips).length]).toEqual([6, 4]);
  });

  test("a full one makes at most sixteen, of which six commit, and excludes no other routing while nobody has limits", async () => {
    const trips = await tripsOf(flowWith({ to: "best", deadline: "1h" }), {
      people: [{ id: "p1" }, { id: "p2" }],
      channels: [{ name: "chat", deliver() {}, settled() {} }],
    });
    expect(trips.length).toBeLessThanOrEqual(16);
    expect(commits(trips).length).toBeLessThanOrEqual(6);
    expect(trips.join("\n")).toContain("pg_advisory_xact_lock_shared(");
    expect(trips.join("\n")).not.toMatch(/pg_advisory_xact_lock\(|"roster"/);
  });

  test("in a new store, which has no statistics yet, its changes find their rows without a walk", async () => {
    const hub = await openHub({ store: newStore(), flows: [flowWith({})] });
    const { foundation } = partsOf(hub);
    const { id } = await hub.start("review");
    const plan = await foundation.store.transaction((tx) =>
      tx.all("EXPLAIN UPDATE runs SET fence = 2 WHERE id = ? AND fence = 1 AND tenant = ''", [id]),
    );
    expect(JSON.stringify(plan)).toContain("runs_id_key");
  });
});
