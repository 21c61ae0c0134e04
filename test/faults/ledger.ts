import { appendFileSync, closeSync, openSync, readSync } from "node:fs";

/**
 * `effect`: a step began. `fault`: a worker was killed or frozen. `thaw`: it is about to be woken. `awake`: it noticed.
 * `hang`: a message went to the endpoint that never replies. `outage`: the database goes away, or is back.
 */
export interface Entry {
  type: "effect" | "fault" | "thaw" | "awake" | "hang" | "outage" | "log";
  worker: string;
  at: number;
  run?: string;
  step?: string;
  key?: string;
  token?: string;
  signal?: string;
  /** A named fault point, "random", or "poison" where the poison run killed it. */
  point?: string;
  message?: string;
}

/** The world outside the store: one file that every process appends to, so its order is the order of events. */
export class Ledger {
  private readonly entries: Entry[] = [];
  private readonly file: number;
  private unfinished = "";

  constructor(readonly path: string) {
    appendFileSync(path, "");
    this.file = openSync(path, "r");
  }

  note(entry: Omit<Entry, "at">) {
    appendFileSync(this.path, `${JSON.stringify({ ...entry, at: Date.now() })}\n`);
  }

  read() {
    const buffer = Buffer.allocUnsafe(65_536);
    for (let size = readSync(this.file, buffer); size > 0; size = readSync(this.file, buffer)) {
      const lines = (this.unfinished + buffer.toString("latin1", 0, size)).split("\n");
      this.unfinished = lines.pop() ?? "";
      // A kill can cut a line at a page's edge, and the next line then follows on from the stump.
      for (const line of lines) this.entries.push(JSON.parse(line.slice(line.lastIndexOf('{"type"'))));
    }
    return this.entries;
  }

  close() {
    closeSync(this.file);
  }
}
