// What src/store/postgres/job-table.ts assumes of graphile-worker. Make these pass before changing its version.
import { readdirSync, readFileSync } from "node:fs";
import { Logger, runTaskListOnce } from "graphile-worker";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { adapted, takesJob } from "../../src/store/postgres/job-table.js";
import { describePostgres, sqlOn } from "../support/postgres.js";
import { enqueue, opened, takeJobs } from "./support.js";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("the version is exact, and one file knows the private tables", () => {
  const { version } = JSON.parse(read("node_modules/graphile-worker/package.json"));
  expect(JSON.parse(read("package.json")).dependencies["graphile-worker"]).toBe(version);
  const sources = readdirSync(new URL("../../src", import.meta.url), { recursive: true, encoding: "utf8" });
  const knowing = sources.filter((name) => name.endsWith(".ts") && /_private_|get_job/.test(read(`src/${name}`)));
  expect(knowing).toEqual(["store/postgres/job-table.ts"]);
});

describePostgres("graphile-worker", ({ newStore }) => {
  async function setUp() {
    const location = newStore();
    const store = await opened(location);
    const schema = `${new URL(location).searchParams.get("schema")}_jobs`;
    const client = new pg.Client(location);
    await client.connect();
    onTestFinished(() => client.end());
    const rows = (columns = "*") => sqlOn(location, `SELECT ${columns} FROM ${schema}._private_jobs ORDER BY id`);
    /** Runs one of its workers until no job is due at `now`. */
    const work = async (task, now = store.clock.now()) => {
      const queries = [];
      const query = (config) => {
        queries.push({ config, done: client.query(adapted(config, now)) });
        return queries.at(-1).done;
      };
      const options = { schema, useNodeTime: true, noHandleSignals: true, logger: new Logger(() => () => {}) };
      const worker = runTaskListOnce(options, { work: (payload) => task(payload, worker.id) }, { query });
      await worker.promise;
      await Promise.all(queries.map(({ done }) => done));
      return queries.map(({ config }) => config);
    };
    return { store, schema, client, rows, work };
  }

  test("a job that we add is the row that its add_job makes, with priority 0", async () => {
    const { store, schema, client, rows } = await setUp();
    await enqueue(store, "ours", { runAt: 5000 });
    const [{ payload }] = await rows();
    await client.query(`SELECT ${schema}.add_job('work', $1, run_at := to_timestamp(5), job_key := 'its')`, [payload]);
    const [ours, its] = (await rows()).map(({ id, key, created_at, updated_at, ...rest }) => rest);
    expect(ours).toEqual(its);
    expect(ours).toMatchObject({ priority: 0, is_available: true, run_at: new Date(5000) });
  });

  test("its add_jobs and remove_job notify, which is why they are not used, and its tables have no triggers", async () => {
    const { schema, client } = await setUp();
    const notifying = await client.query(
      "SELECT proname FROM pg_proc WHERE pronamespace = $1::regnamespace AND prosrc LIKE '%pg_notify%'",
      [schema],
    );
    expect(notifying.rows.map(({ proname }) => proname)).toEqual(expect.arrayContaining(["add_jobs", "remove_job"]));
    const triggers = await client.query(
      "SELECT FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid WHERE relnamespace = $1::regnamespace",
      [schema],
    );
    expect(triggers.rowCount).toBe(0);
  });

  test("a worker goes by the time that we give it, and takes jobs with the query that we know", async () => {
    const { store, work } = await setUp();
    const later = store.clock.now() + 86_400_000;
    await enqueue(store, "k", { runAt: later });
    const begun = [];
    const queries = await work(({ key }) => begun.push(key), later - 1);
    expect(begun).toEqual([]);
    expect(queries.filter(takesJob)).toEqual(queries.filter(({ text }) => /attempts = jobs.attempts \+ 1/.test(text)));
    expect(queries.filter(takesJob)).toHaveLength(1);
    expect(adapted(queries.find(takesJob), later).text).toContain("order by task_id, run_at");
    await work(({ key }) => begun.push(key), later);
    expect(begun).toEqual(["k"]);
  });

  test("a held job has its worker's id and our time, and its end deletes it by id alone", async () => {
    const { store, schema, client, rows, work } = await setUp();
    await enqueue(store, "k", { runAt: 1000 });
    const seen = [];
    await work(async (_job, worker) => {
      seen.push(await rows("locked_by, locked_at, is_available"), worker);
      await client.query(`UPDATE ${schema}._private_jobs SET locked_by = 'another'`);
    }, 2000);
    expect(seen[0]).toEqual([{ locked_by: seen[1], locked_at: new Date(2000), is_available: false }]);
    expect(await rows()).toEqual([]);
  });

  test("a held job that has lost its key is not taken again, even once it is unlocked", async () => {
    const { store, schema, client, rows, work } = await setUp();
    await enqueue(store, "k", { runAt: 1000 });
    await client.query(`UPDATE ${schema}._private_jobs SET locked_at = now(), locked_by = 'gone'`);
    await store.transaction(async (tx) => tx.dequeue("k"));
    await client.query(`SELECT ${schema}.force_unlock_workers('{gone}')`);
    await work(() => {});
    expect(await rows("key, locked_at, is_available")).toEqual([{ key: null, locked_at: null, is_available: false }]);
  });

  test("jobs are still added when graphile-worker's task numbers run out", async () => {
    const location = newStore();
    const store = await opened(location);
    await enqueue(store, "first");
    await sqlOn(
      location,
      "SELECT setval(pg_get_serial_sequence(current_schema() || '_jobs._private_tasks', 'id'), 2147483647)",
    );
    await enqueue(store, "second", { task: "new" });
    const { runner, keys: begun } = takeJobs(store, { tasks: ["work", "new"] });
    await runner.runDue();
    expect(begun().sort()).toEqual(["first", "second"]);
  });
});
