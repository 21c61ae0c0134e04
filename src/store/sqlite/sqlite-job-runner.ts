import { randomUUID } from "node:crypto";
import type { Job, JobRunner, JobRunnerOptions, Store } from "../contract.js";
import { Places, type Share } from "../shares.js";
import { dueShares } from "./due-shares.js";

const EXTEND_CLAIMS_MS = 1000;
const RETRY_AFTER_FAULT_MS = 1000;

const DUE_OF_SHARE = `SELECT key, task, scope, payload, run_at, failed_tries AS failures FROM jobs
  WHERE task = ? AND scope = ? AND run_at <= ? ORDER BY run_at LIMIT ?`;

interface JobRow {
  key: string;
  task: string;
  scope: string;
  payload: string;
  run_at: number;
  failures: number;
}

/** Claiming a job moves its time one lease ahead, so the job of a process that dies simply falls due again. */
export class SqliteJobRunner implements JobRunner {
  private readonly running = new Map<string, { key: string; done: Promise<void> }>();
  private readonly extender = setInterval(() => this.extendClaims(), EXTEND_CLAIMS_MS).unref();
  private readonly places: Places;
  private timer: { at: number; cancel(): void } | undefined;
  private taking: Promise<void> = Promise.resolve();
  private refreshQueued = false;
  private stopped = false;

  constructor(
    private readonly store: Store,
    private readonly options: JobRunnerOptions,
  ) {
    this.places = new Places(options.concurrency);
    this.refresh();
  }

  refresh(): void {
    if (this.refreshQueued) return;
    this.refreshQueued = true;
    this.taking = this.taking.then(() => {
      this.refreshQueued = false;
      return this.takeDue();
    });
  }

  /** Sets the timer for a job that this process has enqueued. */
  expect(job: Job): void {
    this.wakeAt(job.runAt);
  }

  async runDue(): Promise<void> {
    for (;;) {
      this.refresh();
      await this.taking;
      if (this.running.size === 0) return;
      await Promise.all([...this.running.values()].map(({ done }) => done));
    }
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.timer?.cancel();
    await this.taking;
    await Promise.all([...this.running.values()].map(({ done }) => done));
    clearInterval(this.extender);
  }

  private wakeAt(at: number): void {
    if (this.stopped || (this.timer && this.timer.at <= at)) return;
    this.timer?.cancel();
    const cancel = this.store.clock.at(at, () => {
      this.timer = undefined;
      return this.runDue();
    });
    this.timer = { at, cancel };
  }

  private async takeDue(): Promise<void> {
    try {
      while (!this.stopped) {
        const { due, nextAt } = await dueShares(this.store, this.options.tasks(), this.places, this.store.clock.now());
        if (due.length > 0) await this.claim(due);
        else return Number.isFinite(nextAt) ? this.wakeAt(nextAt) : undefined;
      }
    } catch (error) {
      if (this.stopped) return;
      this.options.onError(error);
      this.wakeAt(this.store.clock.now() + RETRY_AFTER_FAULT_MS);
    }
  }

  private async claim(shares: readonly Share[]): Promise<void> {
    const claim = randomUUID();
    const now = this.store.clock.now();
    // Every share gets a part of each commit, so that none waits for the backlog of another.
    const jobsEach = Math.ceil(this.options.concurrency / shares.length);
    const rows: JobRow[] = [];
    try {
      await this.store.transaction(async (tx) => {
        for (const { task, scope = "" } of shares) {
          for (const row of await tx.all<JobRow>(DUE_OF_SHARE, [task, scope, now, jobsEach])) {
            if (!this.places.hasRoom(row)) break;
            this.places.take(row);
            rows.push(row);
            const until = now + this.store.leaseMs;
            tx.write("UPDATE jobs SET claim = ? || key, run_at = ? WHERE key = ?", [claim, until, row.key]);
          }
        }
      });
    } catch (error) {
      for (const row of rows) this.places.free(row);
      throw error;
    }
    rows.sort((a, b) => a.run_at - b.run_at);
    for (const row of rows) this.running.set(claim + row.key, { key: row.key, done: this.run(row, claim + row.key) });
  }

  private async run({ key, task, scope, payload, run_at, failures }: JobRow, claim: string): Promise<void> {
    const share = scope === "" ? { task } : { task, scope };
    await this.options.run({ ...share, key, payload: JSON.parse(payload), runAt: run_at, failures });
    await this.store
      .transaction(async (tx) => tx.write("DELETE FROM jobs WHERE key = ? AND claim = ?", [key, claim]))
      .catch(this.options.onError);
    this.running.delete(claim);
    this.places.free(share);
    this.refresh();
  }

  private extendClaims(): void {
    if (this.running.size === 0) return;
    const until = this.store.clock.now() + this.store.leaseMs;
    this.store
      .transaction(async (tx) => {
        for (const [claim, { key }] of this.running) {
          tx.write("UPDATE jobs SET run_at = ? WHERE key = ? AND claim = ?", [until, key, claim]);
        }
      })
      .catch(this.options.onError);
  }
}
