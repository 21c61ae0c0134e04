import { existsSync } from "node:fs";
import type { Clock } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import type { Store } from "./contract.js";

export async function openStore(location: string, clock?: Clock): Promise<Store> {
  if (isPostgres(location)) return (await import("./postgres/postgres-store.js")).openPostgres(location.trim(), clock);
  return (await import("./sqlite/sqlite-store.js")).openSqlite(location, clock);
}

/** The printable name of a store that opening would create, and undefined for one that is there. */
export async function missingStore(location: string): Promise<string | undefined> {
  if (isPostgres(location)) return (await import("./postgres/postgres-store.js")).missingPostgres(location.trim());
  return location === ":memory:" || existsSync(location) ? undefined : location;
}

function isPostgres(location: string): boolean {
  if (typeof location !== "string" || location.trim() === "") {
    throw new HandraiseError("invalid_config", 'store must be a file path, a postgres:// address or ":memory:".');
  }
  const scheme = /^([a-z][a-z0-9+.-]+):\/\//i.exec(location.trim())?.[1]?.toLowerCase();
  if (scheme === undefined) return false;
  if (scheme === "postgres" || scheme === "postgresql") return true;
  throw new HandraiseError(
    "invalid_config",
    `A store cannot be a ${scheme}:// address. Give a file path or a postgres:// address.`,
  );
}
