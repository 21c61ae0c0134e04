import { type SelectQueryBuilder, sql } from "kysely";
import { HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { encodeRecord } from "../base/values.js";
import type { Reader } from "../store/contract.js";
import { containing, countThatFit, type Page, pageSize, readCursor, toPage } from "../store/paging.js";
import { type Arg, all, COUNT, type Fields, fixed, optional, queryBuilder, scalar } from "../store/query.js";
import { PRIORITIES } from "./options/schema.js";
import { BAND, BYTES, bandOf, loadQuestions, type QuestionRow, type QuestionTables } from "./question-table.js";
import type { StoredQuestion } from "./stored-question.js";
import type { QuestionFilter } from "./types.js";

type Filter = QuestionFilter & { owner?: string };

/**
 * A part of a list that one index gives in order. `assigned` is a person's own restricted questions, and
 * `assignments` the same without the questions' columns, which is enough to count them.
 */
type Part = "whole" | "unrestricted" | "restricted" | "assigned" | "assignments";
type Status = (typeof STATUSES)[number];
type Order = keyof typeof ORDERS;
type Conditions = Pick<Filter, "kind" | "owner" | "runId" | "assignee" | "answerableBy"> & {
  pattern?: string;
  /** Bounds on the urgency. */
  from?: number;
  below?: number;
};
type Cursor = Fields<{ urgency?: number; num?: number }>;
type Tables = QuestionTables & { runs: { id: string; root_id: string } };
type Selection = SelectQueryBuilder<Tables, "questions" | "assignments", object>;

type Entry = Pick<QuestionRow, "num" | "id" | "urgency"> & { bytes: number };

const LOADED_AT_ONCE = 1024 * 1024;
const STATUSES = ["open", "decided", "expired", "withdrawn", "settled", "all"] as const;
const db = queryBuilder<Tables>();

const ORDERS = {
  oldest: (a: Entry, b: Entry): number => a.num - b.num,
  newest: (a: Entry, b: Entry): number => b.num - a.num,
  urgent: (a: Entry, b: Entry): number => a.urgency - b.urgency || a.num - b.num,
};

const readPart = all(
  (
    part: Part,
    status: Status,
    order: Order,
    conditions: Fields<Conditions>,
    { urgency, num }: Cursor,
    limit: Arg<number>,
  ) => {
    const [byUrgency, byNum] = sortColumnsOf(part);
    const rows = select(part, status, order, conditions)
      .select(["num", "id", "urgency", BYTES.as("bytes")])
      .limit(limit);
    if (order === "newest") return rows.where(byNum, "<", optional(num)).orderBy(byNum, "desc");
    if (order === "oldest") return rows.where(byNum, ">", optional(num)).orderBy(byNum);
    const after = sql<boolean>`(${sql.ref(byUrgency)}, ${sql.ref(byNum)}) > (${urgency}, ${num})`;
    return (num ? rows.where(after) : rows).orderBy(byUrgency).orderBy(byNum);
  },
);

/**
 * A page ends early once its items are large. `show` makes an item of each question as it is loaded, so a list of
 * excerpts never has more than a few whole questions in memory.
 */
export async function listQuestions<Item>(
  reader: Reader,
  filter: Filter,
  show: (question: StoredQuestion) => Item,
): Promise<Page<Item>> {
  const {
    order = "oldest",
    status = "open",
    cursor,
    kind,
    owner,
    runId,
    assignee,
    answerableBy,
    priority,
    search,
  } = filter;
  const size = pageSize(filter.limit);
  if (!Object.hasOwn(ORDERS, order)) throw badFilter("order", Object.keys(ORDERS));
  if (!STATUSES.includes(status)) throw badFilter("status", STATUSES);
  if (priority !== undefined && !PRIORITIES.includes(priority)) throw badFilter("priority", PRIORITIES);
  const pattern = search ? containing(search.slice(0, 200).toLowerCase()) : undefined;
  const band = priority && { from: bandOf(priority), below: bandOf(priority) + BAND };
  const conditions = { kind, owner, runId, assignee, answerableBy, pattern, ...band };
  const [num, urgency] = cursor ? readCursor(cursor, order === "urgent" ? 2 : 1).reverse() : [];
  const rows: Entry[] = [];
  for (const part of partsOf(filter)) {
    rows.push(
      ...(await readPart(reader, fixed(part), fixed(status), fixed(order), conditions, { urgency, num }, size + 1)),
    );
  }
  rows.sort(ORDERS[order]);
  const items: Item[] = [];
  let taken = 0;
  for (let bytes = 0; taken < Math.min(size, rows.length) && bytes < MOST.pageBytes; ) {
    const rest = rows.slice(taken, size);
    const batch = rest.slice(0, countThatFit(rest, LOADED_AT_ONCE));
    taken += batch.length;
    // One may have been settled since the entries were read.
    const loaded = (await loadQuestions(reader, batch)).filter((found) => status !== "open" || found.status === status);
    const shown = loaded.map(show);
    items.push(...shown);
    if (taken < Math.min(size, rows.length)) bytes += encodeRecord(shown).length;
  }
  const { next } = toPage(rows, taken, ({ urgency, num }) => (order === "urgent" ? [urgency, num] : [num]));
  return { items, next };
}

const countPart = scalar((part: Part, conditions: Fields<Conditions>, limit: Arg<number>) => {
  const counted = select(part, "open", "urgent", conditions).select(sql`1`.as("one")).limit(limit);
  return db.selectFrom(counted.as("counted")).select(COUNT);
});

/** Counts the open questions that match, and stops at `most`. */
export async function countOpen(
  reader: Reader,
  filter: Pick<Filter, "owner" | "answerableBy"> & { onlyUrgent?: boolean },
  most: number,
): Promise<number> {
  const { owner, answerableBy, onlyUrgent } = filter;
  const conditions = { owner, answerableBy, below: onlyUrgent ? bandOf("urgent") + BAND : undefined };
  let count = 0;
  for (const part of partsOf({ answerableBy, order: "urgent" })) {
    const enough = part === "assigned" && owner === undefined ? "assignments" : part;
    count += await countPart(reader, fixed(enough), conditions, most - count);
  }
  return count;
}

/** Open questions are read in two parts, those for anyone and the restricted ones, so that neither is searched for. */
function partsOf({ status = "open", order, answerableBy, runId }: Filter): Part[] {
  if (status !== "open" || runId !== undefined) return ["whole"];
  if (answerableBy !== undefined) return ["unrestricted", "assigned"];
  return order === "urgent" ? ["unrestricted", "restricted"] : ["whole"];
}

function sortColumnsOf(part: Part): ["urgency", "num"] | ["open_urgency", "question_num"] {
  return part === "assigned" || part === "assignments" ? ["open_urgency", "question_num"] : ["urgency", "num"];
}

function select(part: Part, status: Status, order: Order, conditions: Fields<Conditions>): Selection {
  const { kind, owner, runId, assignee, answerableBy, pattern, from, below } = conditions;
  const assignedTo = (person: Arg<string>) =>
    db.selectFrom("assignments").select("question_id").where("person", "=", person);
  const [urgency] = sortColumnsOf(part);
  let rows = db.selectFrom(urgency === "urgency" ? "questions" : "assignments") as Selection;
  if (urgency === "open_urgency")
    rows = rows.where("person", "=", answerableBy as Arg<string>).where(urgency, "is not", null);
  if (part === "assignments") return rows.where(urgency, "<", optional(below));
  // CROSS JOIN makes SQLite begin with the assignments, and `+ 0` keeps the planner off the index of urgency.
  if (part === "assigned") rows = rows.crossJoin("questions").whereRef("id", "=", "question_id");
  if (part === "unrestricted") rows = rows.where(order === "urgent" ? sql`restricted` : sql`restricted + 0`, "=", 0);
  if (part === "restricted") rows = rows.where("restricted", "=", 1);
  if (part === "whole" && answerableBy)
    rows = rows.where((eb) => eb("restricted", "=", 0).or("id", "in", assignedTo(answerableBy)));
  if (status === "settled") rows = rows.where("status", "<>", "open");
  else if (status !== "all") rows = rows.where("status", "=", status);
  if (runId) {
    const root = db.selectFrom("runs").select("root_id").where("id", "=", runId);
    rows = rows.where("root_id", "=", root).where(sql<boolean>`${runId} in (root_id, run_id)`);
  }
  if (assignee) rows = rows.where("id", "in", assignedTo(assignee));
  if (pattern) rows = rows.where(sql<boolean>`search like ${pattern} escape '!'`);
  // A priority's band has both bounds. A count of the urgent ones has only the upper, which the part's index holds.
  rows = rows.where("urgency", ">=", optional(from)).where(from ? "urgency" : urgency, "<", optional(below));
  return rows.where(({ and }) => and({ kind, owner }));
}

function badFilter(name: string, values: readonly string[]): HandraiseError {
  return new HandraiseError("invalid_input", `${name} must be one of ${values.join(", ")}.`);
}
