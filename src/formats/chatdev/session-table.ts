import { type Arg, queryBuilder, write } from "../../store/query.js";
import { table } from "../../store/table.js";
/** Ties a ChatDev client's session to its latest run. */
export interface Session {
  id: string;
  owner: string;
  run_id: string | null;
  yaml_file: string | null;
  created_at: number;
}

const db = queryBuilder<{ chatdev_sessions: Session }>();

const sessions = table(db, "chatdev_sessions");

export const insertSession = sessions.insert;
export const findSession = sessions.find;
export const updateSession = sessions.update;

export const deleteUnusedSessions = write((before: Arg<number>) =>
  db.deleteFrom("chatdev_sessions").where("run_id", "is", null).where("created_at", "<", before),
);
