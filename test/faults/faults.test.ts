import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { opened } from "../store/support.js";
import { tempFolder } from "../support/hubs.js";
import { skipWithout } from "../support/outside.js";
import { startPair } from "../support/postgres-pair.js";
import { findPostgres } from "../support/postgres-server.js";
import { FAULT_POINTS, outagesOf, runCampaign } from "./campaign.js";
import { type Evidence, findViolations } from "./checker.js";

const SHORT = { seed: 1, runs: 90, kills: 15, freezes: 1, poison: true };
const LONG_ENOUGH = 300_000;

function expectNoHarm(evidence: Evidence) {
  expect(findViolations(evidence)).toEqual([]);
  const points = new Set(evidence.ledger.filter(({ signal }) => signal === "SIGKILL").map(({ point }) => point));
  expect(points).toEqual(
    new Set(["random", "poison", ...FAULT_POINTS.map(({ moment, event }) => `${moment} ${event}`)]),
  );
  expect(evidence.told.map(({ what }) => what)).toEqual(expect.arrayContaining(["decided", "refused", "cancelled"]));
  expect(evidence.runs.filter(({ flow }) => flow === "poison")).toMatchObject([{ error: { code: "run_crashed" } }]);
  expect(evidence.ledger.map(({ type }) => type)).toContain("hang");
  expect(evidence.audit.map(({ type }) => type)).toContain("run.recovered");
}

test("kills, a freeze, races, a poison run and a hanging endpoint lose nothing on SQLite", {
  timeout: LONG_ENOUGH,
}, async () => {
  const folder = tempFolder();
  expectNoHarm(await runCampaign({ ...SHORT, folder, store: join(folder, "store.db") }));
});

test("nor on PostgreSQL, which also crashes and fails over", { timeout: LONG_ENOUGH }, async ({ skip }) => {
  skip(skipWithout(findPostgres()), "It needs a server of its own. Run .ci/install/postgres.sh.");
  const server = await startPair({ fsync: true });
  onTestFinished(() => server.remove());
  const outages = outagesOf(server, 1, 1);
  expectNoHarm(await runCampaign({ ...SHORT, outages, folder: tempFolder(), store: server.url }));
});

describe("the checker can fail", () => {
  /** A trigger makes the store break a guarantee without an error. */
  async function violationsWith(trigger: string) {
    const folder = tempFolder();
    const store = await opened(join(folder, "store.db"));
    await store.transaction(async (tx) => tx.write(`CREATE TRIGGER sabotage ${trigger}`));
    const evidence = await runCampaign({
      seed: 1,
      runs: 25,
      kills: 0,
      patienceMs: 3000,
      folder,
      store: store.location,
    });
    return findViolations(evidence).map(({ kind }) => kind);
  }

  test("on a store that forgets decisions", async () => {
    const trigger =
      "BEFORE UPDATE OF status ON questions WHEN NEW.progress LIKE '%person-%' BEGIN SELECT RAISE(IGNORE); END";
    expect(await violationsWith(trigger)).toEqual(expect.arrayContaining(["lost", "settled twice", "stuck"]));
  });

  test("on a store that forgets that a step has finished", async () => {
    const trigger = `AFTER UPDATE OF status ON runs WHEN NEW.status = 'waiting' AND OLD.fence < 2 BEGIN
      UPDATE runs SET status = 'running', holder = NULL, fence = 2, head = json_set(OLD.head, '$.nextSeq', 100) WHERE id = NEW.id;
      INSERT INTO jobs (key, task, payload, run_at, failed_tries)
        VALUES ('again:' || NEW.id, 'run:order', json_quote(NEW.id), 0, 0);
    END`;
    expect(await violationsWith(trigger)).toContain("rerun");
  });
});
