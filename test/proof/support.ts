import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { exportStore } from "../../src/operations/export.js";
import { storeOf } from "../operations/support.js";
import { tempFolder } from "../support/hubs.js";

/** The tables in which a whole export has this text, as it is or in base64. */
export async function tablesWith(hub, marker: string) {
  const path = join(tempFolder(), "all.jsonl");
  await exportStore(storeOf(hub), path);
  const found = new Set<string>();
  for (const text of readFileSync(path, "utf8").trim().split("\n")) {
    const { table = "jobs", row = {} } = JSON.parse(text);
    const decoded = Object.values(row).map((value) => Buffer.from(String(value), "base64").toString("latin1"));
    if ([text, ...decoded].some((value) => value.toLowerCase().includes(marker))) found.add(table);
  }
  return [...found].sort();
}

/** Reads in another process, since closing a SQLite file would drop this one's locks on it. */
export function filesWith(store: string, marker: string) {
  const holds = (file) => spawnSync("grep", ["-aqi", marker, file]).status === 0;
  return [store, `${store}-wal`].filter((file) => existsSync(file) && holds(file));
}
