import { HandraiseError } from "../../base/errors.js";
import { ID_LENGTH } from "../../base/ids.js";
import type { HubParts } from "../../hub/parts.js";
import { isAddressedTo, obstacleTo } from "../../questions/eligibility.js";
import { scrub } from "../../questions/masks.js";
import { secretsOfRun } from "../../questions/run-secrets.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Question } from "../../questions/types.js";
import { loadRun, type RunRow } from "../../runs/run-table.js";
import type { HistoryEntry, Run } from "../../runs/types.js";
import { Conditions } from "../../store/paging.js";
import type { Caller } from "./caller.js";

type Table = "questions" | "runs";

/** True of a row of `questions` that the person given may answer. */
const ANSWERABLE =
  "(restricted = 0 OR EXISTS (SELECT 1 FROM assignments WHERE question_id = questions.id AND person = ?))";
const HAS_ANSWERABLE = `EXISTS (SELECT 1 FROM questions WHERE questions.root_id = runs.root_id AND ${ANSWERABLE})`;

/** Events that name other people's attempts or addresses. */
export function isForAdmins(type: string): boolean {
  return type === "answer.refused" || !/^(question|answer|run|step)\./.test(type);
}

/** What one caller may see. Whatever they may not is reported exactly as if it did not exist. */
export class Sight {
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

  /** Conditions that leave only the caller's rows of a table. */
  within(table: Table): Conditions {
    const where = new Conditions();
    where.equal("owner", this.owner);
    if (this.caller.role === "reviewer") where.add(table === "runs" ? HAS_ANSWERABLE : ANSWERABLE, this.caller.id);
    return where;
  }

  /** The whole id of the one row of the caller's that starts with `prefix`. */
  async idIn(table: Table, prefix: string): Promise<string> {
    const where = this.within(table);
    where.add("id >= ? AND id <= ?", prefix, prefix.padEnd(ID_LENGTH, "z"));
    const sql = `SELECT id FROM ${table} ${where.sql} ORDER BY id LIMIT 5`;
    const isWellFormed = /^[a-z0-9]{2,20}$/.test(prefix);
    const rows = isWellFormed ? await this.parts.foundation.store.all<{ id: string }>(sql, where.params) : [];
    const [first, second] = rows;
    if (first && !second) return first.id;
    const shown = JSON.stringify(prefix.slice(0, 40));
    const ids = rows.map(({ id }) => id).join(", ");
    if (first) throw new HandraiseError("ambiguous_id", `Several ${table} start with ${shown}: ${ids}. Give more.`);
    throw new HandraiseError("not_found", `There is no ${table.slice(0, -1)} ${shown} that you can see. Check the id.`);
  }

  async question(prefix: string): Promise<StoredQuestion> {
    return this.parts.questions.lifecycle.load(await this.idIn("questions", prefix));
  }

  async run(prefix: string): Promise<RunRow> {
    return loadRun(this.parts.foundation.store, await this.idIn("runs", prefix));
  }

  /** Those of the ids that name a question of the caller's. */
  async seenAmong(ids: ReadonlyArray<string | null>): Promise<Set<string | null>> {
    const given = [...new Set(ids)].filter((id) => id !== null);
    if (given.length === 0 || this.caller.role === "admin") return new Set(given);
    const { store } = this.parts.foundation;
    const where = this.within("questions");
    where.add(store.dialect.inList("id", "text"), JSON.stringify(given));
    const rows = await store.all<{ id: string }>(`SELECT id FROM questions ${where.sql}`, where.params);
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
