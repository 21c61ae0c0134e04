import { openStore } from "../store/open-store.js";
import { finishUpgrade } from "./audit.js";
import { hubOf } from "./hub-of.js";
import { checkHubOptions } from "./options.js";
import { assemble } from "./parts.js";
import type { Hub, HubOptions } from "./types.js";

export const DEFAULT_STORE = ".handraise/handraise.db";

/**
 * Opens a store, creating or migrating it as needed, and begins to do its background work.
 *
 * @example
 * const hub = await open({ store: "reviews.db" });
 * const question = await hub.ask({ message: "Refund this order?", outcomes: ["approved", "rejected"] });
 * const { decision } = await hub.waitFor(question.id);
 * await hub.close();
 */
export async function open(options: HubOptions = {}): Promise<Hub> {
  checkHubOptions(options);
  const store = await openStore(options.store ?? (process.env.HANDRAISE_STORE || DEFAULT_STORE), options.clock);
  try {
    await finishUpgrade(store);
    const parts = await assemble(store, options);
    await parts.engine.start();
    parts.foundation.jobs.start();
    if (parts.foundation.jobs.mode === "all") parts.health.watch();
    return hubOf(parts);
  } catch (error) {
    await store.close();
    throw error;
  }
}
