import type { Clock } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import type { Store } from "./contract.js";

export async function openStore(location: string, clock?: Clock): Promise<Store> {
  if (typeof location !== "string" || location.trim() === "") {
    throw new HandraiseError("invalid_config", 'store must be a file path, a postgres:// address or ":memory:".');
  }
  const scheme = /^([a-z][a-z0-9+.-]+):\/\//i.exec(location.trim())?.[1]?.toLowerCase();
  if (scheme === "postgres" || scheme === "postgresql") {
    const { openPostgres } = await import("./postgres/postgres-store.js");
    return openPostgres(location.trim(), clock);
  }
  if (scheme) {
    throw new HandraiseError(
      "invalid_config",
      `A store cannot be a ${scheme}:// address. Give a file path or a postgres:// address.`,
    );
  }
  const { openSqlite } = await import("./sqlite/sqlite-store.js");
  return openSqlite(location, clock);
}
