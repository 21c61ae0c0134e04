import { setImmediate } from "node:timers/promises";
import { messageOf } from "../base/errors.js";
import type { Reader, Store } from "../store/contract.js";
import { batchesThatFit } from "../store/paging.js";
import { keptOf, parsed, prove, recordIn } from "../store/proof/event-proof.js";
import { addProofs, type EventRow, eventsAbout, pageOfEvents, QUESTION_ERASED } from "../store/proof/event-table.js";
import { earlierEvents, sealEvents } from "../store/proof/seals.js";
import type { AuditProblem } from "../store/proof/verify-events.js";
import { bytesOfAttachments } from "./attachments.js";
import { digestOfExecution, digestOfRemains, digestOfRequest, digestOfSettlement } from "./digests.js";
import { firstEventWithoutQuestion } from "./question-queries.js";
import { fromRow, sizesOf, type WholeRow, wholeRowsAfter, wholeRowsAmong } from "./question-table.js";
import { countedAnswers, type StoredQuestion } from "./stored-question.js";

const ASKED = "question.asked";
const SETTLED = ["question.decided", "question.expired", "question.withdrawn"];
const EXECUTED = ["question.spent", "question.executed", "question.lapsed"];
const QUESTIONS_PER_PAGE = 50;
const EVENTS_PER_COMMIT = 200;

/** Compares each question with its events, which have been verified. `reader` is a snapshot. */
export async function verifyQuestions(reader: Reader): Promise<{ questions: number; problem?: AuditProblem }> {
  let questions = 0;
  const differs = (questionId: string, how: string): { questions: number; problem: AuditProblem } => {
    const message = `Question ${questionId} differs from its events: ${how}.`;
    return { questions, problem: { code: "question", message, seq: null, questionId } };
  };
  for (let after: number | undefined; ; await setImmediate()) {
    const rows = await wholeRowsAfter(reader, after, QUESTIONS_PER_PAGE);
    if (rows.length === 0) break;
    const found = await outlinesOfEvents(reader, rows);
    for (const row of rows) {
      const own = found.filter(({ question_id }) => question_id === row.id);
      const how = await differenceOf(reader, row, own).catch(unlessDamaged);
      if (how) return differs(row.id, how);
      questions++;
    }
    after = rows.at(-1)?.num;
  }
  const orphan = await firstEventWithoutQuestion(reader);
  return orphan ? differs(orphan.question_id, `event ${orphan.seq} asked it, and it is gone`) : { questions };
}

/** The events about these questions, with only the data that erasure keeps. The rest may be long, and is not compared. */
async function outlinesOfEvents(reader: Reader, rows: readonly WholeRow[]): Promise<EventRow[]> {
  const outlines: EventRow[] = [];
  for await (const events of eventsAbout(reader, "question_id", idsOf(rows)))
    for (const event of events) outlines.push({ ...event, data: keptOf(event, parsed(event)).data });
  return outlines;
}

function idsOf(rows: ReadonlyArray<{ id: string }>): string[] {
  return rows.map(({ id }) => id);
}

/** A row that was changed from outside may be no JSON, or have any shape. A fault of the store is neither error. */
function unlessDamaged(error: unknown): string {
  if (error instanceof SyntaxError || error instanceof TypeError) return `its row cannot be read (${messageOf(error)})`;
  throw error;
}

async function differenceOf(reader: Reader, row: WholeRow, own: readonly EventRow[]): Promise<string | undefined> {
  const question = fromRow(row);
  const last = (...types: string[]): EventRow | undefined => own.findLast(({ type }) => types.includes(type));
  const [asked, settled, erased] = [last(ASKED), last(...SETTLED), last(QUESTION_ERASED)];
  if (!asked) return "no event asked it";
  const how = differentSettlement(question, settled) ?? unrecordedVote(question, own);
  if (how) return how;
  if (row.kind !== (question.asked.kind ?? null)) return "its kind is not the one that was asked";
  if (erased) {
    if (recordIn(erased) !== digestOfRemains(question, row.request, row))
      return `it is not what the erasure left (event ${erased.seq})`;
  } else if (recordIn(asked) !== (await recordFor(reader, ASKED, row))) {
    return `its wording, content, terms or attachments are not those that were shown (event ${asked.seq})`;
  } else if (settled && recordIn(settled) !== digestOfSettlement(question, row)) {
    return `its decision, answers or comments are not those that settled it (event ${settled.seq})`;
  }
  return differentExecution(question, last(...EXECUTED));
}

