import { type Generated, type Insertable, type Selectable, sql } from "kysely";
import { sizesOf } from "../../questions/question-table.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { type Page, toPageThatFits } from "../../store/paging.js";
import { type Arg, all, COUNT, type Fields, one, optional, queryBuilder } from "../../store/query.js";
import { table } from "../../store/table.js";
import type { AutomaticSource } from "../types.js";

export type Verdict = "right" | "wrong" | "none";

interface DecisionColumns {
  num: Generated<number>;
  question_id: string;
  source: AutomaticSource;
  kind: string | null;
  /** The rule's name, or the grant's id. */
  decider: string | null;
  /** Of the rules. */
  version: number | null;
  /** The granter. */
  person: string | null;
  verdict: Verdict;
  /** Who gave the verdict, when and why, as JSON. */
  review: string | null;
}

/** A person's opinion of what a rule does: an audit that they answered, or a decision that they marked. */
interface CheckColumns {
  num: Generated<number>;
  question_id: string;
  rule: string;
  version: number;
  agreed: number;
}

export type DecisionRow = Selectable<DecisionColumns>;

const db = queryBuilder<{ automatic_decisions: DecisionColumns; rule_checks: CheckColumns }>();
const decisions = table(db, "automatic_decisions");
const checks = table(db, "rule_checks");
const rows = db.selectFrom("automatic_decisions");

export function insertDecision(tx: Transaction, row: Insertable<DecisionColumns>): void {
  decisions.insert(tx, row);
}

export const lockDecision = one((id: Arg<string>) => rows.selectAll().where("question_id", "=", id).forUpdate());

export function saveVerdict(tx: Transaction, questionId: string, verdict: Verdict, review: string): void {
  decisions.update(tx, { question_id: questionId }, { verdict, review });
}

export async function eraseReviewNotes(tx: Transaction, questionIds: readonly string[]): Promise<void> {
  for (const { question_id, verdict, review } of await decisions.filter(tx, { question_id: questionIds })) {
    if (review !== null) saveVerdict(tx, question_id, verdict, JSON.stringify({ ...JSON.parse(review), note: null }));
  }
}

const sizesBefore = all(
  (match: Fields<Partial<Omit<DecisionRow, "num">>>, num: Arg<number> | undefined, limit: Arg<number>) =>
    rows
      .select(["num", "question_id as id", sql<number>`coalesce(octet_length(review), 0)`.as("bytes")])
      .where(({ and }) => and(match))
      .where("num", "<", optional(num))
      .orderBy("num", "desc")
      .limit(limit),
);

/** Newest first. A page ends early where its reviews and questions are large. */
export async function listDecisions(
  reader: Reader,
  match: Partial<Omit<DecisionRow, "num">>,
  before: number | undefined,
  size: number,
): Promise<Page<DecisionRow>> {
  const reviews = await sizesBefore(reader, match, before, size + 1);
  const ids = reviews.map(({ id }) => id);
  const ofQuestion = new Map((await sizesOf(reader, ids)).map(({ id, bytes }) => [id, bytes]));
  const sizes = reviews.map(({ num, id, bytes }) => ({ num, bytes: bytes + (ofQuestion.get(id) ?? 0) }));
  const { items, next } = toPageThatFits(sizes, size, ({ num }) => [num]);
  const found = await decisions.filter(reader, { question_id: ids.slice(0, items.length) });
  return { items: found.sort((a, b) => b.num - a.num), next };
}

export const countBySource = all(() => rows.select(["source", "verdict", COUNT]).groupBy(["source", "verdict"]));

export const countByRule = all(() =>
  rows.select(["decider", "version", COUNT]).where("source", "=", "rule").groupBy(["decider", "version"]),
);

export const countChecks = all(() =>
  db.selectFrom("rule_checks").select(["rule", "version", "agreed", COUNT]).groupBy(["rule", "version", "agreed"]),
);

/** A question is one check, so a later verdict replaces an earlier. */
export function saveCheck(tx: Transaction, check: Insertable<CheckColumns>): void {
  checks.delete(tx, { question_id: check.question_id });
  checks.insert(tx, check);
}

const disagreements = one((rule: Arg<string>, since: Arg<number>, limit: Arg<number>) => {
  const own = db.selectFrom("rule_checks").select("agreed").where("rule", "=", rule).where("version", ">=", since);
  return db
    .selectFrom(own.orderBy("num", "desc").limit(limit).as("latest"))
    .select(COUNT)
    .where(sql<boolean>`agreed = 0`);
});

/** Among the last `limit` checks of a rule, from the version `since` on. */
export async function countDisagreements(reader: Reader, rule: string, since: number, limit: number): Promise<number> {
  return (await disagreements(reader, rule, since, limit))?.n ?? 0;
}
