// npx tsx test/released-stores/save.ts: saves a store of the current format, on each database and as an export, in fixtures/.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { loadFlow, open } from "../../src/index.js";
import { exportStore } from "../../src/operations/export.js";
import { createServer } from "../../src/server/index.js";
import { STORE_FORMAT } from "../../src/store/migrations/index.js";
import { openStore } from "../../src/store/open-store.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { startPostgres } from "../support/postgres-server.js";
import { FILES, FLOWS, SAVED_AT, SCAN } from "./flows.js";

const target = fileURLToPath(new URL(`fixtures/format-${STORE_FORMAT}`, import.meta.url));
if (existsSync(`${target}.db`)) throw new Error(`Format ${STORE_FORMAT} is saved already, and must stay as it is.`);

async function fill(store: string) {
  const model = scriptedModel([{ calls: [{ name: "refund", args: { amount: 40 } }] }]);
  let isDown = false;
  const pager = {
    name: "pager",
    async deliver() {
      if (isDown) throw new Error("No signal.");
    },
  };
  const hub = await open({ store, flows: FLOWS, clock: fakeClock(SAVED_AT), model, channels: [pager] });
  await hub.people.put({ id: "p1", groups: ["finance"], skills: { billing: 0.9 } });
  await hub.people.put({ id: "p2", groups: ["finance"] });
  await hub.people.record({ person: "p1", message: "A double charge", topic: "billing", correct: true });
  await hub.lessons.add({ text: "Quote in euros.", kind: "payout/agree" });

  const { id, questions } = await hub.start("article");
  await hub.answer(questions[0].id, { by: "p1", outcome: "revise", text: "shorter" });
  await hub.runs.wait(id);
  await hub.start("payout");
  await hub.start("support");
  const folder = join(tmpdir(), "flows-since-removed");
  mkdirSync(folder);
  for (const [name, text] of Object.entries(FILES)) {
    writeFileSync(join(folder, name), text);
    await hub.start(await loadFlow(join(folder, name)), name === "relay.yaml" ? { task: "Plan the week." } : {});
  }
  rmSync(folder, { recursive: true });

  const outcomes = ["approved", "rejected"];
  const attachments = [{ name: "scan.bin", mediaType: "application/octet-stream", data: SCAN }];
  const transfer = { content: { iban: "XX00 1234" }, sensitive: ["iban"], to: { groups: ["finance"] }, quorum: 2 };
  const voted = await hub.ask({ key: "transfer", message: "Transfer?", outcomes, attachments, ...transfer });
  await hub.answer(voted.id, { by: "p1", outcome: "approved" });
  await hub.idle();
  isDown = true;
  await hub.ask({ key: "expiring", message: "In time?", outcomes, deadline: "1d" });
  await hub.idle();
  isDown = false;
  const learnt = await hub.ask({ message: "Waive?", outcomes, kind: "fee", autopilot: { maxError: 0.05 } });
  await hub.answer(learnt.id, { by: "p2", outcome: "rejected" });
  const server = createServer(hub, { inbox: false });
  await server.tokens.create({ for: "billing-agent", role: "agent" });
  await server.close();
  await hub.idle();
  await hub.close();
}

/** graphile-worker's own schema is left out, since it is that project's code. The jobs in it are added anew. */
async function dump(url: string) {
  const flags = ["--schema=handraise", "--inserts", "--no-owner", "--no-privileges", "--no-comments"];
  const tables = execFileSync("pg_dump", [...flags, url], { encoding: "utf8" });
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query(
    `SELECT format('SELECT handraise_jobs.add_job(%L, %L, run_at := %L, job_key := %L);', identifier, payload, run_at, key) AS call
     FROM handraise_jobs._private_jobs JOIN handraise_jobs._private_tasks AS tasks ON tasks.id = task_id`,
  );
  await client.end();
  const statements = tables.replace(/^(--|\\).*\n/gm, "").replace(/\n{3,}/g, "\n\n");
  return `${statements.trim()}\n\n${rows.map(({ call }) => call).join("\n")}\n`;
}

await fill(`${target}.db`);
new Sqlite(`${target}.db`).exec("VACUUM").close();
const saved = await openStore(`${target}.db`);
await exportStore(saved, `${target}.jsonl`);
await saved.close();
const server = await startPostgres();
try {
  await fill(server.url);
  writeFileSync(`${target}.sql`, await dump(server.url));
} finally {
  await server.remove();
}
