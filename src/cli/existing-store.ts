import { HandraiseError } from "../base/errors.js";
import type { HubApi, HubOptions } from "../hub/types.js";
import { missingStore } from "../store/open-store.js";
import type { CliContext } from "./context.js";

/** A mistyped name must not pass as an empty store, in which everything fits and nothing is left to erase. */
export async function connectToExisting(cli: CliContext, options: HubOptions): Promise<HubApi> {
  const missing = cli.server === undefined && (await missingStore(await cli.storeLocation()));
  if (missing) throw new HandraiseError("not_found", `There is no store at ${missing}. Name one with --store.`);
  return cli.connect(options);
}
