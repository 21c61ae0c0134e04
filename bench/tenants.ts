// node --expose-gc --import tsx bench/tenants.ts [--postgres] [--tenants 10000]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { type Hub, open } from "../dist/index.js";
import { fakeClock } from "../dist/testing/index.js";
import { startPostgres } from "../test/support/postgres-server.js";
import { median, rounded, timed } from "./figures.js";

const { values: flags } = parseArgs({
  options: { postgres: { type: "boolean" }, tenants: { type: "string", default: "10000" } },
});
const REFUND = { message: "Refund this order?", outcomes: ["approved", "rejected"], to: "p1" };
const [LANES, SAMPLES] = [100, 100];
/** Longer than a tenant's services are kept. */
const IDLE_MS = 95_000;

/** Leaves the tenant with a person, a rule, a decided question, and an open one with a deadline. */
async function use(tenant: Hub): Promise<void> {
  await tenant.people.put({ id: "p1" });
  await tenant.rules.set([{ kind: "delete", action: "refuse" }]);
  await tenant.answer((await tenant.ask(REFUND)).id, { by: "p1", outcome: "approved" });
  await tenant.ask({ ...REFUND, deadline: "30d" });
}

function footprint(): { heapMb: number; sockets: number } {
  (globalThis.gc as () => void)();
  const { libuv } = process.report.getReport() as { libuv: Array<{ type: string }> };
  const sockets = libuv.filter(({ type }) => type === "tcp").length;
  return { heapMb: rounded(process.memoryUsage().heapUsed / 2 ** 20), sockets };
}

async function listMs(tenant: Hub): Promise<number> {
  const times: number[] = [];
  for (let n = 0; n < SAMPLES; n++) times.push(await timed(() => tenant.questions.list({ order: "urgent" })));
  return rounded(median(times));
}

/** Every tenant's deadline falls due at once, as after an outage. */
async function meetDeadlines(store: string): Promise<object> {
  const before = process.cpuUsage();
  const hub = await open({ store, clock: fakeClock(new Date(Date.now() + 31 * 86_400_000)) });
  const ms = await timed(() => hub.idle());
  const { user, system } = process.cpuUsage(before);
  let met = 0;
  for (let n = 0; n < Number(flags.tenants); n++)
    met += (await hub.tenant(`tenant ${n}`).audit.list({ type: "question.expired" })).items.length;
  await hub.close();
  return { met, seconds: rounded(ms / 1000), processorSeconds: rounded((user + system) / 1e6) };
}

async function measure(store: string): Promise<object> {
  const hub = await open({ store, routing: { flood: false } });
  const first = hub.tenant("first");
  await Promise.all([use(hub), use(first)]);
  const lists = async (): Promise<object> => ({ defaultListMs: await listMs(hub), namedListMs: await listMs(first) });
  const alone = { ...(await lists()), ...footprint() };
  let used = 0;
  const lane = async (): Promise<void> => {
    while (used < Number(flags.tenants)) await use(hub.tenant(`tenant ${used++}`));
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  await hub.idle();
  const justUsed = { ...(await lists()), ...footprint() };
  await sleep(IDLE_MS);
  const idle = footprint();
  await hub.close();
  return { tenants: used, alone, justUsed, idle, deadlines: await meetDeadlines(store) };
}

const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
const server = flags.postgres ? await startPostgres() : undefined;
try {
  console.log(JSON.stringify(await measure(server?.url ?? join(folder, "store.db")), null, 2));
} finally {
  await server?.remove();
  rmSync(folder, { recursive: true, force: true });
}
