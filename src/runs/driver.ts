import { type Deferred, deferred } from "../base/deferred.js";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { loadQuestion } from "../questions/question-table.js";
import { type StoredQuestion, toRecord } from "../questions/stored-question.js";
import { StepAttempt } from "./attempt.js";
import { type Firing, type Head, wakeTime } from "./head.js";
import { loadEntries } from "./journal.js";
import { RETRY_COMMIT_FOR_MS, retryDuringOutage } from "./outage.js";
import type { Program } from "./program.js";
import { crashError, type Trial } from "./quarantine.js";
import { commitProgress } from "./run-commit.js";
import type { RunHandle, RunHost } from "./run-host.js";
import { RunProgress } from "./run-progress.js";
import { idsIn, type RunRow } from "./run-table.js";
import type { RunStatus } from "./types.js";
import { View } from "./view.js";

/** Up to this long, the process keeps the run through a backoff, so that its caller gets the result of the retry. */
const LONGEST_BACKOFF_IN_PROCESS_MS = 30_000;

/** A run that waits or has ended, with its open questions. */
export interface StoppedRun {
  row: RunRow;
  open: StoredQuestion[];
}

/** Executes one run for as long as this process holds it: until it waits, ends or is lost. */
export class Driver implements RunHandle {
  progress!: RunProgress;
  private readonly attempts = new Map<Firing, StepAttempt>();
  private readonly inbox: string[] = [];
  private readonly received = new Set<string>();
  private readonly read = new Set<string>();
  private readonly settled = new Map<string, StoredQuestion>();
  private nextCommit: Deferred<void> | undefined;
  private waitInterrupted: Deferred<void> | undefined;
  private becameIdle: Deferred<void> | undefined;
  private mustCommit = false;
  private isCommitting = false;
  /** When this process last knew that it held the run, on the monotonic clock. */
  private confirmedAt: number;
  private renewalsBeforeLaunch = 0;
  /** Whether the flow is paused. It is looked up once for each set of steps that falls due. */
  private isPaused: boolean | undefined;
  private trial: Trial | undefined;
  private dropped: HandraiseError | undefined;
  /** All the questions that the run has asked, while its last commit asked every one of them. Otherwise unknown. */
  private questions: StoredQuestion[] | undefined;

  constructor(
    readonly host: RunHost,
    public row: RunRow,
  ) {
    this.confirmedAt = this.leaseStart();
    this.questions = row.fence === 1 ? [] : undefined;
    this.receiveMail(row.mail);
  }

  /** Resolves with the run's view when it waits or ends, and with undefined when this process lost it. */
  async drive(known: { program?: Program; view?: View }): Promise<View | undefined> {
    try {
      const program = known.program ?? (await this.host.programs.forRun(this.row));
      const head: Head = JSON.parse(this.row.head);
      head.isPaused = undefined;
      const isCurrent = known.view?.seq === head.live.reduce((most, seq) => Math.max(most, seq), 0);
      const view =
        (isCurrent && known.view) ||
        View.empty.with(await loadEntries(this.host.foundation.store, this.row.id, head.live));
      this.progress = new RunProgress(this.row.id, program, head, view, this.host);
      this.progress.output = this.row.output;
      this.trial = this.host.quarantine.trialFor(head, () => this.persist());
      while (this.row.status === "running" && !this.dropped) await this.turn();
      return this.dropped ? undefined : this.progress.view;
    } catch (error) {
      this.drop(isHandraiseError(error) ? error : new HandraiseError("internal", messageOf(error), { cause: error }));
      if (isHandraiseError(error, "aborted")) return undefined;
      throw error;
    } finally {
      this.trial?.leave();
      this.becameIdle ??= deferred();
      this.becameIdle.resolve();
    }
  }

