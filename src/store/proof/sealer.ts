import { isHandraiseError, messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { Store } from "../contract.js";
import { storeOf } from "../tenants.js";
import { sealEvents } from "./seals.js";

const SEAL_AFTER_MS = 1000;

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
    for (const tenant of [...this.tenants]) {
      this.tenants.delete(tenant);
      await sealEvents(storeOf(this.store, tenant)).catch((error: unknown) => {
        if (isHandraiseError(error, "closed")) return;
        this.log.info({ tenant }, `The audit log will be sealed with its next event: ${messageOf(error)}`);
      });
    }
  }
}
