import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { describe, expect, test } from "vitest";
import { backUp } from "../../src/operations/backup.js";
import { exportStore } from "../../src/operations/export.js";
import { importStore } from "../../src/operations/import.js";
import { prune } from "../../src/operations/prune.js";
import { listTables } from "../../src/store/catalog.js";
import { fakeClock } from "../../src/testing/index.js";
import { opened } from "../store/support.js";
import { cli } from "../support/cli.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";
import { describePostgres, sqlOn } from "../support/postgres.js";
import { describeStores } from "../support/stores.js";
import { approve, nap, refund, storeOf } from "./support.js";

const NOTE = "two\nlines\u2028 \0 \ud800 'é' \"🙂\" \\";
const BYTES = Buffer.from([0, 255, 10, 13, 128]);
const newFile = (name = "store.db") => join(tempFolder(), name);

async function busyHub(store: string) {
  const hub = await openHub({ store, clock: fakeClock() });
  await hub.people.put({ id: "p1", skills: { billing: 0.9 } });
  await hub.lessons.add({ text: "Quote in euros." });
  await approve(hub, await hub.start(refund));
  const attachments = [{ name: "scan.bin", mediaType: "application/octet-stream", data: BYTES }];
  return {
    hub,
    waiting: await hub.start(refund, { note: NOTE }),
    napping: await hub.start(nap),
    expiring: await hub.ask({ message: "In time?", key: "k", deadline: "1h", attachments }),
  };
}

async function exported(store) {
  const path = newFile("store.jsonl");
  await exportStore(store, path);
  return path;
}

const sortedBody = (path: string) => readFileSync(path, "utf8").split("\n").slice(1).sort();

async function moveAndCarryOn(from: string, to: string) {
  const { hub: old, waiting, napping, expiring } = await busyHub(from);
  await Promise.all(Array.from({ length: 230 }, (_, index) => old.ask({ message: `Question ${index}?` })));
  const path = await exported(storeOf(old));
  const target = await opened(to);
  expect(await importStore(target, path)).toMatchObject({ rows: { runs: 3, questions: 233, people: 1 }, jobs: 2 });
  expect(sortedBody(await exported(target))).toEqual(sortedBody(path));

  const clock = fakeClock();
  const hub = await openHub({ store: to, clock, flows: [refund, nap] });
  expect((await approve(hub, waiting)).output).toEqual({ amount: 180n, due: new Date(0), note: NOTE });
  expect(Buffer.from((await hub.questions.attachment(expiring.attachments[0].id)).data)).toEqual(BYTES);
  await clock.advance("2h");
  // The audit log, because reading the question would expire it even without its timer.
  expect((await hub.audit.list({ type: "question.expired" })).items).toMatchObject([{ questionId: expiring.id }]);
  expect(await hub.runs.get(napping.id)).toMatchObject({ status: "completed", output: "rested" });
  const newest = await hub.ask({ message: "New?" });
  expect((await hub.questions.list({ order: "newest", limit: 1 })).items[0].id).toBe(newest.id);
}

describePostgres("moving a store", ({ newStore }) => {
  test("from SQLite to PostgreSQL keeps waiting runs, timers and files", () => moveAndCarryOn(newFile(), newStore()));
  test("from PostgreSQL to SQLite does too", () => moveAndCarryOn(newStore(), newFile()));

  test("both databases have the same tables", async () => {
    expect(await listTables(await opened(newStore()))).toEqual(await listTables(await opened(newFile())));
  });

  test("every table makes the round trip, even one that export and import have never heard of", async () => {
    const stores = [await opened(newFile()), await opened(newStore()), await opened(newFile())];
    for (const store of stores) {
      await store.transaction(async (tx) =>
        tx.write(`CREATE TABLE later (id TEXT PRIMARY KEY, data ${tx.dialect.bytes})`),
      );
    }
    const tables = await listTables(stores[0]);
    await stores[0].transaction(async (tx) => {
      for (const { name, columns, binary } of tables) {
        const values = columns.map((column, index) => (binary.includes(column) ? BYTES : String(index + 1)));
        tx.write(`DELETE FROM ${name}`);
        tx.write(`INSERT INTO ${name} VALUES (${columns.map(() => "?")})`, values);
      }
      tx.write("UPDATE runs SET holder = NULL, lease_until = NULL");
    });
    const first = await exported(stores[0]);
    const { rows } = await importStore(stores[1], first);
    await importStore(stores[2], await exported(stores[1]));
    expect(rows).toEqual(Object.fromEntries(tables.map(({ name }) => [name, 1])));
    expect(rows).toHaveProperty("later");
    expect(sortedBody(await exported(stores[2]))).toEqual(sortedBody(first));
  });

  test("a mistyped schema is not taken for an empty store, nor created", async () => {
    const [cwd, store] = [tempFolder(), newStore()];
    const [copy, checkUp, list] = await Promise.all(
      ["export", "doctor", "questions"].map((name) => cli([name, "--store", store], { cwd })),
    );
    expect(list).toMatchObject({ code: 0, stderr: expect.stringContaining("no store at postgres://") });
    expect(copy).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("no store at postgres://") });
    expect(checkUp.stdout).toMatch(/^warn +store +There is no store at postgres:\/\/[^:]+@/);
    expect(await sqlOn(store, "SELECT current_schema()")).toEqual([{ current_schema: null }]);
  });

  test("works as one pipe of two commands", async () => {
    const [cwd, from, to] = [tempFolder(), newFile(), newStore()];
    const { waiting } = await busyHub(from);
    const { stdout, stderr } = await cli(["export", "--store", from], { cwd });
    expect(stderr).toMatch(/^Exported 3 questions, 3 runs, \d+ events and 2 jobs/);
    expect((await cli(["import", "-", "--store", to, "--json"], { cwd, input: stdout })).json.rows.runs).toBe(3);
    expect((await (await openHub({ store: to, jobs: "none" })).runs.get(waiting.id)).status).toBe("waiting");
    expect(await cli(["backup", "copy.db", "--store", to], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("pg_dump"),
    });
  });
});

