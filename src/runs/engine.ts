import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { decodeValue } from "../base/values.js";
import type { QuestionChange } from "../questions/change.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Share } from "../store/shares.js";
import { Driver, type StoppedRun } from "./driver.js";
import type { Emitter } from "./emitter.js";
import type { HeldRuns } from "./held-runs.js";
import { writeEntries } from "./journal.js";
import type { Program } from "./program.js";
import type { Programs } from "./programs.js";
import { type Quarantine, withCrash } from "./quarantine.js";
import type { RunHost, RunServices } from "./run-host.js";
import type { NewRun } from "./run-progress.js";
import { findRun, insertRun, lockRun, type RunRow, saveMail, updateRun } from "./run-table.js";
import { reportRun } from "./spans.js";
import type { View } from "./view.js";

/** How soon another process checks that the process holding a run is still alive. */
const CHECK_ON_HOLDER_MS = 2000;
const HEARTBEAT_MS = 500;
const DISCOVER_EVERY_MS = 2000;

/**
 * Decides which process holds each run, and starts a driver for those that this one holds. Each tenant has an
 * engine, and `start`, `finishHeld` and `stop` of any one are for the whole process.
 */
export class Engine implements RunHost {
  readonly quarantine: Quarantine;
  readonly replayedAsks: RunHost["replayedAsks"];

  /** `services` is a function because they are built after the engine, which observes their questions. */
  constructor(
    readonly foundation: Foundation,
    private readonly runs: HeldRuns,
    readonly programs: Programs,
    readonly emitter: Emitter,
    readonly services: () => RunServices,
  ) {
    this.quarantine = runs.quarantine;
    this.replayedAsks = runs.replayedAsks;
  }

  /** Tells a run that one of its questions is settled. */
  observe(tx: Transaction, { type, question }: QuestionChange): Promise<void> | undefined {
    if (type !== "settled" || question.runId === null) return undefined;
    return this.sendMail(tx, question.runId, question.id, question);
  }

  async start(): Promise<void> {
    const beat = (): void => {
      for (const { driver } of this.runs.byId.values()) driver.keepAlive(HEARTBEAT_MS);
    };
    this.runs.timers.push(setInterval(beat, HEARTBEAT_MS).unref());
    if (this.foundation.jobs.mode !== "all") return;
    await this.programs.discover();
    // A fault here is reported by the jobs, which use the same store.
    this.runs.timers.push(setInterval(() => this.programs.discover().catch(() => {}), DISCOVER_EVERY_MS).unref());
  }

  /** Stores a new run and starts it. Returns false when another run has its key. */
  async insert(tx: Transaction, { row: planned, program, entries, view, span }: NewRun): Promise<boolean> {
    const isHere = this.foundation.jobs.mode !== "none";
    const row = isHere ? this.withLease(planned) : planned;
    if (!(await insertRun(tx, row))) return false;
    writeEntries(tx, row.id, entries);
    this.foundation.audit.append(tx, { type: "run.started", runId: row.id, actor: row.owner });
    tx.afterCommit(() => this.emitter.emit("run.started", () => ({ runId: row.id, flow: row.flow })));
    if (span) tx.afterCommit(() => span.end());
    this.dispatch(tx, row, { program, view });
    return true;
  }

  /** Makes a locked run running again, here if this process can, and otherwise wherever its job is taken. */
  wake(tx: Transaction, stopped: RunRow, question?: StoredQuestion): void {
    const { jobs, clock } = this.foundation;
    const running: RunRow = { ...stopped, status: "running", wakes_at: null, error: null, updated_at: clock.now() };
    const canRun = this.programs.mayRun(running);
    const hasRoom = jobs.mode === "caused" || (jobs.mode === "all" && this.runs.places.hasRoom(this.shareOf(running)));
    const row = canRun && hasRoom ? this.withLease(running) : { ...running, holder: null, fence: running.fence + 1 };
    updateRun(tx, row);
    this.dispatch(tx, row, {}, question);
    if (!canRun && jobs.mode === "all") {
      const message = `This process does not have the flow "${row.flow}". Its answers are stored, and its runs are left to a process that has it.`;
      tx.afterCommit(() => this.reportOnce(row, message));
    }
  }

