import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes a file in one step, so that a reader or a crash finds the old content or the new. Makes missing folders. */
export function replaceFile(file: string, data: string | Uint8Array, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  writeFileSync(draft, data, { flag: "wx", mode });
  renameSync(draft, file);
}
