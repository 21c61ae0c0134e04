import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { HandraiseError } from "../base/errors.js";
import type { Store } from "../store/contract.js";
import { copySqlite } from "../store/sqlite/backup.js";
import { MEMORY } from "../store/sqlite/connection.js";
import { writeNewFile } from "./new-file.js";

/** Copies a SQLite store while it is in use. The copy is itself a store. */
export async function backUp(store: Store, path: string): Promise<{ path: string; bytes: number }> {
  if (store.dialect.name !== "sqlite" || store.location === MEMORY) {
    const message = `backup copies a SQLite file, and ${store.location} is not one. Use handraise export, or pg_dump for PostgreSQL.`;
    throw new HandraiseError("unsupported", message);
  }
  await writeNewFile(path, (draft) => copySqlite(store.location, draft));
  return { path: resolve(path), bytes: (await stat(path)).size };
}
