import { Places } from "../store/shares.js";
import type { Driver, StoppedRun } from "./driver.js";
import { LeaseHolder } from "./lease-holder.js";
import { Quarantine } from "./quarantine.js";
import { ViewCache } from "./view-cache.js";

export interface HeldRun {
  readonly tenant: string | undefined;
  readonly driver: Driver;
  readonly done: Promise<StoppedRun | undefined>;
  /** Gives up its lease. */
  release(): Promise<void>;
}

/** The runs that this process is executing, whoever's they are. Each tenant's `Engine` shares it, and keeps nothing itself. */
export class HeldRuns {
  readonly byId = new Map<string, HeldRun>();
  readonly holder = new LeaseHolder();
  readonly quarantine = new Quarantine();
  readonly views = new ViewCache();
  readonly places: Places;
  /** The flows that were reported as missing. */
  readonly reported = new Set<string>();
  readonly timers: NodeJS.Timeout[] = [];
  isStopped = false;

  constructor(concurrency: number) {
    this.places = new Places(concurrency);
  }
}
