import { MOST } from "../base/fixed-limits.js";
import { SizedCache } from "../base/sized-cache.js";
import { Places } from "../store/shares.js";
import type { Driver, StoppedRun } from "./driver.js";
import { LeaseHolder } from "./lease-holder.js";
import { Quarantine } from "./quarantine.js";
import type { ReplayedAsk } from "./run-host.js";
import type { View } from "./view.js";

const VIEWS_KEPT = 256;
const CHARACTERS_KEPT = 8_000_000;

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
  /** The views of the runs that parked last, so that a quick answer need not read the journal. */
  readonly views = new SizedCache<View>(VIEWS_KEPT, CHARACTERS_KEPT);
  /** By the id of the question. */
  readonly replayedAsks = new SizedCache<ReplayedAsk>(2 * MOST.questionsOfStep, CHARACTERS_KEPT);
  readonly places: Places;
  /** The flows that were reported as missing. */
  readonly reported = new Set<string>();
  readonly timers: NodeJS.Timeout[] = [];
  isStopped = false;

  constructor(concurrency: number) {
    this.places = new Places(concurrency);
  }
}
