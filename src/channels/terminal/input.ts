import { createInterface, type Interface } from "node:readline";
import { HandraiseError } from "../../base/errors.js";
import { MOST } from "../../base/fixed-limits.js";
import { formatBytes } from "../../base/limits.js";

export interface TerminalStreams {
  input: NodeJS.ReadableStream & { isTTY?: boolean; unref?(): void; ref?(): void };
  output: NodeJS.WritableStream & { isTTY?: boolean };
}

/** Input that arrives within this time was not typed key by key. */
export const SETTLE_MS = 25;

/** Where replies come from. */
export interface Input {
  readonly isInteractive: boolean;
  /** Undefined at the end of input, or when the signal aborts. */
  line(prompt: string, signal: AbortSignal): Promise<string | undefined>;
  /** Drops what was typed while no prompt was showing, so that it cannot answer a question not yet seen. */
  discardTypedAhead(): Promise<void>;
}

/** Whole lines, from a pipe or from a terminal that does its own line editing. */
export class LineInput implements Input {
  readonly isInteractive: boolean;
  private readonly unread: string[] = [];
  private reader: Interface | undefined;
  private wake = (): void => {};
  private hasEnded = false;
  private lineLength = 0;

  constructor(private readonly streams: TerminalStreams) {
    this.isInteractive = streams.input.isTTY === true;
  }

  async line(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.isInteractive) this.streams.output.write(prompt);
    const wake = (): void => this.wake();
    signal.addEventListener("abort", wake);
    try {
      while (this.unread.length === 0 && !this.hasEnded && !signal.aborted) {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
          this.listen();
        });
      }
      if (this.unread.length === 0 && this.lineLength > MOST.line) {
        const message = `A line of the input is over the limit of ${formatBytes(MOST.line)}. Nothing of it was used.`;
        throw new HandraiseError("too_large", message, { details: { limit: "line" } });
      }
      return signal.aborted ? undefined : this.unread.shift();
    } finally {
      signal.removeEventListener("abort", wake);
      // Between prompts the input belongs to an editor, and must not keep the process alive.
      this.reader?.pause();
      this.streams.input.unref?.();
    }
  }

  async discardTypedAhead(): Promise<void> {
    if (!this.isInteractive) return;
    this.listen();
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    this.unread.length = 0;
  }

  private listen(): void {
    const { input } = this.streams;
    input.ref?.();
    if (this.reader) {
      if (!this.hasEnded) this.reader.resume();
      return;
    }
    const end = (): void => {
      this.hasEnded = true;
      this.wake();
    };
    if (!input.readable) {
      end();
      return;
    }
    this.reader = createInterface({ input, terminal: false, crlfDelay: Number.POSITIVE_INFINITY });
    this.reader.on("line", (line) => {
      if (this.hasEnded) return;
      this.lineLength = 0;
      this.unread.push(line.replace(/^\ufeff/, ""));
      this.wake();
    });
    // readline would collect a line without end until memory ran out.
    input.on("data", (chunk: Buffer | string) => {
      this.lineLength += chunk.length;
      if (this.lineLength > MOST.line) this.reader?.close();
    });
    this.reader.on("close", end).on("error", end);
  }
}
