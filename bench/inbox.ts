// npx tsx bench/inbox.ts [--postgres | --store LOCATION] [--questions 100000] [--clients 1000] [--samples 300]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import pg from "pg";
import { type Hub, open } from "../dist/index.js";
import { partsOf } from "../src/hub/parts.js";
import { startPostgres } from "../test/support/postgres-server.js";
import { median, rounded, timed } from "./figures.js";

const { values: flags } = parseArgs({
  options: {
    postgres: { type: "boolean" },
    store: { type: "string" },
    questions: { type: "string", default: "100000" },
    clients: { type: "string", default: "1000" },
    samples: { type: "string", default: "300" },
  },
});
const ADMIN = "the-benchmark-s-admin-token";
const REVIEWERS = 100;
const [WARM_UP, SAMPLES, DECISIONS] = [30, Number(flags.samples), 10];
/** Reviewers, priorities and the rarer word all repeat after this many questions. */
const PATTERN = 1400;
const PRIORITIES = ["normal", "normal", "normal", "normal", "high", "normal", "urgent"] as const;
const REFUND = { message: "Refund this order?", outcomes: ["approved", "rejected"] };
/** What the inbox asks for, at once, to draw its first page. */
const FIRST_PAGE = ["/v1/questions?order=urgent&brief=true&limit=50", "/v1/counts"];

const COPIED = "status, kind, restricted, urgency, created_at, progress";
const COPY_QUESTIONS = `INSERT INTO questions (id, request, ${COPIED})
  SELECT ? || substr(id, 6), replace(request, 'Order A-', ?), ${COPIED} FROM questions WHERE num <= ? ORDER BY num`;
const COPY_ASSIGNMENTS = `INSERT INTO assignments (person, open_urgency, question_id, question_num)
  SELECT person, open_urgency, id, num FROM assignments JOIN questions ON id = ? || substr(question_id, 6)
  WHERE question_num <= ?`;

/**
 * Each question is addressed to one of 100 reviewers. That is the hard case for a reviewer's list, and hardest for the
 * newcomer, whose three questions are the least urgent of all. Asking them all would take minutes, so the first are
 * asked and their rows copied, each copy with order numbers of its own.
 */
async function fill(hub: Hub, count: number): Promise<void> {
  const ask = (n: number, audience: object): Promise<unknown> => {
    const content = `Order A-${n}. ${"The parcel arrived with its corner crushed. ".repeat(10)}${n % 40 === 0 ? "Water damage." : ""}`;
    return hub.ask({ ...REFUND, kind: "refund", content, ...audience });
  };
  const first = Array.from({ length: Math.min(PATTERN, count - 3) }, (_, n) => n + 1);
  await Promise.all(first.map((n) => ask(n, { to: `p${n % REVIEWERS}`, priority: PRIORITIES[n % 7] })));
  for (let copy = 1, left = count - 3 - first.length; left > 0; copy++, left -= PATTERN) {
    const [start, size] = [`q${String(copy).padStart(4, "0")}`, Math.min(PATTERN, left)];
    await partsOf(hub).foundation.store.transaction(async (tx) => {
      tx.write(COPY_QUESTIONS, [start, `Order A-${copy}0`, size]);
      tx.write(COPY_ASSIGNMENTS, [start, size]);
    });
  }
  for (const n of [1, 2, 3]) await ask(n, { to: "newcomer" });
}

/** Times searches of questions that are not in the index yet, and then the indexing that they set off. */
async function catchUp(hub: Hub, count: number): Promise<object> {
  const search = async (words: string): Promise<number> =>
    rounded(await timed(() => hub.questions.list({ search: words, order: "urgent", limit: 50 })));
  const figures = { searchAllMs: await search("crushed parcel"), searchNoMatchMs: await search("giraffe") };
  const indexed = async (): Promise<number> =>
    (await partsOf(hub).foundation.store.get<{ n: number }>("SELECT count(*) AS n FROM question_words"))?.n ?? 0;
  const indexingMs = await timed(async () => {
    while ((await indexed()) < count) await delay(500);
  });
  return { ...figures, indexingMs: rounded(indexingMs) };
}

/** PostgreSQL would do this by itself within a minute, in the middle of a measurement. */
async function vacuum(store: string): Promise<void> {
  if (!store.startsWith("postgres")) return;
  const client = new pg.Client(store);
  await client.connect();
  await client.query("VACUUM ANALYZE").finally(() => client.end());
}

/** A store that already has questions is taken to be one that an earlier run filled. */
async function prepare(store: string, count: number): Promise<object> {
  const hub = await open({ store, routing: { flood: false } });
  try {
    if ((await hub.questions.list({ limit: 1 })).items.length === 0) await fill(hub, count);
    await vacuum(store);
    const figures = await catchUp(hub, count);
    await vacuum(store);
    return figures;
  } finally {
    await hub.close();
  }
}