  /** The run as last committed, which saves the caller a query. Undefined where the store may hold more. */
  stoppedRun(): StoppedRun | undefined {
    const { row, questions } = this;
    if (this.dropped || row.parent_id !== null || this.progress.program.children?.length) return undefined;
    if (row.status === "completed") return { row, open: [] };
    const isKnown = row.status === "waiting" && questions?.every(({ status }) => status === "open");
    return isKnown && questions ? { row, open: questions } : undefined;
  }

  /** Queues the ids in `mail` that are new to this driver. Passing the `question` just settled saves loading it. */
  receiveMail(mail: string, question?: StoredQuestion): void {
    if (question) this.settled.set(question.id, question);
    for (const id of idsIn(mail)) {
      if (this.received.has(id)) continue;
      this.received.add(id);
      this.inbox.push(id);
      this.interruptWait();
    }
  }

  persist(): Promise<void> {
    this.nextCommit ??= deferred();
    this.requestCommit();
    return this.nextCommit.promise;
  }

  async confirmLease(): Promise<void> {
    for (let renewals = 0; this.isLeaseInDoubt(renewals); renewals++) await this.persist();
  }

  /** Renews the lease of a run that has been busy for a while, which also finds new mail and a cancellation. */
  keepAlive(olderThanMs: number): void {
    // On a slow store, renewals requested during a commit would follow each other with no gap to start a step in.
    if (!this.isCommitting && performance.now() - this.confirmedAt >= olderThanMs) this.requestCommit();
  }

  /** Resolves when the run has stopped, or is only waiting for a timer and not for a trial. */
  whenIdle(): Promise<void> {
    this.becameIdle ??= deferred();
    this.interruptWait();
    return this.becameIdle.promise;
  }

  drop(reason: HandraiseError): void {
    this.dropped ??= reason;
    for (const attempt of this.attempts.values()) attempt.drop(reason);
    this.interruptWait();
  }

  private async turn(): Promise<void> {
    const id = this.inbox.shift();
    if (id !== undefined) return this.readMail(id);
    const { head } = this.progress;
    const now = this.host.foundation.clock.now();
    const due = head.error ? [] : head.firings.filter((firing) => !this.attempts.has(firing) && isDue(firing, now));
    const isBackingOff =
      !head.error &&
      head.firings.some(({ waits }) => waits?.backoff && (waits.until ?? 0) - now <= LONGEST_BACKOFF_IN_PROCESS_MS);
    if (due.length === 0 && this.attempts.size === 0 && !isBackingOff) return this.commit(statusWhenStopped(head));
    if (due.length > 0 && !this.mustCommit && this.isPaused === undefined) return this.lookUpPause();
    if (due.length > 0 && this.isPaused) return this.holdBack();
    if (due.length > 0 && !this.mustCommit) {
      this.mustCommit = this.isLeaseInDoubt(this.renewalsBeforeLaunch);
      this.renewalsBeforeLaunch = this.mustCommit ? this.renewalsBeforeLaunch + 1 : 0;
    }
    if (this.mustCommit) return this.commit("running");
    if (due.length === 0) return this.idle(head.error ? null : wakeTime(head));
    this.isPaused = undefined;
    if (this.trial?.isQueued) return this.idle(null);
    for (const firing of due) this.launch(firing);
  }

  private async lookUpPause(): Promise<void> {
    const lookUp = (): Promise<boolean> => this.host.services().pausedFlows.isPaused(this.row.flow);
    this.isPaused = await retryDuringOutage(lookUp, RETRY_COMMIT_FOR_MS, () => this.dropped !== undefined);
  }

  /** Lets the steps under way finish, and then parks the run. The commit finds out if the flow has just been resumed. */
  private async holdBack(): Promise<void> {
    this.isPaused = undefined;
    if (this.attempts.size > 0) return this.mustCommit ? this.commit("running") : this.idle(null);
    this.progress.head.isPaused = true;
    await this.commit("waiting");
    this.progress.head.isPaused = undefined;
    if (this.row.status === "running") this.host.services().pausedFlows.forget();
  }

