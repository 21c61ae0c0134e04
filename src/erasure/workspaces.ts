import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import { findRun } from "../runs/run-table.js";
import { findSource } from "../runs/source-table.js";
import type { Store } from "../store/contract.js";
import { dataFolder, workspaceFolder } from "../tools/run-folder.js";

/** Those on this machine. Unless the store is a file, they are beside the flow's file or in the working folder. */
export async function findWorkspaces(store: Store, runIds: readonly string[]): Promise<string[]> {
  const homes = new Set([process.cwd()]);
  const hashes = new Set<string | null | undefined>();
  for (const id of runIds) hashes.add((await findRun(store, id))?.source_hash);
  for (const hash of hashes) {
    const source = hash && (await findSource(store, hash));
    if (source) homes.add(dirname(source.path));
  }
  const folders = [...homes].flatMap((home) =>
    runIds.map((id) => dirname(workspaceFolder(dataFolder(store, home), id))),
  );
  return [...new Set(folders)].filter((folder) => existsSync(folder));
}

export async function removeWorkspaces(folders: readonly string[]): Promise<void> {
  // A step that has just been cancelled may still be writing.
  for (const folder of folders) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
