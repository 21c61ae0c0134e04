import type { Connections } from "./connections.js";
import type { Statement } from "./session.js";

const MOST_PER_FLIGHT = 32;

interface Read extends Statement {
  resolve(rows: unknown[] | Promise<unknown[]>): void;
}

/**
 * Reads that begin in one turn of the event loop share a round trip, which costs both sides more than most reads do.
 * They leave the queue only once there is a connection, so later ones do not overtake them while one is being opened.
 */
export class SharedReads {
  private readonly queue: Read[] = [];
  private isScheduled = false;

  constructor(private readonly connections: Connections) {}

  read<Row>(sql: string, params: Statement["params"]): Promise<Row[]> {
    if (!this.isScheduled) setImmediate(() => this.flush());
    this.isScheduled = true;
    return new Promise<unknown[]>((resolve) => {
      this.queue.push({ sql, params, resolve });
    }) as Promise<Row[]>;
  }

  /** Sends what is queued without waiting for the turn to end. */
  async flush(): Promise<void> {
    this.isScheduled = false;
    if (this.queue.length === 0) return;
    const session = await this.connections.session().catch(() => undefined);
    const reads = this.queue.splice(0, session ? MOST_PER_FLIGHT : this.queue.length);
    const rest = this.queue.length > 0 ? this.flush() : undefined;
    const results = reads.length > 0 ? await session?.send(reads).catch(() => undefined) : undefined;
    session?.release();
    // After a failure each is sent again alone, so that one bad read does not fail the rest.
    for (const [index, { sql, params, resolve }] of reads.entries()) {
      resolve(results?.[index]?.rows ?? this.connections.query(sql, params));
    }
    await rest;
  }
}
