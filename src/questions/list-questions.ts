import { type SelectQueryBuilder, sql } from "kysely";
import { HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { letOthersIn } from "../base/long-turns.js";
import { encodeRecord } from "../base/values.js";
import type { Reader } from "../store/contract.js";
import { countThatFit, type Page, pageSize, readCursor, toPage } from "../store/paging.js";
import { type Arg, all, COUNT, type Fields, fixed, type List, optional, queryBuilder, scalar } from "../store/query.js";
import { PRIORITIES } from "./options/schema.js";
import {
  BAND,
  BYTES,
  bandOf,
  isAnswerableBy,
  isReadableBy,
  loadQuestions,
  type QuestionRow,
  type QuestionTables,
  storedKey,
  wasPassedOnBy,
} from "./question-table.js";
import { scanList } from "./search/scan.js";
import type { Matches } from "./search/search-index.js";
import { hasWords } from "./search/word-table.js";
import type { StoredQuestion } from "./stored-question.js";
import type { QuestionFilter } from "./types.js";

/** Confines a list to one API caller's questions: an agent's own, or those that a reviewer may answer or has passed on. */
export type Scope = { owner?: string; readableBy?: string };
type Filter = Omit<QuestionFilter, "search"> & Scope & { matches?: Matches };

/**
 * A part of a list that one index gives in order. `assigned` is a person's own restricted questions, and
 * `assignments` the same without the questions' columns, which is enough to count them.
 */
type Part = "whole" | "unrestricted" | "restricted" | "assigned" | "assignments";
type Status = (typeof STATUSES)[number];
type Order = keyof typeof ORDERS;
type Conditions = Pick<
  Filter,
  "kind" | "key" | "owner" | "runId" | "assignee" | "answerableBy" | "passedOnBy" | "readableBy"
> & {
  /** Bounds on the urgency. */
  from?: number;
  below?: number;
};
type Found = { nums?: List<number>; patterns?: Fields<Record<string, string>>; isScan: boolean };
/** `rank` is the urgency, or the time of settling. */
type Cursor = Fields<{ rank?: number; num?: number }>;
type Tables = QuestionTables & { runs: { id: string; root_id: string } };
type Selection = SelectQueryBuilder<Tables, "questions" | "assignments", object>;

type Entry = Pick<QuestionRow, "num" | "id" | "urgency" | "settled_at"> & { bytes: number };

const STATUSES = ["open", "decided", "expired", "withdrawn", "settled", "all"] as const;
const db = queryBuilder<Tables>();

const ORDERS = {
  oldest: (a: Entry, b: Entry): number => a.num - b.num,
  newest: (a: Entry, b: Entry): number => b.num - a.num,
  urgent: (a: Entry, b: Entry): number => a.urgency - b.urgency || a.num - b.num,
  settled: (a: Entry, b: Entry): number => Number(b.settled_at) - Number(a.settled_at) || b.num - a.num,
};
const RANKS: Partial<Record<Order, "urgency" | "settled_at">> = { urgent: "urgency", settled: "settled_at" };
const MOST_KINDS = 1000;

const readPart = all(
  (
    part: Part,
    status: Status,
    order: Order,
    conditions: Fields<Conditions>,
    { nums, patterns, isScan }: Found,
    { rank, num }: Cursor,
    limit: Arg<number>,
  ) => {
    const [byUrgency, byNum] = sortColumnsOf(part);
    let rows = select(part, status, order, conditions, nums)
      .select(["num", "id", "urgency", "settled_at", BYTES.as("bytes")])
      .limit(limit);
    if (patterns) rows = rows.where(hasWords(patterns, isScan));
    if (order === "settled") {
      const latest = rows.where("settled_at", "is not", null).orderBy("settled_at", "desc").orderBy("num", "desc");
      return num ? latest.where(sql<boolean>`(settled_at, num) < (${rank}, ${num})`) : latest;
    }
    if (order === "newest") return rows.where(byNum, "<", optional(num)).orderBy(byNum, "desc");
    if (order === "oldest") return rows.where(byNum, ">", optional(num)).orderBy(byNum);
    const after = sql<boolean>`(${sql.ref(byUrgency)}, ${sql.ref(byNum)}) > (${rank}, ${num})`;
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
  load: (reader: Reader, entries: readonly Entry[]) => Promise<StoredQuestion[]> = loadQuestions,
): Promise<Page<Item>> {
  const { order = "oldest", status = "open", cursor, priority, matches } = filter;
  const size = pageSize(filter.limit);
  if (!Object.hasOwn(ORDERS, order)) throw badFilter("order", Object.keys(ORDERS));
  if (!STATUSES.includes(status)) throw badFilter("status", STATUSES);
  if (priority !== undefined && !PRIORITIES.includes(priority)) throw badFilter("priority", PRIORITIES);
  const conditions = conditionsOf(filter);
  const ranked = RANKS[order];
  const [num, rank] = cursor ? readCursor(cursor, ranked ? 2 : 1).reverse() : [];
  const { nums, patterns, scanFor } = matches ?? {};
  const found = { nums, patterns, isScan: scanFor !== undefined };
  const rows: Entry[] = [];
  for (const part of partsOf(filter)) {
    const list = (after: Entry | undefined, limit: number): Promise<Entry[]> => {
      const from = after ? { rank: ranked && Number(after[ranked]), num: after.num } : { rank, num };
      return readPart(reader, fixed(part), fixed(status), fixed(order), conditions, found, from, limit);
    };
    rows.push(...(await (scanFor ? scanList(reader, scanFor, size + 1, list) : list(undefined, size + 1))));
  }
  rows.sort(ORDERS[order]);
  const items: Item[] = [];
  let taken = 0;
  for (let bytes = 0; taken < Math.min(size, rows.length) && bytes < MOST.pageBytes; ) {
    const rest = rows.slice(taken, size);
    const batch = rest.slice(0, countThatFit(rest, MOST.bytesAtOnce));
    taken += batch.length;
    // One may have been settled since the entries were read.
    const loaded = (await load(reader, batch)).filter((one) => status !== "open" || one.status === status);
    if (isLarge(batch)) await letOthersIn();
    const shown = loaded.map(show);
    if (isLarge(batch)) await letOthersIn();
    items.push(...shown);
    if (taken < Math.min(size, rows.length)) bytes += encodeRecord(shown).length;
  }
  const { next } = toPage(rows, taken, (row) => (ranked ? [Number(row[ranked]), row.num] : [row.num]));
  return { items, next };
}

function isLarge(entries: readonly Entry[]): boolean {
  return entries.some(({ bytes }) => bytes > MOST.bytesAtOnce);
}

function conditionsOf(filter: Filter): Conditions {
  const { kind, owner, runId, assignee, answerableBy, passedOnBy, readableBy, priority } = filter;
  const band = priority && { from: bandOf(priority), below: bandOf(priority) + BAND };
  const key = filter.key === undefined ? undefined : storedKey(owner, filter.key);
  return { kind, key, owner, runId, assignee, answerableBy, passedOnBy, readableBy, ...band };
}

const kindsIn = all((part: Part, status: Status, conditions: Fields<Conditions>, limit: Arg<number>) =>
  select(part, status, "urgent", conditions)
    .select("kind")
    .distinct()
    .where("kind", "is not", null)
    .orderBy("kind")
    .limit(limit),
);

/** The kinds of the questions that match, in alphabetical order. */
export async function listKinds(reader: Reader, filter: Filter): Promise<string[]> {
  const kinds = new Set<string>();
  for (const part of partsOf(filter)) {
    const rows = await kindsIn(reader, fixed(part), fixed(filter.status ?? "open"), conditionsOf(filter), MOST_KINDS);
    for (const { kind } of rows) kinds.add(String(kind));
  }
  return [...kinds].sort();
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
function partsOf({ status = "open", order, answerableBy, runId, matches }: Filter): Part[] {
  if (status !== "open" || runId !== undefined || matches?.nums) return ["whole"];
  if (answerableBy !== undefined) return ["unrestricted", "assigned"];
  return order === "urgent" ? ["unrestricted", "restricted"] : ["whole"];
}

function sortColumnsOf(part: Part): ["urgency", "num"] | ["open_urgency", "question_num"] {
  return part === "assigned" || part === "assignments" ? ["open_urgency", "question_num"] : ["urgency", "num"];
}

function select(
  part: Part,
  status: Status,
  order: Order,
  conditions: Fields<Conditions>,
  nums?: List<number>,
): Selection {
  const { kind, key, owner, runId, assignee, answerableBy, passedOnBy, readableBy, from, below } = conditions;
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
  if (part === "whole" && answerableBy) rows = rows.where(isAnswerableBy(answerableBy));
  if (status === "settled") rows = rows.where("status", "<>", "open");
  // `|| ''` keeps the planner off the indexes of all open questions, so that it begins with the few that were found.
  else if (status !== "all") rows = rows.where(nums ? sql`status || ''` : "status", "=", status);
  if (nums) rows = rows.where("num", "in", nums);
  if (runId) {
    const root = db.selectFrom("runs").select("root_id").where("id", "=", runId);
    rows = rows.where("root_id", "=", root).where(sql<boolean>`${runId} in (root_id, run_id)`);
  }
  if (assignee) rows = rows.where("id", "in", assignedTo(assignee));
  if (passedOnBy) rows = rows.where(wasPassedOnBy(passedOnBy));
  if (readableBy) rows = rows.where(isReadableBy(readableBy));
  // A priority's band has both bounds. A count of the urgent ones has only the upper, which the part's index holds.
  rows = rows.where("urgency", ">=", optional(from)).where(from ? "urgency" : urgency, "<", optional(below));
  return rows.where(({ and }) => and({ kind, key, owner }));
}

function badFilter(name: string, values: readonly string[]): HandraiseError {
  return new HandraiseError("invalid_input", `${name} must be one of ${values.join(", ")}.`);
}
