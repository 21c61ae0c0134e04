import { setImmediate as nextTurn } from "node:timers/promises";
import type { Transaction } from "../contract.js";
import { reachFaultPoint } from "../fault-points.js";
import { type Connections, isLost, PATIENCE_MS, pause, type Session, StatementFailure } from "./connections.js";
import type { Notice } from "./notices.js";
import { isContention, outcomeUnknown } from "./postgres-errors.js";
import { PostgresTransaction, SharedCommit } from "./shared-commit.js";

const MOST_PER_COMMIT = 64;
/** On a slow line the rest wait for the next commit, so that those who went first do not hold their locks for long. */
const TAKE_TURNS_FOR_MS = 250;
/** Waiting briefly for a lock and then starting over breaks a deadlock sooner than the server would, and ties up nothing. */
const LOCK_TIMEOUT_MS = 100;

interface Queued {
  work(tx: Transaction): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Set by its first setback. */
  giveUpAt?: number;
}

interface Attempt {
  queued: Queued;
  tx: PostgresTransaction;
  outcome?: { value: unknown } | { error: unknown };
}

/**
 * Callers take turns in one database transaction and share its wait for the disk. There are no savepoints: when one
 * spoils the transaction it is run again alone, where it may keep trying for a lock, and the rest start over without it.
 */
export class Committer {
  private readonly queue: Queued[] = [];
  private readonly alone = new Set<Promise<void>>();
  private draining: Promise<void> | undefined;

  constructor(
    private readonly connections: Connections,
    private readonly sender: string,
    private readonly committed: (notice: Notice) => void,
  ) {}

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.queue.push({ work, resolve, reject });
      this.draining ??= this.drain();
    });
  }

  async idle(): Promise<void> {
    while (this.draining || this.alone.size > 0) await Promise.all([this.draining, ...this.alone]);
  }

  private async drain(): Promise<void> {
    do {
      await nextTurn();
      const batch = this.queue.splice(0, MOST_PER_COMMIT);
      const setback = await this.attempt(batch, LOCK_TIMEOUT_MS);
      if (!setback) continue;
      const { error, culprit } = setback;
      if (isLost(error)) {
        const waiting = [...batch, ...this.queue.splice(0)].filter((queued) => this.mayRetry(queued, error));
        for (const queued of waiting) this.queue.push(queued);
        await pause();
      } else if (batch.length === 1 && !isContended(error)) {
        batch[0]?.reject(this.connections.explain(error));
      } else {
        for (const queued of culprit ? [culprit] : batch) this.startAlone(queued);
        if (culprit) this.queue.unshift(...batch.filter((queued) => queued !== culprit));
      }
    } while (this.queue.length > 0);
    this.draining = undefined;
  }

  private startAlone(queued: Queued): void {
    const done = this.runAlone(queued).finally(() => this.alone.delete(done));
    this.alone.add(done);
  }

  private async runAlone(queued: Queued): Promise<void> {
    queued.giveUpAt ??= performance.now() + PATIENCE_MS;
    for (;;) {
      const setback = await this.attempt([queued], Math.round(LOCK_TIMEOUT_MS * (1 + 3 * Math.random())));
      if (!setback || !this.mayRetry(queued, setback.error)) return;
      await pause();
    }
  }

  /** If it may not, its caller is told why. */
  private mayRetry(queued: Queued, error: unknown): boolean {
    queued.giveUpAt ??= performance.now() + PATIENCE_MS;
    if ((isLost(error) || isContended(error)) && performance.now() < queued.giveUpAt) return true;
    queued.reject(this.connections.explain(error));
    return false;
  }

  /** Either answers every caller, or saves nothing and says what went wrong. It may move some back into the queue. */
  private async attempt(
    batch: Queued[],
    lockTimeoutMs: number,
  ): Promise<{ error: unknown; culprit?: Queued } | undefined> {
    let session: Session;
    try {
      session = await this.connections.session();
    } catch (error) {
      return { error };
    }
    const commit = new SharedCommit(session, lockTimeoutMs);
    const attempts: Attempt[] = [];
    const lastTurnAt = performance.now() + TAKE_TURNS_FOR_MS;
    let current: Attempt | undefined;
    let setback: { error: unknown; culprit?: Queued } | undefined;
    try {
      for (const queued of batch) {
        current = { queued, tx: new PostgresTransaction(commit) };
        attempts.push(current);
        await takeTurn(current, commit);
        if (performance.now() > lastTurnAt) this.queue.unshift(...batch.splice(attempts.length));
      }
      current = undefined;
      reachFaultPoint("before-commit", () => commit.eventTypes());
      await commit.commit(this.sender);
    } catch (error) {
      await commit.rollBack();
      setback = {
        error,
        culprit: (commit.failure ? attempts.find(({ tx }) => tx === commit.culprit) : current)?.queued,
      };
    }
    session.release();
    if (setback) {
      // A server that goes down in mid-commit may first send an error of any kind, such as a full disk.
      if (!session.isSpent || commit.number === undefined) return setback;
      try {
        if (!(await this.wasCommitted(commit))) return setback;
      } catch (error) {
        for (const queued of batch) queued.reject(outcomeUnknown(error, this.connections.address.shown));
        return undefined;
      }
    }
    reachFaultPoint("after-commit", () => commit.eventTypes());
    this.committed(commit.notice);
    for (const attempt of attempts) report(attempt);
    return undefined;
  }

  /** Waits for the commit if it is still under way, and makes sure that it fails if it has yet to arrive. */
  private async wasCommitted({ session, number }: SharedCommit): Promise<boolean> {
    const [last] = await this.connections.query<{ number: number }>(
      `INSERT INTO commits (session, number, abandoned) VALUES (?, 0, true)
       ON CONFLICT (session) DO UPDATE SET abandoned = true RETURNING number`,
      [session.id],
    );
    return last?.number === number;
  }
}

function isContended(error: unknown): boolean {
  return error instanceof StatementFailure && isContention(error.cause);
}

/** Throws if the transaction cannot go on. A caller that fails before it has written anything spoils nothing. */
async function takeTurn(attempt: Attempt, commit: SharedCommit): Promise<void> {
  try {
    attempt.outcome = { value: await attempt.queued.work(attempt.tx) };
    commit.accept(attempt.tx);
  } catch (error) {
    if (attempt.tx.hasWritten) throw commit.failure ?? error;
    attempt.outcome = { error };
  }
  if (commit.failure) throw commit.failure;
}

function report({ queued, tx, outcome }: Attempt): void {
  if (!outcome || "error" in outcome) {
    queued.reject(outcome?.error);
    return;
  }
  for (const callback of tx.callbacks) callback();
  queued.resolve(outcome.value);
}
