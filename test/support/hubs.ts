import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type HubOptions, open } from "../../src/index.js";

/** A folder that is removed when the test ends. */
export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "handraise-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A hub that is closed when the test ends. What it would log is collected in `logged`. */
export async function openHub(options: HubOptions = {}) {
  const logged: string[] = [];
  const keep = (_fields: unknown, message: string) => void logged.push(message);
  const hub = await open({ store: ":memory:", logger: { info() {}, warn: keep, error: keep }, ...options });
  onTestFinished(() => hub.close({ timeout: 0 }));
  return Object.assign(hub, { logged });
}

/** The error that a promise rejects with. */
export async function failure(promise: Promise<unknown>) {
  const outcome = await promise.then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
  if ("error" in outcome) return outcome.error;
  throw new Error(`Expected a failure, and got ${JSON.stringify(outcome.value)}`);
}
