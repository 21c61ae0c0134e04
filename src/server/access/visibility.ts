import type { HubParts } from "../../hub/parts.js";
import { isAddressedTo, obstacleTo } from "../../questions/eligibility.js";
import { scrub } from "../../questions/masks.js";
import { expandRunId } from "../../questions/question-queries.js";
import { expandQuestionId, questionIdsAmong, type Viewer } from "../../questions/question-table.js";
import { secretsOfRun } from "../../questions/run-secrets.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Question } from "../../questions/types.js";
import { loadRun, type RunRow } from "../../runs/run-table.js";
import type { HistoryEntry, Run } from "../../runs/types.js";
import type { Caller } from "./caller.js";

/** Events that name other people's attempts or addresses. */
export function isForAdmins(type: string): boolean {
  return type === "answer.refused" || !/^(question|answer|run|step)\./.test(type);
}

/** What one caller may see. Whatever they may not is reported exactly as if it did not exist. */
export class Visibility {
  constructor(
    private readonly parts: HubParts,
    readonly caller: Caller,
  ) {}

  /** The `owner` that confines an agent's lists. */
  get owner(): string | undefined {
    return this.caller.role === "agent" ? this.caller.id : undefined;
  }

  owns({ owner }: { owner: string | null }): boolean {
    return this.caller.role !== "reviewer" && owner === this.caller.subject;
  }

  sees(question: StoredQuestion): boolean {
    const { id, role, identities } = this.caller;
    return role === "admin" || (role === "agent" ? question.owner === id : isAddressedTo(question, id, identities));
  }

  mayAnswer(question: StoredQuestion): boolean {
    const { id, role, identities } = this.caller;
    return question.status === "open" && role !== "agent" && !obstacleTo("see", question, id, identities);
  }

  /** What confines a query to the caller's rows. */
  get viewer(): Viewer {
    return { owner: this.owner, reviewer: this.caller.role === "reviewer" ? this.caller.id : undefined };
  }

  /** The whole id of the one row of the caller's that starts with `prefix`. */
  idIn(table: "questions" | "runs", prefix: string): Promise<string> {
    return (table === "runs" ? expandRunId : expandQuestionId)(this.parts.foundation.store, prefix, this.viewer);
  }

  async question(prefix: string): Promise<StoredQuestion> {
    return this.parts.lifecycle.load(await this.idIn("questions", prefix));
  }

  async run(prefix: string): Promise<RunRow> {
    return loadRun(this.parts.foundation.store, await this.idIn("runs", prefix));
  }

  /** Those of the ids that name a question of the caller's. */
  async seenAmong(ids: ReadonlyArray<string | null>): Promise<Set<string | null>> {
    const given = [...new Set(ids)].filter((id) => id !== null);
    if (given.length === 0 || this.caller.role === "admin") return new Set(given);
    const rows = await questionIdsAmong(this.parts.foundation.store, this.viewer, given);
    return new Set(rows.map(({ id }) => id));
  }

  /** The records, without a link to an earlier draft that was someone else's. */
  async show(questions: readonly Question[]): Promise<Question[]> {
    const seen = await this.seenAmong(questions.map(({ previousId }) => previousId));
    return questions.map((question) => (seen.has(question.previousId) ? question : { ...question, previousId: null }));
  }

  async showOne(question: Question): Promise<Question> {
    return (await this.show([question]))[0] as Question;
  }

  /** What a run made may repeat any of its questions, so a reviewer gets only their own and where the run stands. */
  async showRun(run: Run, row: Pick<RunRow, "owner" | "root_id">): Promise<Run> {
    if (this.caller.role !== "reviewer") {
      if (run.output === null && run.error === null) return run;
      return { ...run, ...(await this.masked({ output: run.output, error: run.error }, row)) };
    }
    const seen = await this.seenAmong(run.questions.map(({ id }) => id));
    const questions = await this.show(run.questions.filter(({ id }) => seen.has(id)));
    const error = run.error && {
      ...run.error,
      message: "An admin can see the cause of the failure, and retry the run.",
    };
    return { ...run, output: null, error, questions };
  }

  /** A value from a run, with its questions' sensitive values masked for all but whoever started it. */
  async masked<T>(value: T, row: Pick<RunRow, "owner" | "root_id">): Promise<T> {
    if (this.owns(row)) return value;
    return scrub(value, await secretsOfRun(this.parts.foundation.store, row.root_id));
  }

  async showHistory(history: readonly HistoryEntry[]): Promise<HistoryEntry[]> {
    const { role } = this.caller;
    if (role === "admin") return [...history];
    const seen = await this.seenAmong(history.map(({ questionId }) => questionId));
    return history
      .filter(({ type, questionId }) => !isForAdmins(type) && (questionId === null || seen.has(questionId)))
      .map((entry) => (role === "reviewer" && entry.questionId === null ? { ...entry, data: {} } : entry));
  }
}
