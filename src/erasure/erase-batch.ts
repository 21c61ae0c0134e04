import { isoTime } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import { encodeRecord } from "../base/values.js";
import { eraseDeliveries } from "../delivery/delivery-table.js";
import { relearnKindsOf } from "../learning/autopilot/case-table.js";
import { deleteLessons, lessonsDrawnFrom, nextRevision } from "../learning/lessons/lesson-table.js";
import { forgetAlerts } from "../people/policies/alerts.js";
import { eraseWork } from "../people/track-record.js";
import { digestOfRemains } from "../questions/digests.js";
import { idsOf } from "../questions/lifecycle.js";
import {
  fromRow,
  lockStatus,
  saveProgress,
  saveRemains,
  summaryOf,
  wholeRowsAmong,
} from "../questions/question-table.js";
import { addWords } from "../questions/search/word-table.js";
import { indexedWords } from "../questions/search/words.js";
import { eraseReviewNotes } from "../rules/oversight/decision-table.js";
import type { Head } from "../runs/head.js";
import { lockRun, rewriteRun } from "../runs/run-table.js";
import { deleteRows, type TableInfo } from "../store/catalog.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { eraseDetails, eventsAbout, QUESTION_ERASED, RUN_ERASED } from "../store/proof/event-table.js";
import { valuesIn } from "../store/rows.js";
import type { Batch } from "./find.js";
import { remainsOfQuestion, remainsOfRun } from "./remains.js";
import { TABLES } from "./tables.js";

/** Where a table's rows name what a batch holds. */
export async function referencesTo(
  reader: Reader,
  { name, columns }: TableInfo,
  { questions, runs }: Batch,
): Promise<Array<[column: string, ids: string[]]>> {
  if (name === "questions" || name === "runs") return [["id", name === "runs" ? runs : questions]];
  if (name === "attachments") {
    // A run's files are stored under its id, and what was uploaded for it under its ChatDev session's.
    const sessions = await valuesIn(reader, "chatdev_sessions", "id", "run_id", runs);
    return [["question_id", [...questions, ...runs, ...sessions]]];
  }
  const both: Array<[string, string[]]> = [
    ["question_id", questions],
    ["run_id", runs],
  ];
  return both.filter(([column]) => columns.includes(column));
}

/** Erases what has stopped. Doing it again is harmless, and takes out anything that was written meanwhile. */
export async function eraseBatch(
  tx: Transaction,
  foundation: Foundation,
  tables: readonly TableInfo[],
  batch: Batch,
  by: string | null,
): Promise<void> {
  const { questions, runs } = batch;
  // Questions first, which is the order in which an answer takes its locks.
  for (const id of questions) refuseUnderWay(id, (await lockStatus(tx, id))?.status);
  await eraseRuns(tx, foundation, runs, by);
  // After this lock, a lesson that was being drawn is either stored, or will find its question erased.
  await nextRevision(tx);
  deleteLessons(tx, await lessonsDrawnFrom(tx, questions, runs));
  relearnKindsOf(tx, questions);
  eraseWork(tx, questions, foundation.clock.now());
  await eraseReviewNotes(tx, questions);
  eraseDeliveries(tx, questions, runs);
  forgetAlerts(tx);
  for await (const events of eventsAbout(tx, "question_id", questions)) eraseDetails(tx, events);
  for await (const events of eventsAbout(tx, "run_id", runs)) eraseDetails(tx, events);
  // A table that nobody has declared yet loses its rows too.
  const deleted = tables.filter(({ name }) => (TABLES[name] ?? "deleted") === "deleted");
  const references: Array<[table: string, column: string, ids: string[]]> = [];
  for (const table of deleted)
    for (const [column, ids] of await referencesTo(tx, table, batch)) references.push([table.name, column, ids]);
  for (const reference of references) deleteRows(tx, ...reference);
  for (const id of questions) await eraseQuestion(tx, foundation, id, by);
}

async function eraseRuns(
  tx: Transaction,
  { clock, audit }: Foundation,
  ids: string[],
  by: string | null,
): Promise<void> {
  for (const id of ids) {
    const row = await lockRun(tx, id);
    refuseUnderWay(id, row?.status);
    if (!row || (JSON.parse(row.head) as Head).erasedAt) continue;
    rewriteRun(tx, { id }, remainsOfRun(row, isoTime(clock.now())));
    audit.append(tx, { type: RUN_ERASED, runId: id, actor: by });
  }
}

async function eraseQuestion(
  tx: Transaction,
  { clock, audit }: Foundation,
  id: string,
  by: string | null,
): Promise<void> {
  const [row] = await wholeRowsAmong(tx, [id]);
  if (!row) return;
  let question = fromRow(row);
  if (!question.progress.erasedAt) {
    question = remainsOfQuestion(question, isoTime(clock.now()));
    const request = encodeRecord(question.asked);
    saveRemains(tx, id, request);
    saveProgress(tx, question);
    const record = digestOfRemains(question, request, summaryOf(question));
    audit.append(tx, { type: QUESTION_ERASED, ...idsOf(question), actor: by, record });
  }
  // With the row there, an indexer that read the question a moment ago adds nothing.
  addWords(tx, { question_num: row.num, question_id: id, words: indexedWords(question) });
}

function refuseUnderWay(id: string, status: string | undefined): void {
  if (status !== "open" && status !== "running" && status !== "waiting") return;
  throw new HandraiseError("wrong_status", `${id} was taken up again while it was being erased. Erase again.`);
}