/** By what erasure keeps of both, so this holds after one too. */
function differentSettlement({ status, progress }: StoredQuestion, event: EventRow | undefined): string | undefined {
  const { decision } = progress;
  if (!event) return status === "open" && !decision ? undefined : "it is settled, and no event settled it";
  if (event.type !== `question.${status}`) return `it is ${status}, and event ${event.seq} is ${event.type}`;
  if (status !== "decided") return undefined;
  const { outcome, source } = parsed(event);
  if (decision?.outcome === outcome && decision?.source === source && decision?.by === event.actor) return undefined;
  const words = (...[what, how, by]: unknown[]): string => `${JSON.stringify(what)} by ${by ?? "nobody"} (${how})`;
  const stored = words(decision?.outcome, decision?.source, decision?.by);
  return `its decision is ${stored}, and event ${event.seq} has ${words(outcome, source, event.actor)}`;
}

/** No digest covers the votes on an open question, so each must have its event. The deciding one has the decision's. */
function unrecordedVote(question: StoredQuestion, own: readonly EventRow[]): string | undefined {
  const votes = own.filter(({ type }) => type === "answer.recorded" || type === "question.decided");
  const stray = countedAnswers(question).find(
    ({ by, outcome }) => !votes.some((event) => event.actor === by && parsed(event).outcome === outcome),
  );
  return stray && `it counts a vote by ${stray.by} that no event records`;
}

function differentExecution(question: StoredQuestion, event: EventRow | undefined): string | undefined {
  const { execution } = question.progress;
  if (!event) return execution && "its approval is spent, and no event spent it";
  const record = recordIn(event);
  const status = parsed(event).status ?? (event.type === "question.spent" ? "running" : "lapsed");
  const fits = execution?.status === status && (record === undefined || record === digestOfExecution(question));
  return fits ? undefined : `what ran is not what event ${event.seq} records`;
}

/** The digest that an event of this type holds of a question as it is stored. */
async function recordFor(reader: Reader, type: string, row: WholeRow): Promise<string> {
  const question = fromRow(row);
  if (type !== ASKED) return digestOfSettlement(question, row);
  return digestOfRequest(question, row.request, await bytesOfAttachments(reader, question.asked.attachments));
}

/** The digests for those of these events that ask or settle a question. */
async function recordsFor(reader: Reader, events: readonly EventRow[]): Promise<Map<EventRow, string | undefined>> {
  const vouching = events.filter(({ type }) => type === ASKED || SETTLED.includes(type));
  const ids = vouching.flatMap(({ question_id }) => question_id ?? []);
  const records = new Map<EventRow, string | undefined>();
  for (const batch of batchesThatFit(await sizesOf(reader, ids))) {
    for (const row of await wholeRowsAmong(reader, idsOf(batch))) {
      for (const event of vouching.filter(({ question_id }) => question_id === row.id)) {
        // A damaged row must not keep the store from opening. It gets no digest, so `verify` names it.
        records.set(event, await recordFor(reader, event.type, row).catch((error) => void unlessDamaged(error)));
      }
    }
  }
  return records;
}

/** Gives the events of format 1 their proofs, from the rows as they now are, and seals them. Any process may finish it. */
export async function sealEarlierEvents(store: Store, lastSeq: number): Promise<void> {
  for (let after = 0; ; ) {
    const { items: page } = await pageOfEvents(store, {}, after, lastSeq, EVENTS_PER_COMMIT);
    const last = page.at(-1);
    if (!last) break;
    const unproven = page.filter(({ proof }) => proof === null);
    const records = await recordsFor(store, unproven);
    const proofs = new Map(unproven.map((event) => [event.seq, prove(event, records.get(event))]));
    if (proofs.size > 0) await store.transaction(async (tx) => addProofs(tx, proofs));
    after = last.seq;
  }
  await sealEvents(store);
  await store.transaction(async (tx) => earlierEvents.delete(tx, {}));
}