  /**
   * A gate's result needs no commit before its listeners start. The decision and the order of the mail are on disk
   * already, so after a crash the same steps start again, with the same idempotency keys.
   */
  private async readMail(id: string): Promise<void> {
    const { head } = this.progress;
    const gate = head.firings.find(({ phase, question }) => phase === "review" && question === id);
    if (gate) {
      const question = this.settled.get(id) ?? (await loadQuestion(this.host.foundation.store, id));
      this.progress.review(gate, toRecord(question));
    }
    for (const firing of head.firings) if (firing.waits?.on.includes(id)) firing.waits = undefined;
    for (const attempt of this.attempts.values()) attempt.onEnded(id);
    this.settled.delete(id);
    this.read.add(id);
  }

  private launch(firing: Firing): void {
    if (this.dropped) return;
    firing.waits = undefined;
    const error = crashError(this.row, this.progress.head, firing);
    if (error) {
      this.host.foundation.log.error({ runId: this.row.id, flow: this.row.flow }, error.message);
      this.progress.fail(firing, error);
      return;
    }
    const attempt = new StepAttempt(this, firing, () => {
      this.progress.head.crashes = undefined;
      this.trial?.pass();
      this.attempts.delete(firing);
      this.requestCommit();
    });
    this.attempts.set(firing, attempt);
    attempt.start();
  }

  /** Waits for mail, the end of a step, a request to commit, or this time. */
  private async idle(time: number | null): Promise<void> {
    const cancel = time === null ? undefined : this.host.foundation.clock.at(time, () => this.whenIdle());
    // A run's job lasts until it is idle, so a run that is queued for a trial counts against `concurrency`.
    // Otherwise the process would take over more runs than it can renew leases for.
    if (this.attempts.size === 0 && !this.trial?.isQueued) {
      this.becameIdle?.resolve();
      this.becameIdle = undefined;
    }
    this.waitInterrupted = deferred();
    await this.waitInterrupted.promise;
    cancel?.();
  }

  private async commit(status: RunStatus): Promise<void> {
    const waiting = this.nextCommit;
    this.nextCommit = undefined;
    this.mustCommit = false;
    this.isCommitting = true;
    const { progress, read } = this;
    if (status !== "running") progress.head.crashes = undefined;
    const { row, asked } = await commitProgress(this.host, { row: this.row, progress, status, read });
    this.row = row;
    this.questions = this.questions?.length === 0 ? asked : undefined;
    this.isCommitting = false;
    this.confirmedAt = this.leaseStart();
    // A child run that failed and was retried ends a second time, under the same id.
    for (const id of this.read) this.received.delete(id);
    this.read.clear();
    this.receiveMail(this.row.mail);
    waiting?.resolve();
  }

  /**
   * A process that was frozen must learn that it lost the run before it starts any work. The limit grows with each
   * renewal, because on a slow store the lease is already old when its commit ends, and steps must still start.
   */
  private isLeaseInDoubt(renewals: number): boolean {
    return performance.now() - this.confirmedAt >= (this.host.foundation.store.leaseMs / 2) * (1 + renewals);
  }

  /** When the lease was written, on the monotonic clock. The process may have been frozen since. */
  private leaseStart(): number {
    const { clock, store } = this.host.foundation;
    return performance.now() - (clock.now() - ((this.row.lease_until ?? 0) - store.leaseMs));
  }

  private requestCommit(): void {
    this.mustCommit = true;
    this.interruptWait();
  }

  private interruptWait(): void {
    this.waitInterrupted?.resolve();
  }
}

function isDue({ waits, failed }: Firing, now: number): boolean {
  return failed === undefined && (waits === undefined || (waits.until !== undefined && waits.until <= now));
}

function statusWhenStopped({ error, firings }: Head): RunStatus {
  if (error) return "failed";
  return firings.length === 0 ? "completed" : "waiting";
}