describeStores("import", ({ newStore }) => {
  test("refuses a damaged file or a store in use, and changes nothing", async () => {
    const path = await exported(storeOf((await busyHub(newFile())).hub));
    const text = readFileSync(path, "utf8");
    const lines = text.trimEnd().split("\n");
    const run = lines.findIndex((line) => line.startsWith('{"table":"runs","row"'));
    const target = await opened(newStore());
    const before = sortedBody(await exported(target));
    const damaged: Array<[string | Buffer, RegExp]> = [
      ["", /empty/],
      ["name,age\n", /not what handraise export writes/],
      [Buffer.from([0x53, 0x51, 0x80, 0xff]), /not UTF-8/],
      ["x".repeat(5_000_000), /Line 1: This is not/],
      [lines.slice(0, -1).join("\n"), /stops before/],
      [text.slice(0, -30), /damaged or cut short/],
      [lines.toSpliced(run, 1).join("\n"), /held \d+ records/],
      [lines.with(run, lines[run + 1]).join("\n"), /refused a row/],
      [text + text, /one export at a time/],
      [text.replace(/"format":\d+/, '"format":99'), /format 99/],
      [text.replace('"table":"runs"', '"table":"runs\\"; DROP TABLE runs"'), /no table/],
      [text.replace('"fence":', '"fen\\"ce":'), new RegExp(`Line ${run + 1}: A row of runs must have`)],
    ];
    for (const [content, message] of damaged) {
      writeFileSync(`${path}.bad`, content);
      expect((await failure(importStore(target, `${path}.bad`))).message).toMatch(message);
    }
    expect((await failure(importStore(target, `${path}.absent`))).message).toMatch(/cannot be read/);
    expect(sortedBody(await exported(target))).toEqual(before);

    await importStore(target, path);
    expect(await failure(importStore(target, path))).toMatchObject({ code: "wrong_status" });
  });

  test("hands out no event number again, though its event was pruned", async () => {
    const hub = await openHub({ store: newStore() });
    await approve(hub, await hub.start(refund));
    await prune(storeOf(hub), { olderThanMs: -1000 });
    const [{ seq }] = (await hub.audit.list()).items;
    await storeOf(hub).transaction((tx) => tx.run("DELETE FROM events"));
    const next = await openHub({ store: newStore() });
    await importStore(storeOf(next), await exported(storeOf(hub)));
    await next.ask({ message: "New?" });
    expect((await next.audit.list()).items[0].seq).toBeGreaterThan(seq);
  });
});

test("an export reads the same with a byte-order mark, CRLF, blank lines or UTF-16", async () => {
  const path = await exported(storeOf((await busyHub(newFile())).hub));
  const saved = `\ufeff${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}\r\n`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    writeFileSync(`${path}.saved`, saved, encoding);
    const target = await opened(newFile());
    await importStore(target, `${path}.saved`);
    expect(sortedBody(await exported(target))).toEqual(sortedBody(path));
  }
});

test("an export to a stream fails if even its last line cannot be written", async () => {
  const write = (line, _encoding, done) => setImmediate(done, line.includes('"end"') ? new Error("disk full") : null);
  const stream = new Writable({ write }).on("error", () => {});
  expect((await failure(exportStore(await opened(newFile()), stream))).message).toMatch(/cut short \(disk full\)/);
});

describe("backup", () => {
  test("copies a store that another process is writing to, and the copy carries on", async () => {
    const [cwd, store] = [tempFolder(), newFile()];
    const { hub, waiting } = await busyHub(store);
    let result: Awaited<ReturnType<typeof cli>> | undefined;
    void cli(["backup", "backups/monday.db", "--store", store, "--json"], { cwd }).then((done) => (result = done));
    while (!result) await hub.ask({ message: "Meanwhile?" });
    expect(statSync(result.json.path).mode & 0o777).toBe(0o600);

    const copy = await openHub({ store: result.json.path, flows: [refund] });
    const count = async (from: string) => (await storeOf(copy).get(`SELECT count(*) AS n FROM ${from}`)).n;
    expect(await count("questions")).toBe(await count("events WHERE type = 'question.asked'"));
    expect((await approve(copy, waiting)).status).toBe("completed");
  });

  test("never replaces a file, and does not take a mistyped path for an empty store", async () => {
    const path = newFile();
    const store = await opened(path);
    expect((await failure(backUp(store, path))).message).toMatch(/already exists/);
    expect((await failure(exportStore(store, path))).message).toMatch(/already exists/);
    expect((await failure(backUp(store, join(path, "under-a-file.db")))).message).toMatch(/could not be written/);
    expect((await failure(backUp(store, `${path}-copies/`))).message).toMatch(/names a folder/);
    const { code, stderr } = await cli(["backup", "copy.db", "--store", "typo.db"], { cwd: tempFolder() });
    expect([code, stderr]).toEqual([1, expect.stringContaining("no store at typo.db")]);
  });
});
