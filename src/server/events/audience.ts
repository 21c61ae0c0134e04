import { questionAudiences, runAudiences } from "../../questions/question-queries.js";
import type { AuditEvent } from "../../store/audit-log.js";
import type { Reader } from "../../store/contract.js";
import type { Identity } from "../access/caller.js";
import { isForAdmins } from "../access/visibility.js";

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

const PASSED_ON = ["question.handed_over", "question.declined"];

/** Finds the audience of a whole page of events in two queries. */
export async function toNotices(reader: Reader, events: readonly AuditEvent[]): Promise<Notice[]> {
  const questionIds = events.flatMap(({ questionId }) => questionId ?? []);
  const runIds = events.flatMap(({ questionId, runId }) => (questionId === null ? (runId ?? []) : []));
  const ofQuestions = await audiences(reader, questionAudiences, questionIds);
  const ofRuns = await audiences(reader, runAudiences, runIds);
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

async function audiences(
  reader: Reader,
  query: typeof questionAudiences | typeof runAudiences,
  ids: string[],
): Promise<Map<string, Audience>> {
  const found = new Map<string, Audience>();
  if (ids.length === 0) return found;
  for (const row of await query(reader, [...new Set(ids)])) {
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
