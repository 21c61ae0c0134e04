import { type Generated, sql } from "kysely";
import { type Arg, ahead, all, type List, queryBuilder, run, write } from "../store/query.js";
import { table } from "../store/table.js";

/** An answer that a person still owes. `person` is empty for the channel as a whole. */
interface WorkloadRow {
  seq: Generated<number>;
  question_id: string;
  person: string;
  priority: number;
  /** Why it has not been sent. `unrouted`: too few people could be found for it. */
  held: "queue" | "digest" | "flood" | "unrouted" | null;
  due_at: number | null;
}

export type Held = WorkloadRow["held"];

const db = queryBuilder<{ workload: WorkloadRow }>();
const workload = db.selectFrom("workload");
const inOrder = workload.select("question_id").orderBy("priority").orderBy("seq");
const isDueInDigest = (person: Arg<string>, now: Arg<number>) =>
  sql<boolean>`person = ${person} and held in ('digest', 'flood') and due_at <= ${now}`;

export const { insertIfNew: addWorkload, update: updateWorkload, delete: deleteWorkload } = table(db, "workload");

export const whoOwes = all((questionId: Arg<string>) =>
  workload.select("person").where("question_id", "=", questionId),
);
export const unrouted = all(() => inOrder.where("person", "=", "").where("held", "=", "unrouted"));

export const whoHasQueue = all((people: List<string>) =>
  workload.select("person").distinct().where("person", "in", people).where("held", "in", ["queue", "unrouted"]),
);

const counts = (people: List<string>) => {
  const sent = sql<number>`count(case when held is null then 1 end)`.as("sent");
  const queued = sql<number>`count(case when held = 'queue' then 1 end)`.as("queued");
  return workload.select(["person", sent, queued]).where("person", "in", people).groupBy("person");
};
export const countWorkload = all(counts);
export const countWorkloadAhead = ahead("workload", counts);

export const deleteWorkloadExcept = write((questionId: Arg<string>, people: List<string>) =>
  db
    .deleteFrom("workload")
    .where("question_id", "=", questionId)
    .where(({ not, eb }) => not(eb("person", "in", people))),
);

export const queueOf = all((person: Arg<string>, limit: Arg<number>) =>
  inOrder.where("person", "=", person).where("held", "=", "queue").limit(limit),
);

export const digestOf = all((person: Arg<string>, now: Arg<number>, limit: Arg<number>) =>
  inOrder.where(isDueInDigest(person, now)).limit(limit),
);

export const postponeDigest = run((person: Arg<string>, held: Arg<string>, now: Arg<number>, until: Arg<number>) =>
  db.updateTable("workload").set("due_at", until).where(sql`held`, "=", held).where(isDueInDigest(person, now)),
);
