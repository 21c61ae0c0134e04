import { type Expression, expressionBuilder, type SqlBool, sql } from "kysely";
import type { Reader } from "../store/contract.js";
import { findByPrefix, isWholeId } from "../store/paging.js";
import { type Arg, all, COUNT, type Fields, type List, one, optional, queryBuilder, scalar } from "../store/query.js";
import { readAcrossTenants } from "../store/tenants.js";
import { BYTES, isAnswerableBy, type QuestionTables, type Viewer } from "./question-table.js";

// What other parts read of the questions, without decoding their records.

const db = queryBuilder<
  QuestionTables & {
    runs: { id: string; root_id: string; owner: string | null };
    events: { seq: number; type: string; question_id: string };
    workload: { question_id: string; held: string | null };
  }
>();
const questions = db.selectFrom("questions");
const assignments = db.selectFrom("assignments");
const open = questions.where("status", "=", "open");
const openOf = (kind: Arg<string> | undefined) => open.where("kind", "=", optional(kind));

const ofAnyTenant = queryBuilder<{ questions: Record<"id" | "status" | "tenant", string> }>().selectFrom("questions");
const tenantOf = one((id: Arg<string>) => ofAnyTenant.select("tenant").where("id", "=", id));
const countOpenOfNamed = scalar(() => ofAnyTenant.select(COUNT).where("status", "=", "open").where("tenant", "<>", ""));

export function countOpenOfNamedTenants(reader: Reader): Promise<number> {
  return countOpenOfNamed(readAcrossTenants(reader));
}

/** Whose question this is. Undefined for one of the default tenant's, and for an unknown id. */
export async function tenantOfQuestion(reader: Reader, id: string): Promise<string | undefined> {
  return isWholeId(id) ? (await tenantOf(readAcrossTenants(reader), id))?.tenant || undefined : undefined;
}

export const countAllOpen = scalar((kind?: Arg<string>) => openOf(kind).select(COUNT));
export const oldestOpen = one((kind?: Arg<string>) =>
  openOf(kind).select(["id", "created_at"]).orderBy("num").limit(1),
);

/** The open questions that are held back from everyone who has them. */
export const countHeld = scalar((kind?: Arg<string>) => {
  const byQuestion = db.selectFrom("workload").select("question_id").groupBy("question_id");
  return openOf(kind).select(COUNT).where("id", "in", byQuestion.having(sql<boolean>`count(held) = count(*)`));
});

export const countOpenByPerson = all((people: List<string>) => {
  const assigned = assignments.innerJoin("questions", "id", "question_id").select(["person", COUNT]);
  return assigned.where("status", "=", "open").where("person", "in", people).groupBy("person");
});

/** Of the newest `limit` open questions, how many each kind and owner has asked after a time. */
export const countLatestOpen = all((limit: Arg<number>, after: Arg<number>) => {
  const latest = open.select(["kind", "owner", "created_at"]).orderBy("num", "desc").limit(limit).as("latest");
  return db
    .selectFrom(latest)
    .select(["kind", "owner", COUNT])
    .where("created_at", ">", after)
    .groupBy(["kind", "owner"]);
});

export const openAssignedTo = all((person: Arg<string>) => {
  const own = assignments.select("question_id").where("person", "=", person);
  return open.select("id").where("id", "in", own).orderBy("num");
});

/** The names, in whatever case, that open questions are assigned to among these in lower case. */
export const openAssigneesAmong = all((names: List<string>) =>
  assignments
    .select("person")
    .distinct()
    .where("open_urgency", "is not", null)
    .where(sql<string>`lower(person)`, "in", names),
);

export const openWithProgressLike = all((pattern: Arg<string>) =>
  open.select("id").where(sql<boolean>`progress like ${pattern} escape '!'`),
);

export const assigneesAmong = all((ids: List<string>) =>
  assignments.select(["question_id", "person"]).where("question_id", "in", ids),
);

export const askedWithin = all(
  (span: Fields<{ since: number; until: number; kind?: string }>, after: Arg<number>, limit: Arg<number>) => {
    const rows = questions.select([
      "num",
      "id",
      "kind",
      "created_at",
      "settled_at",
      "topic",
      "skills",
      "result",
      "answered_by",
    ]);
    const within = rows.where("created_at", ">=", span.since).where("created_at", "<=", span.until);
    return within.where("kind", "=", optional(span.kind)).where("num", ">", after).orderBy("num").limit(limit);
  },
);

export const settledOutsideRuns = all((before: Arg<number>, after: Arg<number>, limit: Arg<number>) => {
  const settled = questions.select(["num", "id"]).where("run_id", "is", null).where("settled_at", "<", before);
  return settled.where("num", ">", after).orderBy("num").limit(limit);
});

export const questionsOfRoots = all((rootIds: List<string>) =>
  questions.select(["id", "root_id", "status"]).where("root_id", "in", rootIds).$narrowType<{ root_id: string }>(),
);

export const firstEventWithoutQuestion = one(() => {
  const asked = db.selectFrom("events").select(["seq", "question_id"]).where("type", "=", "question.asked");
  const question = questions.select("id").where("id", "=", sql.ref<string>("events.question_id"));
  return asked.where(sql<boolean>`not exists ${question}`).orderBy("seq").limit(1);
});

/** A row for each assignee of each question, or one without a person. */
export const questionAudiences = all((ids: List<string>) => {
  const joined = questions.leftJoin("assignments", "question_id", "id");
  return joined.select(["id", "root_id", "owner", "restricted", "person"]).where("id", "in", ids);
});

/** The same for runs, over all the questions under each one's outermost run. */
export const runAudiences = all((ids: List<string>) =>
  db
    .selectFrom("runs")
    .leftJoin("questions", "questions.root_id", "runs.root_id")
    .leftJoin("assignments", "question_id", "questions.id")
    .select(["runs.id", "runs.root_id", "runs.owner", "restricted", "person"])
    .distinct()
    .where("runs.id", "in", ids),
);

/** True of a row of `runs` that is the viewer's own, or whose outermost run has a question that they may answer. */
export function isRunSeenBy({ owner, reviewer }: Fields<Viewer>): Expression<SqlBool> {
  const asked = questions.select("id").where("root_id", "=", sql.ref<string>("runs.root_id"));
  const { and, exists } = expressionBuilder<{ runs: { owner: string } }, "runs">();
  return and([and({ owner }), ...(reviewer ? [exists(asked.where(isAnswerableBy(reviewer)))] : [])]);
}

/** For a row of `runs`, the size of the open questions under its outermost run. */
export const OPEN_BYTES_OF_RUN = questions
  .select(sql<number>`coalesce(sum(${BYTES}), 0)`.as("bytes"))
  .where("root_id", "=", sql.ref<string>("runs.root_id"))
  .where(sql`status || ''`, "=", "open");

const runIdsBetween = all((viewer: Fields<Viewer>, from: Arg<string>, to: Arg<string>) => {
  const seen = db.selectFrom("runs").select("id").where(isRunSeenBy(viewer));
  return seen.where("id", ">=", from).where("id", "<=", to).orderBy("id").limit(5);
});

export async function expandRunId(reader: Reader, prefix: string, viewer?: Viewer): Promise<string> {
  return (await findByPrefix("run", prefix, (from, to) => runIdsBetween(reader, viewer ?? {}, from, to), !!viewer)).id;
}
