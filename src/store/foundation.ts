import type { Clock } from "../base/clock.js";
import type { NewId } from "../base/ids.js";
import type { Limits } from "../base/limits.js";
import type { Logger } from "../base/logger.js";
import type { AuditLog } from "./audit-log.js";
import type { Store } from "./contract.js";
import type { Jobs } from "./jobs.js";

/** What every service of one hub shares. */
export interface Foundation {
  readonly store: Store;
  readonly clock: Clock;
  /** The store's shared time, or the system's under an injected clock. For connections, which no fake clock moves. */
  realNow(): number;
  readonly jobs: Jobs;
  readonly audit: AuditLog;
  readonly limits: Limits;
  readonly log: Logger;
  readonly newId: NewId;
  /** Aborts when the hub has closed. */
  readonly closed: AbortSignal;
}