  /** Schedules, emits and records what follows when a run waits, completes, fails or is cancelled. */
  async onStopped(tx: Transaction, row: RunRow): Promise<void> {
    const { id: runId, flow, status } = row;
    if (row.wakes_at === null) tx.dequeue(jobKey(row));
    else this.schedule(tx, row, row.wakes_at);
    const error = JSON.parse(row.error ?? "null");
    tx.afterCommit(() => {
      const output = (): unknown => decodeValue(row.output ?? "null");
      if (status === "completed") this.emitter.emit("run.completed", () => ({ runId, flow, output: output() }));
      else if (status === "failed") this.emitter.emit("run.failed", () => ({ runId, flow, error }));
      else this.emitter.emit(status === "waiting" ? "run.waiting" : "run.cancelled", () => ({ runId, flow }));
    });
    if (status === "waiting") return;
    reportRun(tx, row);
    if (status !== "cancelled") {
      const data = error ? { code: error.code, step: error.step } : undefined;
      this.foundation.audit.append(tx, { type: `run.${status}`, runId, data });
    }
    await this.services().onRunEnded(tx, row);
    if (row.parent_id !== null) await this.sendMail(tx, row.parent_id, runId);
  }

  /** Takes a run over if it is due and no live process holds it. Throws `flow_unavailable` if it could not be run here. */
  async takeOver(known: RunRow): Promise<void> {
    const { store, clock } = this.foundation;
    const program = await this.programs.forRun(known);
    await store.transaction(async (tx) => {
      const row = await lockRun(tx, known.id);
      if (!row) return;
      if (this.needsWorker(row) && this.foundation.jobs.mode !== "none") {
        const found = row.holder === null ? row : withCrash(row);
        const taken = this.withLease({ ...found, status: "running", wakes_at: null, updated_at: clock.now() });
        updateRun(tx, taken);
        if (row.holder !== null) this.foundation.audit.append(tx, { type: "run.recovered", runId: row.id });
        this.dispatch(tx, taken, { program });
      } else this.keepScheduled(tx, row);
    });
  }

  /** Whether the run should be executing and no live process is executing it. */
  needsWorker({ id, status, wakes_at, holder, lease_until }: RunRow): boolean {
    const now = this.foundation.clock.now();
    if (status === "waiting") return wakes_at !== null && wakes_at <= now;
    if (status !== "running") return false;
    if (holder === this.runs.holder.id && this.runs.byId.has(id)) return false;
    return holder === null || !this.runs.holder.isAlive(holder, lease_until ?? 0, now);
  }

  /** A promise of the work that this process is doing on a run or its children, if there is any. */
  activeWork(rootId: string): Promise<StoppedRun | undefined> | undefined {
    const own = this.runs.byId.get(rootId);
    if (own) return own.done;
    for (const { driver, done } of this.runs.byId.values()) if (driver.row.root_id === rootId) return done;
    return this.foundation.jobs.holding(rootId)?.then(() => undefined);
  }

  /** The row of a run of this tenant's that this process is executing. */
  held(id: string): RunRow | undefined {
    const run = this.runs.byId.get(id);
    return run?.tenant === this.foundation.store.tenant ? run?.driver.row : undefined;
  }

  /** Resolves when the runs held here have stopped. Returns whether there were any. */
  async finishHeld(): Promise<boolean> {
    const hadWork = this.runs.byId.size > 0;
    while (this.runs.byId.size > 0) await Promise.allSettled([...this.runs.byId.values()].map(({ done }) => done));
    return hadWork;
  }

  drop(id: string, reason: HandraiseError): void {
    this.runs.byId.get(id)?.driver.drop(reason);
  }

  /** Aborts the steps still under way, and frees their runs for other processes. */
  async stop(): Promise<void> {
    this.runs.isStopped = true;
    for (const timer of this.runs.timers) clearInterval(timer);
    const held = [...this.runs.byId.values()];
    for (const { driver } of held) driver.drop(new HandraiseError("closed", "The hub is closing."));
    await Promise.all(held.map(({ release }) => release()));
  }

  /** The run's job. It reschedules itself under the run's lock: returning `againAt` could overwrite a newer job. */
  async runJob(id: string): Promise<undefined> {
    const { store } = this.foundation;
    const row = await findRun(store, id);
    if (!row) return;
    const wasHeld = this.runs.byId.has(id);
    try {
      await this.takeOver(row);
    } catch (error) {
      if (!isHandraiseError(error, "flow_unavailable")) throw error;
      this.reportOnce(row, error.message);
      await store.transaction(async (tx) => this.keepScheduled(tx, (await lockRun(tx, id)) ?? row));
    }
    if (!wasHeld) await this.runs.byId.get(id)?.driver.whenIdle();
  }

  /** Tells a run that a question or a child run of it has ended. */
  private async sendMail(tx: Transaction, runId: string, id: string, question?: StoredQuestion): Promise<void> {
    const row = await lockRun(tx, runId);
    if (!row || row.status === "completed" || row.status === "cancelled") return;
    const mail = row.mail + id;
    if (row.status === "waiting") return this.wake(tx, { ...row, mail }, question);
    saveMail(tx, runId, mail);
    tx.afterCommit(() => this.runs.byId.get(runId)?.driver.receiveMail(mail, question));
  }

