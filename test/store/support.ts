import { onTestFinished } from "vitest";
import type { Clock } from "../../src/base/clock.js";
import type { Job, Store, Transaction } from "../../src/store/contract.js";
import { openStore } from "../../src/store/open-store.js";

export async function opened(location: string, clock?: Clock) {
  const store = await openStore(location, clock);
  onTestFinished(() => store.close());
  return store;
}

/** The `sources` table serves these tests as a map from text to text. */
export function put(tx: Transaction, key: string, value = "") {
  tx.write("INSERT INTO sources (hash, flow, path, snapshot) VALUES (?, '', '', ?)", [key, value]);
}

export async function keys(store: Store) {
  return (await store.all<{ hash: string }>("SELECT hash FROM sources ORDER BY hash")).map(({ hash }) => hash);
}

export async function increment(tx: Transaction, key: string) {
  const row = await tx.get<{ snapshot: string }>(
    `SELECT snapshot FROM sources WHERE hash = ? ${tx.dialect.forUpdate}`,
    [key],
  );
  tx.write("UPDATE sources SET snapshot = ? WHERE hash = ?", [String(Number(row?.snapshot) + 1), key]);
}

export async function valueAt(store: Pick<Store, "get">, key: string) {
  return (await store.get<{ snapshot: string }>("SELECT snapshot FROM sources WHERE hash = ?", [key]))?.snapshot;
}

export function addEvent(tx: Transaction, type: string, actor: string | null = null, data: string | null = null) {
  tx.appendEvent({ at: 1, type, questionId: null, runId: null, actor, data, proof: null });
}

export function enqueue(store: Store, key: string, job: Partial<Job> = {}) {
  const whole = { task: "work", key, payload: null, runAt: store.clock.now(), failures: 0, ...job };
  return store.transaction(async (tx) => tx.enqueue(whole));
}

/** Takes jobs until the test ends, and lists those that it has begun. */
export function takeJobs(
  store: Store,
  { tasks = ["work"], concurrency = 4, run = async (_job: Job): Promise<unknown> => {} } = {},
) {
  const begun: Job[] = [];
  const errors: unknown[] = [];
  const runner = store.startJobs({
    tasks: () => tasks,
    concurrency,
    onError: (error) => errors.push(error),
    run: async (job) => {
      begun.push(job);
      await run(job);
    },
  });
  onTestFinished(() => runner.stop());
  return { runner, begun, errors, keys: () => begun.map(({ key }) => key) };
}
