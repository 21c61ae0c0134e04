import { HandraiseError } from "../base/errors.js";
import type { Reader } from "../store/contract.js";
import { Conditions, type Page, pageSize, readCursor, toPage } from "../store/paging.js";
import { PRIORITIES } from "./options/schema.js";
import { BAND, bandOf, COLUMNS, fromRow, type QuestionRow } from "./question-table.js";
import type { StoredQuestion } from "./stored-question.js";
import type { QuestionFilter } from "./types.js";

type Filter = QuestionFilter & { owner?: string };

/** A share of a list that one index gives in order, by these two columns. */
interface Share {
  from: string;
  where: Conditions;
  urgency: string;
  num: string;
}

const STATUS_TESTS: Record<NonNullable<QuestionFilter["status"]>, string | undefined> = {
  // Literals, so that the partial indexes apply.
  open: "status = 'open'",
  decided: "status = 'decided'",
  expired: "status = 'expired'",
  withdrawn: "status = 'withdrawn'",
  settled: "status <> 'open'",
  all: undefined,
};

const ORDERS = {
  oldest: (a: QuestionRow, b: QuestionRow): number => a.num - b.num,
  newest: (a: QuestionRow, b: QuestionRow): number => b.num - a.num,
  urgent: (a: QuestionRow, b: QuestionRow): number => a.urgency - b.urgency || a.num - b.num,
};

export async function listQuestions(reader: Reader, filter: Filter): Promise<Page<StoredQuestion>> {
  const { order = "oldest", cursor } = filter;
  const size = pageSize(filter.limit);
  if (!Object.hasOwn(ORDERS, order)) throw badFilter("order", Object.keys(ORDERS));
  const rows: QuestionRow[] = [];
  for (const { from, where, urgency, num } of sharesOf(filter)) {
    if (cursor && order === "urgent") where.add(`(${urgency}, ${num}) > (?, ?)`, ...readCursor(cursor, 2));
    else if (cursor) where.add(`${num} ${order === "newest" ? "<" : ">"} ?`, ...readCursor(cursor, 1));
    const sort = { oldest: num, newest: `${num} DESC`, urgent: `${urgency}, ${num}` }[order];
    const sql = `SELECT ${COLUMNS} FROM ${from} ${where.sql} ORDER BY ${sort} LIMIT ?`;
    rows.push(...(await reader.all<QuestionRow>(sql, [...where.params, size + 1])));
  }
  const page = toPage(rows.sort(ORDERS[order]), size, ({ urgency, num }) =>
    order === "urgent" ? [urgency, num] : [num],
  );
  return { items: page.items.map(fromRow), next: page.next };
}

/** Counts the open questions that match, and stops at `most`. */
export async function countOpen(
  reader: Reader,
  filter: Pick<Filter, "owner" | "answerableBy"> & { onlyUrgent?: boolean },
  most: number,
): Promise<number> {
  const { owner, answerableBy, onlyUrgent } = filter;
  let count = 0;
  for (const { from, where, urgency } of sharesOf({ owner, answerableBy, order: "urgent" }, "to count")) {
    if (onlyUrgent) where.add(`${urgency} < ?`, bandOf("urgent") + BAND);
    const sql = `SELECT count(*) AS n FROM (SELECT 1 FROM ${from} ${where.sql} LIMIT ?) AS counted`;
    count += Number((await reader.get<{ n: number }>(sql, [...where.params, most - count]))?.n);
  }
  return count;
}

/** Open questions are read as two shares, those for anyone and the restricted ones, so that neither is searched for. */
function sharesOf(filter: Filter, purpose?: "to count"): Share[] {
  const { status = "open", order, answerableBy, runId } = filter;
  const share = (given: Filter, test?: string): Share => {
    const where = conditionsOf(given);
    if (test) where.add(test);
    return { from: "questions", where, urgency: "urgency", num: "num" };
  };
  if (status !== "open" || runId !== undefined) return [share(filter)];
  if (answerableBy === undefined) {
    return order === "urgent" ? [share(filter, "restricted = 0"), share(filter, "restricted = 1")] : [share(filter)];
  }
  const rest = { ...filter, answerableBy: undefined };
  // `+ 0` keeps the planner off the index of urgency, and CROSS JOIN makes SQLite begin with the assignments.
  const forAnyone = share(rest, order === "urgent" ? "restricted = 0" : "restricted + 0 = 0");
  const needsQuestions = purpose === undefined || filter.owner !== undefined;
  const where = needsQuestions ? share(rest, "id = question_id").where : new Conditions();
  where.add("person = ? AND open_urgency IS NOT NULL", answerableBy);
  const from = needsQuestions ? "assignments CROSS JOIN questions" : "assignments";
  return [forAnyone, { from, where, urgency: "open_urgency", num: "question_num" }];
}

function conditionsOf(filter: Filter): Conditions {
  const { status = "open", runId, assignee, answerableBy, priority, search } = filter;
  const assigned = "id IN (SELECT question_id FROM assignments WHERE person = ?)";
  const where = new Conditions();
  if (!Object.hasOwn(STATUS_TESTS, status)) throw badFilter("status", Object.keys(STATUS_TESTS));
  if (STATUS_TESTS[status]) where.add(STATUS_TESTS[status]);
  where.equal("kind", filter.kind);
  where.equal("owner", filter.owner);
  if (runId !== undefined) {
    where.add("root_id = (SELECT root_id FROM runs WHERE id = ?) AND ? IN (root_id, run_id)", runId, runId);
  }
  if (assignee !== undefined) where.add(assigned, assignee);
  if (answerableBy !== undefined) where.add(`(restricted = 0 OR ${assigned})`, answerableBy);
  if (priority !== undefined) {
    if (!PRIORITIES.includes(priority)) throw badFilter("priority", PRIORITIES);
    where.add("urgency >= ? AND urgency < ?", bandOf(priority), bandOf(priority) + BAND);
  }
  if (search) where.add("search LIKE ? ESCAPE '!'", `%${search.slice(0, 200).toLowerCase().replace(/[!%_]/g, "!$&")}%`);
  return where;
}

function badFilter(name: string, values: readonly string[]): HandraiseError {
  return new HandraiseError("invalid_input", `${name} must be one of ${values.join(", ")}.`);
}
