import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { jobFor } from "./delivery-table.js";
import type { NextAttempt } from "./dispatcher.js";

const LONGEST_WAIT_IN_PLACE_MS = 1000;
/** The stored job is due this much later, so that a server on the same store does not send the message too. */
const HEAD_START_MS = 2000;

/** Retries for a short-lived command, which does not poll for stored jobs and may be the only process on its store. */
export class InProcessRetries {
  private readonly cancels = new Map<string, () => void>();

  constructor(private readonly foundation: Foundation) {}

  /** `store` is that of the message's tenant. */
  async attempt(store: Store, channel: string, id: string, send: () => Promise<NextAttempt>): Promise<NextAttempt> {
    const { clock, jobs } = this.foundation;
    let again = await send();
    if (again && again.againAt - clock.now() <= LONGEST_WAIT_IN_PLACE_MS) {
      // The first retry is part of the job, so even a command that is about to end makes it.
      await sleep(LONGEST_WAIT_IN_PLACE_MS + 20);
      again = await send();
    }
    this.cancels.get(id)?.();
    this.cancels.delete(id);
    if (!again) return undefined;
    // Where this fails, the stored job is still there.
    const retry = (): Promise<void> =>
      store.transaction(async (tx) => jobs.enqueue(tx, jobFor(channel, id))).catch(() => {});
    this.cancels.set(id, clock.at(again.againAt, retry));
    return { againAt: again.againAt + HEAD_START_MS };
  }

  /** For the hub, once it has closed. */
  giveUp(): void {
    if (this.cancels.size === 0) return;
    for (const cancel of this.cancels.values()) cancel();
    const advice =
      "`handraise serve` or `handraise worker` goes on trying, and `handraise deliveries replay` tries now.";
    this.foundation.log.warn({}, `Some messages may not have gone out. ${advice}`);
  }
}
