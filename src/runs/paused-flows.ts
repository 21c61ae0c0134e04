import { isoTime } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import { checkTextSize } from "../base/limits.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { pagesAfter } from "../store/paging.js";
import { type Arg, all, one, queryBuilder } from "../store/query.js";
import { table } from "../store/table.js";
import type { Head } from "./head.js";
import { lockRun, type RunRow, runsOfFlow } from "./run-table.js";

export const RESUME_FLOW_TASK = "resume-flow";
const CODE = "invalid_input";
/** How long a process goes by what it last read, so that a step costs no query. */
const KNOWN_FOR_MS = 500;
const FINISH_RESUMING_AFTER_MS = 10_000;

export interface PausedFlow {
  flow: string;
  pausedAt: string;
  by: string | null;
  reason: string | null;
}

export interface FlowsApi {
  /**
   * From now on, no run of the flow starts a step. Steps under way finish, and new runs and answers are stored.
   * Pausing a flow that is paused changes nothing.
   */
  pause(name: string, options?: { by?: string; reason?: string }): Promise<PausedFlow>;
  /** Lets its runs go on, in the background. `runs` counts those that were held. */
  resume(name: string, options?: { by?: string }): Promise<{ flow: string; runs: number }>;
  paused(): Promise<PausedFlow[]>;
}

interface PauseRow {
  flow: string;
  at: number;
  actor: string | null;
  reason: string | null;
}

const db = queryBuilder<{ paused_flows: PauseRow }>();
const pauses = table(db, "paused_flows");
const rows = db.selectFrom("paused_flows").selectAll();
const everyPause = all(() => rows.orderBy("flow"));

/** A run is parked under this lock, so resuming either finds it parked or has already ended the pause. */
export const lockPause = one((flow: Arg<string>) => rows.where("flow", "=", flow).forUpdate());

/** Pauses and resumes flows, and tells drivers which are paused. */
export class PausedFlows implements FlowsApi {
  private known: { flows: Promise<Set<string>>; until: number } | undefined;

  /** `wake` makes a locked run running again. */
  constructor(
    private readonly foundation: Foundation,
    private readonly wake: (tx: Transaction, row: RunRow) => void,
  ) {}

  async pause(name: string, options: { by?: string; reason?: string } = {}): Promise<PausedFlow> {
    const { store, clock, audit, limits } = this.foundation;
    refuseUnknownKeys(options, ["by", "reason"], "The options of pause", CODE);
    const { flow, actor } = checked(name, options.by);
    const { reason = null } = options;
    if (reason !== null && typeof reason !== "string") throw new HandraiseError(CODE, "reason must be text.");
    checkTextSize(reason ?? "", "The reason", "reply", limits);
    const row = await store.transaction(async (tx) => {
      const wanted = { flow, at: clock.now(), actor, reason: JSON.stringify(reason) };
      if (!(await pauses.tryInsert(tx, wanted))) return (await lockPause(tx, flow)) ?? wanted;
      audit.append(tx, { type: "flow.paused", actor, data: { flow, reason } });
      return wanted;
    });
    this.forget();
    return toPausedFlow(row);
  }

  async resume(name: string, options: { by?: string } = {}): Promise<{ flow: string; runs: number }> {
    const { store, clock, audit, jobs } = this.foundation;
    refuseUnknownKeys(options, ["by"], "The options of resume", CODE);
    const { flow, actor } = checked(name, options.by);
    await store.transaction(async (tx) => {
      if (!(await lockPause(tx, flow))) {
        const hint = didYouMean(
          flow,
          (await everyPause(tx)).map((row) => row.flow),
        );
        throw new HandraiseError("wrong_status", `The flow "${flow}" is not paused.${hint}`);
      }
      pauses.delete(tx, { flow });
      audit.append(tx, { type: "flow.resumed", actor, data: { flow } });
      // The runs are woken in several commits, and this job wakes the rest if the process dies among them.
      const runAt = clock.now() + FINISH_RESUMING_AFTER_MS;
      jobs.enqueue(tx, { task: RESUME_FLOW_TASK, key: `${RESUME_FLOW_TASK}:${flow}`, payload: flow, runAt });
    });
    this.forget();
    return { flow, runs: await this.wakeHeldRuns(flow) };
  }

  async paused(): Promise<PausedFlow[]> {
    return (await everyPause(this.foundation.store)).map(toPausedFlow);
  }

  /** Gives how many there were. If the flow has been paused again, they only park once more. */
  async wakeHeldRuns(flow: string): Promise<number> {
    const { store } = this.foundation;
    const wake = (id: string): Promise<boolean> =>
      store.transaction(async (tx) => {
        const row = await lockRun(tx, id);
        if (row?.status !== "waiting" || !isHeld(row)) return false;
        this.wake(tx, row);
        return true;
      });
    let count = 0;
    for await (const page of pagesAfter((after) => runsOfFlow(store, flow, "waiting", after))) {
      count += (await Promise.all(page.filter(isHeld).map(({ id }) => wake(id)))).filter(Boolean).length;
    }
    return count;
  }

  /** As of a moment ago. */
  async isPaused(flow: string): Promise<boolean> {
    if (!this.known || performance.now() > this.known.until) {
      const flows = this.paused().then((paused) => new Set(paused.map((each) => each.flow)));
      flows.catch(() => this.forget());
      this.known = { flows, until: performance.now() + KNOWN_FOR_MS };
    }
    return (await this.known.flows).has(flow);
  }

  forget(): void {
    this.known = undefined;
  }
}

function isHeld({ head }: Pick<RunRow, "head">): boolean {
  return (JSON.parse(head) as Head).isPaused === true;
}

function checked(name: string, by: string | undefined): { flow: string; actor: string | null } {
  return { flow: checkName(name, "The flow's name", CODE), actor: by === undefined ? null : checkName(by, "by", CODE) };
}

function toPausedFlow({ flow, at, actor, reason }: PauseRow): PausedFlow {
  return { flow, pausedAt: isoTime(at), by: actor, reason: JSON.parse(reason ?? "null") };
}
