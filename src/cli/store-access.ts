import { counted } from "../base/counted.js";
import { HandraiseError } from "../base/errors.js";
import { finishUpgrade } from "../hub/audit.js";
import type { RowCounts } from "../operations/export.js";
import type { Store } from "../store/contract.js";
import { missingStore, openStore } from "../store/open-store.js";
import { storeOf } from "../store/tenants.js";
import type { CliContext } from "./context.js";

/** The store of `--tenant`, without a hub. Unless it may be new, a mistyped name is an error and not an empty store. */
export async function openStoreWithoutHub(cli: CliContext, { mayBeNew = false } = {}): Promise<Store> {
  const location = await cli.storeLocation();
  const missing = mayBeNew ? undefined : await missingStore(location);
  if (missing) throw new HandraiseError("not_found", `There is no store at ${missing}. Name one with --store.`);
  const store = await openStore(location);
  cli.onClose(() => store.close());
  await finishUpgrade(store);
  return storeOf(store, cli.flags.tenant);
}

export function describeTally({ rows, jobs }: RowCounts): string {
  const parts = [
    counted(rows.questions ?? 0, "question"),
    counted(rows.runs ?? 0, "run"),
    counted(rows.events ?? 0, "event"),
  ];
  return `${parts.join(", ")} and ${counted(jobs, "job")}`;
}
