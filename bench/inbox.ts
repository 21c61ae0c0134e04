// npx tsx bench/inbox.ts [--postgres] [--questions 100000] [--clients 1000] [--samples 300]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { open } from "../dist/index.js";
import { startPostgres } from "../test/support/postgres-server.js";
import { median, rounded, timed } from "./figures.js";

const { values: flags } = parseArgs({
  options: {
    postgres: { type: "boolean" },
    questions: { type: "string", default: "100000" },
    clients: { type: "string", default: "1000" },
    samples: { type: "string", default: "300" },
  },
});
const ADMIN = "the-benchmark-s-admin-token";
const REVIEWERS = 100;
const [WARM_UP, SAMPLES, DECISIONS] = [30, Number(flags.samples), 10];
const PRIORITIES = ["normal", "normal", "normal", "normal", "high", "normal", "urgent"] as const;
const REFUND = { message: "Refund this order?", outcomes: ["approved", "rejected"] };
/** What the inbox asks for, at once, to draw its first page. */
const FIRST_PAGE = ["/v1/questions?order=urgent&brief=true&limit=50", "/v1/counts"];

/**
 * Each question is addressed to one of 100 reviewers. That is the hard case for a reviewer's list, and hardest for the
 * newcomer, whose three questions are the least urgent of all.
 */
async function fill(store: string, count: number): Promise<void> {
  const hub = await open({ store, routing: { flood: false } });
  let asked = 0;
  const lane = async (): Promise<void> => {
    while (asked < count) {
      const n = ++asked;
      const content = `Order A-${n}. ${"The parcel arrived with its corner crushed. ".repeat(10)}${n % 40 === 0 ? "Water damage." : ""}`;
      const audience = n > count - 3 ? { to: "newcomer" } : { to: `p${n % REVIEWERS}`, priority: PRIORITIES[n % 7] };
      await hub.ask({ ...REFUND, kind: "refund", content, ...audience });
    }
  };
  await Promise.all(Array.from({ length: 200 }, lane));
  // A search first indexes what has been asked, which the server would otherwise do in the middle of the measurement.
  await hub.questions.list({ search: "order", limit: 1 });
  await hub.close();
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
      searchOneMatch: await firstPage(url, ADMIN, "&search=order+A-77777"),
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
  const store = postgres?.url ?? join(folder, "store.db");
  console.error(`Asking ${flags.questions} questions...`);
  await fill(store, Number(flags.questions));
  const machine = `${availableParallelism()} x ${cpus()[0]?.model}, Node ${process.version}`;
  console.log({ machine, store: postgres ? "PostgreSQL" : "SQLite", ...(await measure(store, folder)) });
} finally {
  await postgres?.remove();
  rmSync(folder, { recursive: true, force: true });
}
