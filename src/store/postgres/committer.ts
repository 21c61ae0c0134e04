import { setImmediate as nextTurn } from "node:timers/promises";
import type { Transaction } from "../contract.js";
import { reachFaultPoint } from "../fault-points.js";
import { type Connections, isLost, PATIENCE_MS, pause } from "./connections.js";
import type { Notice } from "./notices.js";
import { isContention, outcomeUnknown } from "./postgres-errors.js";
import { PostgresTransaction } from "./postgres-transaction.js";
import { type Session, StatementFailure } from "./session.js";
import { SharedCommit } from "./shared-commit.js";

/** Commits under way at once. The rest of the pool's ten connections are for reads, jobs and callers that run alone. */
const MOST_LANES = 4;
const MOST_PER_COMMIT = 64;
/**
 * On a slow line the rest wait for the next commit, so that those who went first do not hold their locks for long.
 * A small batch gets more time, since more commits would only slow a busy machine further.
 */
const TAKE_TURNS_FOR_MS = { small: 250, large: 40 };
const LARGE_FROM = 16;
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

/** Nothing was saved for these callers. */
interface Setback {
  error: unknown;
  batch: Queued[];
  culprit?: Queued;
}

/**
 * Callers take turns in one database transaction and share its wait for the disk. While it waits for the database,
 * another lane takes the callers that are left. There are no savepoints: when one spoils the transaction it is run
 * again alone, where it may keep trying for a lock, and the rest start over without it.
 */
export class Committer {
  private readonly queue: Queued[] = [];
  private readonly lockHolders = new Map<string, SharedCommit>();
  /** The lanes, and the callers that are neither in a lane nor in the queue. */
  private readonly busy = new Set<Promise<void>>();
  private lanes = 0;
  private isLaneStarting = false;

  constructor(
    private readonly connections: Connections,
    private readonly committed: (notice: Notice) => void,
  ) {}

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.queue.push({ work, resolve, reject });
      this.startLane();
    });
  }

  async idle(): Promise<void> {
    while (this.busy.size > 0) await Promise.all(this.busy);
  }

  private track(work: Promise<void>): void {
    const done = work.finally(() => this.busy.delete(done));
    this.busy.add(done);
  }

  /** One in each turn of the event loop, so that callers who need no round trip of their own all share the first. */
  private startLane(): void {
    if (this.isLaneStarting || this.lanes >= MOST_LANES || this.queue.length === 0) return;
    this.isLaneStarting = true;
    this.lanes++;
    this.track(this.runLane());
  }

  private async runLane(): Promise<void> {
    await nextTurn();
    this.isLaneStarting = false;
    if (this.queue.length > 0) {
      const attempting = this.attempt(this.queue, LOCK_TIMEOUT_MS);
      this.startLane();
      const setback = await attempting;
      if (setback) await this.recoverFrom(setback);
    }
    this.lanes--;
    this.startLane();
  }

  private async recoverFrom({ error, batch, culprit }: Setback): Promise<void> {
    if (isLost(error)) {
      const waiting = [...batch, ...this.queue.splice(0)].filter((queued) => this.mayRetry(queued, error));
      await pause();
      for (const queued of waiting) this.queue.push(queued);
    } else if (batch.length === 1 && !isContended(error)) {
      batch[0]?.reject(this.connections.explain(error));
    } else {
      for (const queued of culprit ? [culprit] : batch) this.track(this.runAlone(queued));
      if (culprit) this.queue.unshift(...batch.filter((queued) => queued !== culprit));
    }
  }

  private async runAlone(queued: Queued): Promise<void> {
    queued.giveUpAt ??= performance.now() + PATIENCE_MS;
    for (;;) {
      const setback = await this.attempt([queued], Math.round(LOCK_TIMEOUT_MS * (1 + 3 * Math.random())));
      if (!setback?.batch.length || !this.mayRetry(queued, setback.error)) return;
      await pause();
    }
  }

  private async requeueAfter(holder: SharedCommit, queued: Queued): Promise<void> {
    await holder.ended;
    this.queue.push(queued);
    this.startLane();
  }

  /** If it may not, its caller is told why. */
  private mayRetry(queued: Queued, error: unknown): boolean {
    queued.giveUpAt ??= performance.now() + PATIENCE_MS;
    if ((isLost(error) || isContended(error)) && performance.now() < queued.giveUpAt) return true;
    queued.reject(this.connections.explain(error));
    return false;
  }

  /** Takes callers from the front of `waiting`. It either answers them, or saves nothing and says what went wrong. */
  private async attempt(waiting: Queued[], lockTimeoutMs: number): Promise<Setback | undefined> {
    let session: Session;
    try {
      session = await this.connections.session("write");
    } catch (error) {
      return { error, batch: waiting.splice(0, MOST_PER_COMMIT) };
    }
    const commit = new SharedCommit(session, lockTimeoutMs, this.lockHolders);
    const attempts: Attempt[] = [];
    const began = performance.now();
    let current: Attempt | undefined;
    let setback: Setback | undefined;
    try {
      for (let queued = waiting.shift(); queued; queued = waiting.shift()) {
        current = { queued, tx: new PostgresTransaction(commit, queued.giveUpAt === undefined) };
        attempts.push(current);
        await takeTurn(current, commit);
        if (current.tx.blockedBy) {
          attempts.pop();
          this.track(this.requeueAfter(current.tx.blockedBy, queued));
        }
        const allowedMs = TAKE_TURNS_FOR_MS[attempts.length < LARGE_FROM ? "small" : "large"];
        if (attempts.length === MOST_PER_COMMIT || performance.now() - began > allowedMs) break;
      }
      current = undefined;
      reachFaultPoint("before-commit", () => commit.eventTypes());
      await commit.commit();
    } catch (error) {
      await commit.rollBack();
      const culprit = (commit.failure ? attempts.find(({ tx }) => tx === commit.culprit) : current)?.queued;
      setback = { error, batch: attempts.map(({ queued }) => queued), culprit };
    }
    commit.end();
    if (setback) {
      // A server that goes down in mid-commit may first send an error of any kind, such as a full disk.
      if (!session.isBroken || commit.number === undefined) return setback;
      try {
        if (!(await this.wasCommitted(commit))) return setback;
      } catch (error) {
        for (const queued of setback.batch) queued.reject(outcomeUnknown(error, this.connections.address.shown));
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
  const { queued, tx } = attempt;
  try {
    attempt.outcome = { value: await queued.work(tx) };
    if (!tx.blockedBy) commit.accept(tx);
  } catch (error) {
    if (tx.hasWritten) throw commit.failure ?? error;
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
