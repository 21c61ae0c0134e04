import { HandraiseError } from "../base/errors.js";
import type { Reader } from "../store/contract.js";
import { pagesAfter } from "../store/paging.js";
import type { Firing, Head } from "./head.js";
import { type RunRow, runningHeads } from "./run-table.js";

// A step that kills its process takes every other run of that process with it, and they all resume together. So runs
// that were cut off twice in a row take turns on trial, and only those on trial are blamed for a crash. They go in groups,
// so that a long queue clears quickly. A run that has been blamed goes alone.

type Crashes = NonNullable<Head["crashes"]>;

const CRASHES_UNTIL_TRIAL = 2;
/** Kills from outside fall into trials too. At one kill a second, four in a row hit about one run in 10,000. */
const BLAMES_UNTIL_FAILED = 6;
/** Doubles with each crash, so that a step that takes long to kill its process is caught too. */
const FIRST_TRIAL_MS = 2000;
const LONGEST_TRIAL_MS = 600_000;
const MOST_IN_A_GROUP = 16;
/** A run that has been blamed more than once joins the queue this much later, so that others go before it kills again. */
const HEAD_START_MS = 500;

/** How often the run will have been blamed if its process dies now, or has just died. */
function blamedAfterCrash({ blamed, stage }: Crashes): number {
  return blamed + (stage === "trial" ? 1 : 0);
}

function needsTrial({ count, blamed }: Crashes): boolean {
  return count >= CRASHES_UNTIL_TRIAL && blamed < BLAMES_UNTIL_FAILED;
}

/** The row of a run whose holder has died. */
export function withCrash(row: RunRow): RunRow {
  const head: Head = JSON.parse(row.head);
  const before: Crashes = head.crashes ?? { count: 0, blamed: 0 };
  // It was still waiting for its trial, so the crash says nothing about it.
  if (before.stage === "queued") return row;
  head.crashes = { count: before.count + 1, blamed: blamedAfterCrash(before) };
  if (needsTrial(head.crashes)) head.crashes.stage = "queued";
  return { ...row, head: JSON.stringify(head) };
}

/** The error for a step of a run that has used up its trials, and otherwise undefined. */
export function crashError({ id, flow }: RunRow, { crashes }: Head, { step }: Firing): HandraiseError | undefined {
  if (!crashes || crashes.blamed < BLAMES_UNTIL_FAILED) return undefined;
  const message = `Run ${id} of "${flow}" keeps killing its process, which died ${crashes.count} times in a row at the step "${step}". Mend the step, and retry the run.`;
  return new HandraiseError("run_crashed", message);
}

/** The ids of the runs that are on trial or wait for one, the most blamed first. */
export async function crashingRuns(reader: Reader): Promise<string[]> {
  const found: Array<{ id: string; blamed: number }> = [];
  for await (const rows of pagesAfter((after) => runningHeads(reader, after))) {
    for (const { id, head } of rows) {
      const { crashes }: Head = JSON.parse(head);
      if (crashes && crashes.count >= CRASHES_UNTIL_TRIAL) found.push({ id, blamed: blamedAfterCrash(crashes) });
    }
  }
  return found.sort((a, b) => b.blamed - a.blamed).map(({ id }) => id);
}

/** What a run's driver knows of its trial. Until it is no longer queued, the run starts no step. */
export interface Trial {
  isQueued: boolean;
  /** The run has got further, or has outlived its trial. */
  pass(): void;
  leave(): void;
}

/** A run's place in the queue. */
interface Turn {
  readonly isAlone: boolean;
  begin(): void;
}

/** The queue of one process's runs that need a trial. */
export class Quarantine {
  private readonly queue = new Set<Turn>();
  private readonly onTrial = new Set<Turn>();

  /** `persist` commits the head, and the run starts no step between that call and the commit. */
  trialFor(head: Head, persist: () => Promise<void>): Trial | undefined {
    const { crashes } = head;
    if (!crashes || !needsTrial(crashes)) return undefined;
    let timer: NodeJS.Timeout | undefined;
    const turn: Turn = {
      isAlone: crashes.blamed > 0,
      begin(): void {
        trial.isQueued = false;
        crashes.stage = "trial";
        void persist();
        const length = Math.min(FIRST_TRIAL_MS * 2 ** (crashes.count - CRASHES_UNTIL_TRIAL), LONGEST_TRIAL_MS);
        timer = setTimeout(trial.pass, length).unref();
      },
    };
    const trial: Trial = {
      isQueued: true,
      pass: () => {
        if (crashes.stage !== "trial") return;
        Object.assign(crashes, { blamed: 0, stage: undefined });
        // The next trial may kill the process, so the store must know first that this one is over.
        void persist().then(trial.leave);
      },
      leave: () => {
        clearTimeout(timer);
        this.queue.delete(turn);
        this.onTrial.delete(turn);
        this.beginNext();
      },
    };
    crashes.stage = "queued";
    const join = (): void => {
      this.queue.add(turn);
      this.beginNext();
    };
    if (crashes.blamed <= 1) join();
    else timer = setTimeout(join, HEAD_START_MS).unref();
    return trial;
  }

  private beginNext(): void {
    const [first] = this.queue;
    if (!first || this.onTrial.size > 0) return;
    const group = first.isAlone ? [first] : [...this.queue].filter(({ isAlone }) => !isAlone).slice(0, MOST_IN_A_GROUP);
    for (const turn of group) {
      this.queue.delete(turn);
      this.onTrial.add(turn);
      turn.begin();
    }
  }
}
