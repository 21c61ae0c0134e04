import { existsSync } from "node:fs";
import { HandraiseError } from "../base/errors.js";
import type { Tally } from "../operations/export.js";
import type { Store } from "../store/contract.js";
import { openStore } from "../store/open-store.js";
import type { Session } from "./session.js";

export function isMissingFile(location: string): boolean {
  return location !== ":memory:" && !location.includes("://") && !existsSync(location);
}

/** The store alone, without a hub. Unless it may be new, a mistyped path is an error and not an empty store. */
export async function openBareStore(session: Session, { mayBeNew = false } = {}): Promise<Store> {
  const location = await session.storeLocation();
  if (!mayBeNew && isMissingFile(location)) {
    throw new HandraiseError("not_found", `There is no store at ${location}. Name one with --store.`);
  }
  const store = await openStore(location);
  session.onClose(() => store.close());
  return store;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function describeTally({ rows, jobs }: Tally): string {
  const parts = [
    counted(rows.questions ?? 0, "question"),
    counted(rows.runs ?? 0, "run"),
    counted(rows.events ?? 0, "event"),
  ];
  return `${parts.join(", ")} and ${counted(jobs, "job")}`;
}
