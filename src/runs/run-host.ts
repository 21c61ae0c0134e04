import type { SizedCache } from "../base/sized-cache.js";
import type { Lifecycle } from "../questions/lifecycle.js";
import type { Question } from "../questions/types.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Emitter } from "./emitter.js";
import type { PausedFlows } from "./paused-flows.js";
import type { Programs } from "./programs.js";
import type { Quarantine } from "./quarantine.js";
import type { NewRun, RunProgress } from "./run-progress.js";
import type { RunRow } from "./run-table.js";

/** What the replay of an `askAndWait` found, for the step's next replay. */
export interface ReplayedAsk {
  /** An encoded request that has been checked against the stored question. */
  request: string;
  /** Set once the question is settled. */
  record?: Question;
}

/** What runs use of the hub's services. */
export interface RunServices {
  readonly lifecycle: Lifecycle;
  readonly pausedFlows: PausedFlows;
  /** Becomes `StepInternals.services` in each step's context. */
  readonly forSteps: object;
  /** Called inside the transaction in which a run completes, fails or is cancelled. */
  onRunEnded(tx: Transaction, row: RunRow): void | Promise<void>;
}

/** What the execution of one run needs from the engine. */
export interface RunHost {
  readonly foundation: Foundation;
  readonly services: () => RunServices;
  readonly emitter: Emitter;
  readonly programs: Programs;
  readonly quarantine: Quarantine;
  readonly replayedAsks: SizedCache<ReplayedAsk>;
  insert(tx: Transaction, run: NewRun): Promise<boolean>;
  /** Called in the transaction in which a run begins to wait, or ends. */
  onStopped(tx: Transaction, row: RunRow): Promise<void>;
}

/** What one attempt at a step needs from its run. */
export interface RunHandle {
  readonly host: RunHost;
  readonly row: RunRow;
  readonly progress: RunProgress;
  /** Resolves when all that has happened so far is on disk, and never if the run is lost first. */
  persist(): Promise<void>;
  /** A process that was frozen must learn that it has lost the run before it runs any more of it. */
  confirmLease(): Promise<void>;
}
