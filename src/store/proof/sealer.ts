import { isHandraiseError, messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { Store } from "../contract.js";
import { storeOf } from "../tenants.js";
import { sealEvents } from "./seals.js";

const SEAL_AFTER_MS = 1000;
/** Their seals share a commit. One at a time, sealing fell minutes behind 10,000 busy tenants. */
const TENANTS_AT_ONCE = 50;

/**
 * Seals events soon after this process has committed them, so that no commit waits for the chain. It has a timer only
 * while there is something to seal. What a crash or a failure leaves is sealed with the tenant's next event.
 */
export class Sealer {
  private readonly tenants = new Set<string | undefined>();
  private timer: NodeJS.Timeout | undefined;
  private lastPass: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  sealSoon(tenant: string | undefined): void {
    this.tenants.add(tenant);
    this.timer ??= setTimeout(() => this.sealNow(), SEAL_AFTER_MS).unref();
  }

  /** Never rejects. Passes take turns. */
  sealNow(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.lastPass = this.lastPass.then(() => this.sealEach());
    return this.lastPass;
  }

  private async sealEach(): Promise<void> {
    const waiting = [...this.tenants];
    while (waiting.length > 0) {
      const some = waiting.splice(0, TENANTS_AT_ONCE);
      for (const tenant of some) this.tenants.delete(tenant);
      const lastSeq = this.store.lastEventSeq();
      await Promise.all(some.map((tenant) => this.seal(tenant, lastSeq)));
    }
  }

  private async seal(tenant: string | undefined, lastSeq: Promise<number>): Promise<void> {
    await sealEvents(storeOf(this.store, tenant), lastSeq).catch((error: unknown) => {
      if (isHandraiseError(error, "closed")) return;
      this.log.info({ tenant }, `The audit log will be sealed with its next event: ${messageOf(error)}`);
    });
  }
}
