import { type Arg, all, optional, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";

/** A task that `solve` finished. Only one that needed help has a summary. */
type SolutionRow = { id: string; run_id: string; kind: string; at: number; questions: number; summary: string | null };

const db = queryBuilder<{ solutions: SolutionRow }>();
const solutions = db.selectFrom("solutions");

export const addSolution = table(db, "solutions").insertIfNew;

export const latestHelped = all((kind: Arg<string>, limit: Arg<number>) => {
  const helped = solutions.select(["at", "summary"]).where("kind", "=", kind).where("summary", "is not", null);
  return helped.$narrowType<{ summary: string }>().orderBy("at", "desc").limit(limit);
});

export const solvedAlone = all((since: Arg<number>, until: Arg<number>, kind: Arg<string> | undefined) => {
  const within = solutions.select(["at", "kind"]).where("at", ">=", since).where("at", "<=", until);
  return within.where("kind", "=", optional(kind)).where("questions", "=", 0);
});
