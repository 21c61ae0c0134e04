import { sql } from "kysely";
import { type Arg, one, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";

const db = queryBuilder<{ conversations: Record<"run_id" | "step" | "agent" | "model" | "transcript", string> }>();

export const putConversation = table(db, "conversations").upsert;

/** That agent's, or else the one that is stored for the step under an empty name. */
export const findConversation = one((runId: Arg<string>, step: Arg<string>, agent: Arg<string>) => {
  const ofStep = db.selectFrom("conversations").selectAll().where("run_id", "=", runId).where("step", "=", step);
  return ofStep.where("agent", "in", [agent, ""]).orderBy(sql`length(agent)`, "desc").limit(1);
});
