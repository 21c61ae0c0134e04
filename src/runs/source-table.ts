import { type Arg, all, one, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";

interface SourceRow {
  hash: string;
  /** The names of the flow and of its children, as JSON. */
  flow: string;
  path: string;
  snapshot: string;
}

const db = queryBuilder<{ sources: SourceRow }>();
const sources = db.selectFrom("sources");

export const addSource = table(db, "sources").insertIfNew;
export const findSource = one((hash: Arg<string>) => sources.select(["path", "snapshot"]).where("hash", "=", hash));
export const listSources = all(() => sources.select(["flow", "path"]).distinct());