async function call(url: string, token: string, body?: object): Promise<Record<string, string>> {
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(url, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  if (!response.ok) throw new Error(await response.text());
  return response.json() as Promise<Record<string, string>>;
}

async function reviewerToken(url: string, name: string): Promise<string> {
  return (await call(`${url}/v1/tokens`, ADMIN, { for: name, role: "reviewer" })).token ?? "";
}

async function firstPage(url: string, token: string, filter = ""): Promise<object> {
  const [list, counts] = FIRST_PAGE;
  const load = (): Promise<unknown> => Promise.all([call(url + list + filter, token), call(url + counts, token)]);
  const times: number[] = [];
  for (let turn = 0; turn < WARM_UP + SAMPLES; turn++) times.push(await timed(load));
  const sorted = times.slice(WARM_UP).sort((a, b) => a - b);
  return { medianMs: rounded(median(sorted)), p99Ms: rounded(sorted[Math.ceil(SAMPLES * 0.99) - 1] ?? 0) };
}

async function listen(url: string, token: string): Promise<IncomingMessage> {
  const request = get(`${url}/v1/events`, { headers: { authorization: `Bearer ${token}` }, agent: false });
  const [stream] = (await once(request, "response")) as [IncomingMessage];
  if (stream.statusCode !== 200) throw new Error(`The event stream was refused with ${stream.statusCode}.`);
  return stream.setEncoding("utf8").resume();
}

function decided(stream: IncomingMessage, id: string): Promise<void> {
  return new Promise((resolve) => {
    let text = "";
    stream.on("data", function hear(chunk: string) {
      text += chunk;
      if (!text.includes(`"type":"question.decided","questionId":"${id}"`)) return;
      stream.off("data", hear);
      resolve();
    });
  });
}

/** From sending an answer until the last client has heard of the decision. Each client is another reviewer. */
async function fanOut(url: string, count: number): Promise<object> {
  const streams: IncomingMessage[] = [];
  for (let n = 0; n < count; n++) streams.push(await listen(url, await reviewerToken(url, `listener${n}`)));
  const times: number[] = [];
  for (let turn = 0; turn < DECISIONS; turn++) {
    const { id = "" } = await call(`${url}/v1/questions`, ADMIN, REFUND);
    const heard = streams.map((stream) => decided(stream, id));
    const answer = (): Promise<unknown> => call(`${url}/v1/questions/${id}/answers`, ADMIN, { outcome: "approved" });
    times.push(await timed(() => Promise.all([answer(), ...heard])));
  }
  for (const stream of streams) stream.destroy();
  return { clients: count, medianMs: rounded(median(times)), slowestMs: rounded(Math.max(...times)) };
}

async function measure(store: string, folder: string): Promise<object> {
  const bin = fileURLToPath(new URL("../dist/cli/bin.js", import.meta.url));
  const server = spawn(process.execPath, [bin, "serve", "--port", "0", "--store", store], {
    cwd: folder,
    env: { HANDRAISE_ADMIN_TOKEN: ADMIN },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const url = /listening on (\S+)/.exec(String(await once(server.stdout, "data")))?.[1] ?? "";
    return {
      openQuestions: Number(flags.questions),
      adminAll: await firstPage(url, ADMIN),
      adminOwn: await firstPage(url, ADMIN, "&answerableBy=admin"),
      reviewer: await firstPage(url, await reviewerToken(url, "p1")),
      newcomer: await firstPage(url, await reviewerToken(url, "newcomer")),
      searchOneMatch: await firstPage(url, ADMIN, "&search=order+A-550777"),
      searchNoMatch: await firstPage(url, ADMIN, "&search=giraffe"),
      searchOneInForty: await firstPage(url, ADMIN, "&search=water"),
      searchAll: await firstPage(url, ADMIN, "&search=crushed+parcel"),
      reviewerSearchAll: await firstPage(url, await reviewerToken(url, "p1"), "&search=crushed+parcel"),
      decisionHeard: await fanOut(url, Number(flags.clients)),
    };
  } finally {
    server.kill();
    await once(server, "close");
  }
}

const folder = mkdtempSync(join(tmpdir(), "handraise-bench-"));
const postgres = flags.postgres ? await startPostgres({ fsync: true }) : undefined;
try {
  const store = flags.store ?? postgres?.url ?? join(folder, "store.db");
  console.error(`Storing ${flags.questions} questions...`);
  const unindexed = await prepare(store, Number(flags.questions));
  const machine = `${availableParallelism()} x ${cpus()[0]?.model}, Node ${process.version}`;
  const name = store.startsWith("postgres") ? "PostgreSQL" : "SQLite";
  console.log({ machine, store: name, unindexed, ...(await measure(store, folder)) });
} finally {
  await postgres?.remove();
  rmSync(folder, { recursive: true, force: true });
}
