import type { Connections } from "./connections.js";
import type { Result, Statement } from "./session.js";

const MOST_PER_FLIGHT = 32;

interface Read extends Statement {
  resolve(rows: unknown[] | Promise<unknown[]>): void;
}

/** Reads that begin in one turn of the event loop share a round trip, which costs both sides more than most reads do. */
export class SharedReads {
  private readonly queue: Read[] = [];

  constructor(private readonly connections: Connections) {}

  read<Row>(sql: string, params: Statement["params"]): Promise<Row[]> {
    if (this.queue.length === 0) setImmediate(() => this.flush());
    return new Promise<unknown[]>((resolve) => {
      this.queue.push({ sql, params, resolve });
    }) as Promise<Row[]>;
  }

  /** Sends what is queued without waiting for the turn to end. */
  flush(): void {
    while (this.queue.length > 0) void this.send(this.queue.splice(0, MOST_PER_FLIGHT));
  }

  /** If the batch fails, each read is sent again alone, so that one bad read does not fail the rest. */
  private async send(reads: readonly Read[]): Promise<void> {
    const results = reads.length > 1 ? await this.together(reads).catch(() => []) : [];
    for (const [index, { sql, params, resolve }] of reads.entries()) {
      resolve(results[index]?.rows ?? this.connections.query(sql, params));
    }
  }

  private async together(reads: readonly Read[]): Promise<Result[]> {
    const session = await this.connections.session();
    try {
      return await session.send(reads);
    } finally {
      session.release();
    }
  }
}
