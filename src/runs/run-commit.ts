import { HandraiseError } from "../base/errors.js";
import { loadQuestion } from "../questions/question-table.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import { addSubjects } from "../questions/subjects.js";
import type { Transaction } from "../store/contract.js";
import { type Head, wakeTime } from "./head.js";
import { writeEntries } from "./journal.js";
import { RETRY_COMMIT_FOR_MS, retryDuringOutage } from "./outage.js";
import { lockPause } from "./paused-flows.js";
import type { RunHost } from "./run-host.js";
import type { PendingWrites, RunProgress } from "./run-progress.js";
import { commitRun, idsIn, lockRun, type RunRow } from "./run-table.js";
import type { RunStatus } from "./types.js";

export interface Commit {
  /** The row as this process last knew it. */
  row: RunRow;
  progress: RunProgress;
  status: RunStatus;
  /** The ids in the run's mail that have been applied to its head, and so can be removed. */
  read: ReadonlySet<string>;
}

export interface Committed {
  row: RunRow;
  /** The questions that the commit asked. Undefined if it may also have withdrawn some. */
  asked?: StoredQuestion[];
}

/** Writes all that has happened in a run since its last commit, if this process still holds it. */
export async function commitProgress(host: RunHost, { row, progress, status, read }: Commit): Promise<Committed> {
  const { store, clock, closed } = host.foundation;
  const writes = progress.takeWrites();
  const { head } = progress;
  const wanted: RunRow = {
    ...row,
    status,
    head: JSON.stringify(head),
    wakes_at: status === "waiting" && !head.isPaused ? wakeTime(head) : null,
    error: status === "failed" ? JSON.stringify(head.error) : null,
    output: status === "completed" ? progress.output : null,
  };
  const isMailKnown = !mayHaveNewMail(row, head, writes, read);
  const commit = (lastError?: HandraiseError): Promise<Committed> =>
    host.services().lifecycle.storing(writes.questions, async (tx) => {
      // A try that lost its connection in mid-commit may have been saved.
      const stored = lastError && (await lockRun(tx, row.id));
      if (stored?.fence === row.fence && isSaved(stored, wanted, row)) return { row: stored };
      const isResumed = head.isPaused && !(await lockPause(tx, row.flow));
      const now = clock.now();
      const times = { updated_at: now, lease_until: now + store.leaseMs };
      const next: RunRow = { ...wanted, ...times, status: isResumed ? "running" : status };
      const written = await writeRow(tx, next, read, isMailKnown);
      const asked = await writePending(host, tx, written, writes);
      return { row: written, asked: writes.abandoned.length === 0 ? asked : undefined };
    });
  return retryDuringOutage(commit, RETRY_COMMIT_FOR_MS, () => closed.aborted);
}

/** Whether the stored mail is likely to differ from `row.mail`. A wrong guess costs only time. */
function mayHaveNewMail(row: RunRow, { firings }: Head, writes: PendingWrites, read: ReadonlySet<string>): boolean {
  for (const id of read) if (!row.mail.includes(id)) return true;
  const inReview = firings.filter(({ phase }) => phase === "review");
  return inReview.length > writes.questions.length || firings.some(({ firstCall }) => firstCall !== undefined);
}

/** Whether an earlier try was committed. Only the holder changes a run's head or status, and each write changes one. */
function isSaved(stored: RunRow, wanted: RunRow, before: RunRow): boolean {
  return stored.status !== "running" || (stored.head === wanted.head && stored.head !== before.head);
}

/** A run with unread mail stays running, so an answer that arrives as the run parks is never missed. */
async function writeRow(
  tx: Transaction,
  wanted: RunRow,
  read: ReadonlySet<string>,
  isMailKnown: boolean,
): Promise<RunRow> {
  for (let stored = wanted.mail; ; ) {
    const mail = idsIn(stored)
      .filter((id) => !read.has(id))
      .join("");
    const keepsRunning = wanted.status === "running" || (wanted.status === "waiting" && mail !== "");
    const row: RunRow = keepsRunning
      ? { ...wanted, mail, status: "running", wakes_at: null }
      : { ...wanted, mail, holder: null, lease_until: null };
    if (await commitRun(tx, row, stored, isMailKnown)) return row;
    const current = await lockRun(tx, wanted.id);
    if (current?.fence !== wanted.fence) throw lostRun(wanted.id);
    stored = current.mail;
  }
}

async function writePending(
  host: RunHost,
  tx: Transaction,
  row: RunRow,
  writes: PendingWrites,
): Promise<StoredQuestion[]> {
  const { lifecycle } = host.services();
  writeEntries(tx, row.id, writes.entries);
  // First, because a question that a rule or autopilot settles at once will wake the run again.
  if (row.status !== "running") await host.onStopped(tx, row);
  const asked: StoredQuestion[] = [];
  for (const question of writes.questions) asked.push(await lifecycle.insert(tx, question));
  for (const child of writes.children) {
    await host.insert(tx, child);
    addSubjects(tx, (JSON.parse(child.row.head) as Head).subjects, { holder_id: child.row.id, root_id: row.root_id });
  }
  for (const id of writes.abandoned) {
    const question = await lifecycle.lock(tx, await loadQuestion(tx, id));
    if (question.status === "open") await lifecycle.withdraw(tx, question, null, "The step finished without it.");
  }
  return asked;
}

export function lostRun(id: string): HandraiseError {
  return new HandraiseError("aborted", `Run ${id} was cancelled, or taken over by another process.`);
}
