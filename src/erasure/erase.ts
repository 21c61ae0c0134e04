import { setTimeout as delay } from "node:timers/promises";
import { endsWithin } from "../base/clock.js";
import { HandraiseError, isHandraiseError } from "../base/errors.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import { eraseCitations } from "../learning/lessons/citations.js";
import { lessonsDrawnFrom } from "../learning/lessons/lesson-table.js";
import type { Lifecycle } from "../questions/lifecycle.js";
import { loadQuestion } from "../questions/question-table.js";
import { forgetHolders } from "../questions/subjects.js";
import type { HeldRuns } from "../runs/held-runs.js";
import type { Runs } from "../runs/runs.js";
import { listTables, storedJobs, type TableInfo } from "../store/catalog.js";
import type { Reader } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { countRowsIn, idsWithStatus } from "../store/rows.js";
import { wipeDeletedBytes } from "../store/sqlite/compact.js";
import { storeOf } from "../store/tenants.js";
import { eraseBatch, referencesTo } from "./erase-batch.js";
import { type Batch, findBatches } from "./find.js";
import { TABLES } from "./tables.js";
import type { EraseRequest, Erasure } from "./types.js";
import { beyondReach } from "./unreached.js";
import { findWorkspaces, removeWorkspaces } from "./workspaces.js";

interface Parts {
  readonly foundation: Foundation;
  readonly lifecycle: Lifecycle;
  readonly runs: Runs;
  readonly heldRuns: HeldRuns;
}

const CODE = "invalid_input";
const REASON = "Its data is being erased.";
/** How long channels get to say that a question was withdrawn, which takes the receipts that are erased next. */
const CLOSING_MS = 3000;
/** SQLite has one lock and no queue for it, so other processes need a gap in which to take it. */
const PAUSE_MS = 10;

/** What says whose data is where goes last, so that the same request finishes an erasure that was cut off. */
export async function erase(parts: Parts, request: EraseRequest): Promise<Erasure> {
  const { foundation } = parts;
  const { store, audit, jobs } = foundation;
  refuseUnknownKeys(request, ["subject", "question", "run", "dryRun", "vacuum", "by", "reason"], "An erasure", CODE);
  const { dryRun = false, vacuum = false } = request;
  for (const [name, flag] of Object.entries({ dryRun, vacuum }))
    if (typeof flag !== "boolean") throw new HandraiseError(CODE, `${name} must be true or false.`);
  if (vacuum && store.tenant)
    throw new HandraiseError("forbidden", "vacuum makes every tenant wait, so only the default tenant may ask for it.");
  const by = request.by === undefined ? null : checkName(request.by, "by", CODE);
  const reason = request.reason === undefined ? undefined : checkName(request.reason, "reason", CODE);
  const tables = await listTables(store);
  let batches = await findBatches(store, request);
  const rows = await countRows(store, tables, batches);
  if (request.subject === undefined && Object.keys(rows).length === 0) throw notFound(request);
  const planned = allOf(batches);
  const open = await idsWithStatus(store, "questions", planned.questions, ["open"]);
  const underWay = await idsWithStatus(store, "runs", planned.runs, ["running", "waiting"]);
  const unreached = await beyondReach(store, planned, rows);
  const stopped = { withdrawn: open.length, cancelled: underWay.length };
  if (dryRun) {
    const { questions, runs } = planned;
    return { dryRun, questions, runs, ...stopped, rows, workspaces: await findWorkspaces(store, runs), unreached };
  }

  if (open.length + underWay.length > 0) {
    // A run may ask or start more until it is cancelled, and nothing after that.
    for (const id of underWay) await cancel(parts, id, by);
    batches = await findBatches(store, request);
    for (const id of await idsWithStatus(store, "questions", allOf(batches).questions, ["open"]))
      await withdraw(parts, id, by);
    await endsWithin(jobs.finishCaused(), CLOSING_MS);
  }
  const { questions, runs } = allOf(batches);
  for (const batch of batches) {
    await store.transaction((tx) => eraseBatch(tx, foundation, tables, batch, by));
    await delay(PAUSE_MS);
  }
  for (const id of runs) parts.heldRuns.views.take(id);
  const workspaces = await findWorkspaces(store, runs);
  await removeWorkspaces(workspaces);
  if (batches.length > 0) {
    await eraseCitations(store);
    await dropJobs(foundation, new Set([...questions, ...runs]));
    const of = request.subject !== undefined ? "subject" : request.run !== undefined ? "run" : "question";
    await store.transaction(async (tx) => {
      forgetHolders(tx, [...questions, ...runs]);
      const data = { of, questions: questions.length, runs: runs.length, rows, reason };
      audit.append(tx, { type: "data.erased", actor: by, data });
    });
  }
  unreached.unshift(...(await wipeDeletedBytes(store, vacuum)));
  return { dryRun, questions, runs, ...stopped, rows, workspaces, unreached };
}

function allOf(batches: readonly Batch[]): Batch {
  const all = (field: keyof Batch): string[] => batches.flatMap((batch) => batch[field]);
  return { roots: all("roots"), runs: all("runs"), questions: all("questions") };
}

async function countRows(reader: Reader, tables: readonly TableInfo[], batches: Batch[]): Promise<Erasure["rows"]> {
  const all = allOf(batches);
  const counts = [["lessons", (await lessonsDrawnFrom(reader, all.questions, all.runs)).length]];
  for (const table of tables.filter(({ name }) => TABLES[name] !== "free"))
    counts.push([table.name, await countRowsIn(reader, table.name, await referencesTo(reader, table, all))]);
  return Object.fromEntries(counts.filter(([, count]) => count !== 0));
}

async function cancel({ runs }: Parts, id: string, by: string | null): Promise<void> {
  await runs.cancel(id, { by: by ?? undefined, reason: REASON }).catch((error: unknown) => {
    // It has ended by itself, or with its parent.
    if (!isHandraiseError(error, "wrong_status")) throw error;
  });
}

async function withdraw({ foundation, lifecycle }: Parts, id: string, by: string | null): Promise<void> {
  const known = await loadQuestion(foundation.store, id);
  await foundation.store.transaction(async (tx) => {
    const question = await lifecycle.lock(tx, known);
    if (question.status === "open") await lifecycle.withdraw(tx, question, by, REASON);
  });
}

/** A job whose payload is only an id reads what is left. Any other may hold a copy, such as of a reply not yet read. */
async function dropJobs({ store }: Foundation, ids: ReadonlySet<string>): Promise<void> {
  const isAbout = (value: unknown): boolean =>
    typeof value === "string" ? ids.has(value) : Object.values(value ?? {}).some(isAbout);
  // A channel serves all tenants, so its jobs are the default tenant's. The ids are this tenant's alone.
  const whole = storeOf(store, undefined);
  const found = (await storedJobs(whole)).filter(({ payload }) => typeof payload === "object" && isAbout(payload));
  await whole.transaction(async (tx) => {
    for (const { key } of found) tx.dequeue(key);
  });
}

function notFound({ question, run }: EraseRequest): HandraiseError {
  const what = run === undefined ? `question "${question}"` : `run "${run}"`;
  return new HandraiseError("not_found", `There is nothing of the ${what} in this store. Check the id and the store.`);
}
