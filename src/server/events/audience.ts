import type { AuditEvent } from "../../store/audit-log.js";
import type { Reader } from "../../store/contract.js";
import type { Identity } from "../access/caller.js";
import { isForAdmins } from "../access/sight.js";

/** Who, besides the admins, may hear of an event. */
interface Audience {
  rootId: string | null;
  owner: string | null;
  everyReviewer: boolean;
  reviewers: Set<string>;
}

/** An event that is ready to go to any number of listeners. */
export interface Notice {
  event: AuditEvent;
  /** The outermost run that it concerns. */
  rootId: string | null;
  /** As a server-sent event. */
  frame: Uint8Array;
  reaches(listener: Identity): boolean;
}

interface AudienceRow {
  id: string;
  root_id: string | null;
  owner: string | null;
  restricted: number | null;
  person: string | null;
}

const PASSED_ON = ["question.handed_over", "question.declined"];
const ASSIGNEES = "LEFT JOIN assignments ON assignments.question_id = questions.id";
const OF_QUESTIONS = `SELECT questions.id, root_id, owner, restricted, person FROM questions ${ASSIGNEES}`;
const OF_RUNS = `SELECT DISTINCT runs.id, runs.root_id, runs.owner, restricted, person
  FROM runs LEFT JOIN questions ON questions.root_id = runs.root_id ${ASSIGNEES}`;

/** Finds the audience of a whole page of events in two queries. */
export async function toNotices(reader: Reader, events: readonly AuditEvent[]): Promise<Notice[]> {
  const questionIds = events.flatMap(({ questionId }) => questionId ?? []);
  const runIds = events.flatMap(({ questionId, runId }) => (questionId === null ? (runId ?? []) : []));
  const ofQuestions = await audiences(reader, OF_QUESTIONS, "questions.id", questionIds);
  const ofRuns = await audiences(reader, OF_RUNS, "runs.id", runIds);
  return events.map((event) => {
    const { type, questionId, runId, actor } = event;
    const audience = questionId === null ? ofRuns.get(runId ?? "") : ofQuestions.get(questionId);
    const isShared = audience !== undefined && !isForAdmins(type);
    // What a run says of itself may repeat what only some of its audience may see.
    const shown = questionId === null && runId !== null ? { ...event, data: {} } : event;
    // Whoever passed a question on has lost it, and their other tabs have yet to hear of that.
    const leavers = PASSED_ON.includes(type) ? [actor, event.data.from].flat() : [];
    return {
      event,
      rootId: audience?.rootId ?? null,
      frame: Buffer.from(`id: ${event.seq}\ndata: ${JSON.stringify(shown)}\n\n`),
      reaches({ id, role }: Identity): boolean {
        if (role === "admin") return true;
        if (!isShared) return false;
        if (role === "agent") return audience.owner === id;
        return audience.everyReviewer || audience.reviewers.has(id) || leavers.includes(id);
      },
    };
  });
}

async function audiences(reader: Reader, sql: string, column: string, ids: string[]): Promise<Map<string, Audience>> {
  const found = new Map<string, Audience>();
  if (ids.length === 0) return found;
  const query = `${sql} WHERE ${reader.dialect.inList(column, "text")}`;
  for (const row of await reader.all<AudienceRow>(query, [JSON.stringify([...new Set(ids)])])) {
    const audience = found.get(row.id) ?? {
      rootId: row.root_id,
      owner: row.owner,
      everyReviewer: false,
      reviewers: new Set<string>(),
    };
    if (row.restricted === 0) audience.everyReviewer = true;
    if (row.person !== null) audience.reviewers.add(row.person);
    found.set(row.id, audience);
  }
  return found;
}
