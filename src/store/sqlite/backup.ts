import { HandraiseError } from "../../base/errors.js";
import { Connection } from "./connection.js";
import { explain } from "./sqlite-errors.js";

/** Copies a store that may be in use into an empty file, as it was at one moment, and checks the copy. */
export async function copySqlite(path: string, target: string): Promise<void> {
  const source = await Connection.open(path);
  try {
    // Unlike the page-by-page backup, this does not start over whenever another process writes.
    source.db.prepare("VACUUM INTO ?").run(target);
  } catch (error) {
    throw explain(error, target);
  } finally {
    source.close();
  }
  const copy = await Connection.open(target);
  try {
    const verdict = copy.db.pragma("integrity_check(1)", { simple: true });
    if (verdict === "ok") return;
    throw new HandraiseError("store_unavailable", `The copy of ${path} is damaged (${verdict}). Run handraise doctor.`);
  } finally {
    copy.close();
  }
}
