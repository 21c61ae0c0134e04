import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import { HandraiseError } from "../../../base/errors.js";
import { sha256 } from "../../../base/hash.js";
import { isMapping } from "../../../base/options.js";
import { parseJson } from "../../../base/parse-json.js";
import { replaceFile } from "../../../base/replace-file.js";
import { displayPath } from "../../../documents/problems.js";
import { readText } from "../../../documents/read-text.js";

const MOST_BYTES = 256 * 1024 * 1024;

/** An item as ChatDev stores it, so that either program can read the other's file. Other fields are kept. */
export interface StoredItem {
  id: string;
  content_summary: string;
  /** Seconds since 1970. */
  timestamp?: number | null;
  embedding?: number[] | null;
  metadata?: unknown;
}

/** A named tenant's runs have a file of their own beside the workflow's. Its name is a hash, which is safe in any path. */
export function memoryFileOf(tenant: string, file: string): string {
  const { dir, name, ext } = parse(file);
  return join(dir, `${name}.${sha256(tenant).slice(0, 32)}${ext}`);
}

export function readMemoryFile(file: string): StoredItem[] {
  if (!existsSync(file)) return [];
  const text = readText(file, { maxBytes: MOST_BYTES, code: "invalid_input" });
  const items = parseJson(text.trim() || "[]");
  if (Array.isArray(items) && items.every((item) => isMapping(item) && typeof item.content_summary === "string")) {
    return items;
  }
  const advice = 'Repair or move it, or change "memory_path", then retry the run.';
  throw new HandraiseError("invalid_input", `${displayPath(file)} is not a memory file. ${advice}`);
}

/** Synchronous from read to rename, so that steps of one process cannot lose each other's items. */
export function appendToMemoryFile(file: string, item: StoredItem, maxItems: number): void {
  const items = readMemoryFile(file);
  if (items.some(({ id }) => id === item.id)) return;
  replaceFile(file, JSON.stringify([...items, item].slice(-maxItems)));
}