  private withLease(row: RunRow): RunRow {
    const { clock, store } = this.foundation;
    return { ...row, holder: this.runs.holder.id, lease_until: clock.now() + store.leaseMs, fence: row.fence + 1 };
  }

  /** If this process holds the run, it starts after the commit, and the job only recovers it after a crash. */
  private dispatch(
    tx: Transaction,
    row: RunRow,
    known: { program?: Program; view?: View },
    question?: StoredQuestion,
  ): void {
    const isHere = row.holder === this.runs.holder.id;
    this.schedule(tx, row, this.foundation.clock.now() + (isHere ? CHECK_ON_HOLDER_MS : 0));
    if (isHere) tx.afterCommit(() => this.launch(row, known, question));
  }

  private keepScheduled(tx: Transaction, row: RunRow): void {
    const now = this.foundation.clock.now();
    const soon = now + CHECK_ON_HOLDER_MS;
    // A lease that is running out is looked at as it ends, and not up to one interval later.
    const leaseEnd = row.lease_until !== null && row.lease_until > now ? row.lease_until : soon;
    if (row.status === "running") this.schedule(tx, row, Math.min(soon, leaseEnd));
    else if (row.wakes_at !== null) this.schedule(tx, row, this.needsWorker(row) ? soon : row.wakes_at);
  }

  private schedule(tx: Transaction, row: RunRow, runAt: number): void {
    const { task, scope } = this.shareOf(row);
    tx.enqueue({ task, scope, key: jobKey(row), payload: row.id, runAt, failures: 0 });
  }

  private launch(row: RunRow, known: { program?: Program; view?: View }, question?: StoredQuestion): void {
    if (this.runs.isStopped) {
      // A commit that was under way as the hub closed took the lease.
      void this.release(row, 0);
      return;
    }
    const driver = new Driver(this, row);
    driver.receiveMail("", question);
    const drive = async (): Promise<StoppedRun | undefined> => {
      try {
        const view = await driver.drive({ program: known.program, view: known.view ?? this.runs.views.take(row.id) });
        if (view && driver.row.status === "waiting") this.runs.views.put(row.id, view, view.size);
        return driver.stoppedRun();
      } catch (error) {
        await this.release(driver.row, isHandraiseError(error, "flow_unavailable") ? 0 : CHECK_ON_HOLDER_MS);
        throw error;
      } finally {
        this.runs.places.free(this.shareOf(row));
        if (this.runs.byId.get(row.id)?.driver === driver) this.runs.byId.delete(row.id);
      }
    };
    // Deferred, so that no step runs inside the store's commit callbacks.
    const done = Promise.resolve().then(drive);
    this.runs.places.take(this.shareOf(row));
    const { tenant } = this.foundation.store;
    this.runs.byId.set(row.id, { tenant, driver, done, release: () => this.release(driver.row, 0) });
    done.catch((error: unknown) => {
      const isKnown = isHandraiseError(error, "closed") || isHandraiseError(error, "flow_unavailable");
      if (!isKnown)
        this.foundation.log.error(
          { runId: row.id },
          `Run ${row.id} was interrupted and will be resumed: ${messageOf(error)}`,
        );
    });
  }

  /** Gives up the lease, retrying until it can: while this process lives, others on its machine will not take the run. */
  private async release(held: RunRow, delay: number): Promise<void> {
    const { store, clock } = this.foundation;
    const releasing = store.transaction(async (tx) => {
      const row = await lockRun(tx, held.id);
      if (row?.fence !== held.fence || row.status !== "running") return;
      updateRun(tx, { ...row, holder: null, lease_until: null, fence: row.fence + 1 });
      this.schedule(tx, row, clock.now() + delay);
    });
    await releasing.catch(() => {
      if (!this.runs.isStopped) setTimeout(() => this.release(held, 0), HEARTBEAT_MS).unref();
    });
  }

  private shareOf({ flow }: RunRow): Share {
    return { task: runTask(flow), scope: this.foundation.store.tenant };
  }

  private reportOnce({ id, flow }: RunRow, message: string): void {
    if (!this.runs.reported.has(flow)) this.foundation.log.warn({ runId: id, flow }, message);
    this.runs.reported.add(flow);
  }
}

/** Each flow is a task of its own, so that a process takes only the runs that it can continue. */
export function runTask(flow: string): string {
  return `run:${flow}`;
}

function jobKey({ id }: RunRow): string {
  return `run:${id}`;
}
