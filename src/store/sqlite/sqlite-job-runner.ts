import { randomUUID } from "node:crypto";
import type { Job, JobRunner, JobRunnerOptions, Store } from "../contract.js";

const EXTEND_CLAIMS_MS = 1000;
const RETRY_AFTER_FAULT_MS = 1000;

interface JobRow {
  key: string;
  task: string;
  payload: string;
  run_at: number;
  failures: number;
}

/** Claiming a job moves its time one lease ahead, so the job of a process that dies simply falls due again. */
export class SqliteJobRunner implements JobRunner {
  private readonly running = new Map<string, { key: string; done: Promise<void> }>();
  private readonly extender = setInterval(() => this.extendClaims(), EXTEND_CLAIMS_MS).unref();
  private timer: { at: number; cancel(): void } | undefined;
  private taking: Promise<void> = Promise.resolve();
  private refreshQueued = false;
  private stopped = false;

  constructor(
    private readonly store: Store,
    private readonly options: JobRunnerOptions,
  ) {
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
      while (!this.stopped && this.running.size < this.options.concurrency) {
        const tasks = JSON.stringify(this.options.tasks());
        const next = await this.store.get<{ at: number | null }>(
          "SELECT min((SELECT min(run_at) FROM jobs WHERE task = value)) AS at FROM json_each(?)",
          [tasks],
        );
        if (next?.at == null) return;
        if (next.at > this.store.clock.now()) return this.wakeAt(next.at);
        await this.claim(tasks);
      }
    } catch (error) {
      if (this.stopped) return;
      this.options.onError(error);
      this.wakeAt(this.store.clock.now() + RETRY_AFTER_FAULT_MS);
    }
  }

  private async claim(tasks: string): Promise<void> {
    const claim = randomUUID();
    const now = this.store.clock.now();
    const rows = await this.store.transaction(async (tx) => {
      const due = await tx.all<JobRow>(
        `SELECT key, task, payload, run_at, failures FROM jobs
         WHERE ${tx.dialect.inList("task", "text")} AND run_at <= ? ORDER BY run_at LIMIT ?`,
        [tasks, now, this.options.concurrency - this.running.size],
      );
      for (const { key } of due) {
        tx.write("UPDATE jobs SET claim = ? || key, run_at = ? WHERE key = ?", [claim, now + this.store.leaseMs, key]);
      }
      return due;
    });
    for (const row of rows) this.running.set(claim + row.key, { key: row.key, done: this.run(row, claim + row.key) });
  }

  private async run({ key, task, payload, run_at, failures }: JobRow, claim: string): Promise<void> {
    await this.options.run({ key, task, payload: JSON.parse(payload), runAt: run_at, failures });
    await this.store
      .transaction(async (tx) => tx.write("DELETE FROM jobs WHERE key = ? AND claim = ?", [key, claim]))
      .catch(this.options.onError);
    this.running.delete(claim);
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
