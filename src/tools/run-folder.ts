import { dirname, join, resolve } from "node:path";
import type { Store } from "../store/contract.js";

/** Where files are kept: beside a SQLite store, since the process that continues a run may have another working folder. */
export function dataFolder({ dialect, location }: Store, otherwise: string): string {
  const isFile = dialect.name === "sqlite" && location !== ":memory:";
  return isFile ? dirname(resolve(location)) : join(otherwise, ".handraise");
}

export function workspaceFolder(data: string, runId: string, part = "main"): string {
  return join(data, "workspaces", runId, part);
}
