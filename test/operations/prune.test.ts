import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineFlow } from "../../src/index.js";
import { exportStore } from "../../src/operations/export.js";
import { prune } from "../../src/operations/prune.js";
import { listTables } from "../../src/store/catalog.js";
import { fakeClock } from "../../src/testing/index.js";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { approve, refund, storeOf } from "./support.js";

const MONTH = { olderThanMs: 30 * 86_400_000 };
const twice = defineFlow("twice", { children: [refund] }).start("both", async ({ runFlow }) => [
  await runFlow(refund),
  await runFlow(refund),
]);

describeStores("prune", ({ newStore }) => {
  test("deletes every trace of what ended long ago, and nothing that is still needed", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock });
    const store = storeOf(hub);
    await hub.people.put({ id: "p1" });
    const done = await approve(hub, await approve(hub, await hub.start(twice)));
    const cancelled = await hub.runs.cancel((await hub.start(refund)).id);
    const attachments = [{ name: "a.txt", mediaType: "text/plain", data: Buffer.from("a") }];
    const settled = await hub.ask({ message: "Old?", to: "p1", attachments });
    await hub.answer(settled.id, { by: "p1", text: "yes" });
    const halfway = await approve(hub, await hub.start(twice));
    const failed = await approve(hub, await hub.start(refund, { note: "fails" }));
    const open = await hub.ask({ message: "Still open?" });
    const slow = await hub.start(refund);
    await clock.advance("31d");
    await approve(hub, slow);

    expect(await prune(store, { ...MONTH, dryRun: true })).toMatchObject({ runs: 4, questions: 4 });
    expect(await prune(store, MONTH)).toMatchObject({ runs: 4, questions: 4 });
    expect(await prune(store, MONTH)).toMatchObject({ runs: 0, questions: 0 });
    const path = join(tempFolder(), "left.jsonl");
    await exportStore(store, path);
    const traces = readFileSync(path, "utf8")
      .split("\n")
      .filter((line) => [done, cancelled, settled].some(({ id }) => line.includes(id)));
    expect(traces.map((line) => JSON.parse(line).table)).toEqual(["track_record"]);
    expect((await hub.audit.list({ type: "store.pruned" })).items).toMatchObject([{ data: { runs: 4, questions: 4 } }]);

    expect((await hub.questions.get(open.id)).status).toBe("open");
    expect((await hub.runs.get(slow.id)).status).toBe("completed");
    expect((await approve(hub, halfway)).output).toHaveLength(2);
    expect((await hub.runs.get(failed.id)).status).toBe("failed");
    expect(await prune(store, { ...MONTH, failed: true })).toMatchObject({ runs: 1, questions: 1 });
  });

  test("keeps what a message has yet to tell of", async () => {
    let isDown = true;
    const publish = async () => {
      if (isDown) throw new Error("down");
    };
    const clock = fakeClock();
    const channels = [{ name: "hook", events: ["question.settled", "run.ended"], publish }];
    const hub = await openHub({ store: newStore(), clock, channels });
    await hub.start(defineFlow("quick").start("only", () => 1));
    await hub.withdraw((await hub.ask({ message: "Q?" })).id);
    await hub.idle();
    expect(await prune(storeOf(hub), { olderThanMs: -1000 })).toMatchObject({ runs: 0, questions: 0 });
    isDown = false;
    await clock.advance("1m");
    await hub.idle();
    expect(await prune(storeOf(hub), { olderThanMs: -1000 })).toMatchObject({ runs: 1, questions: 1 });
  });

  test("works through more than one batch", async () => {
    const hub = await openHub({ store: newStore() });
    const quick = defineFlow("quick").start("only", () => 1);
    const one = async () => [await hub.start(quick), await hub.withdraw((await hub.ask({ message: "Q?" })).id)];
    await Promise.all(Array.from({ length: 130 }, one));
    expect(await prune(storeOf(hub), { olderThanMs: -1000 })).toMatchObject({ runs: 130, questions: 130 });
    expect((await hub.runs.list()).items).toEqual([]);
  });
});

test("the command needs an age with a unit, and can count without deleting", async () => {
  const cwd = tempFolder();
  const hub = await openHub({ store: join(cwd, "s.db"), clock: fakeClock("2001-01-01T00:00:00Z") });
  const { id } = await approve(hub, await hub.start(refund));
  const pruning = (...flags: string[]) => cli(["prune", "--store", "s.db", ...flags], { cwd });
  expect(await pruning("--older-than", "90")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a duration"),
  });
  expect((await pruning("--older-than", "90d", "--dry-run")).stdout).toMatch(/^Would delete 1 run and 1 question that/);
  expect((await hub.runs.get(id)).status).toBe("completed");
});

test("a table whose rows name no question and no run is one that prune is meant to leave", async () => {
  const tables = await listTables(storeOf(await openHub()));
  const unowned = tables.filter(({ columns }) => !columns.includes("question_id") && !columns.includes("run_id"));
  const settingsAndLessons = [
    "autopilot_kinds",
    "autopilot_modes",
    "autopilot_snapshots",
    "channels",
    "earlier_events",
    "lesson_authors",
    "lesson_revision",
    "lessons",
    "paused_flows",
    "people",
    "policy",
    "roster",
    "rule_versions",
    "seals",
    "sources",
    "subjects",
  ];
  const sweptByTheirOwners = ["credentials", "interruptions", "routing_alerts"];
  expect(unowned.map(({ name }) => name)).toEqual([...settingsAndLessons, ...sweptByTheirOwners, "runs"].sort());
});
