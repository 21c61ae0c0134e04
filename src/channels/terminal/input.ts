import { createInterface, type Interface } from "node:readline";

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
      this.unread.push(line.replace(/^\ufeff/, ""));
      this.wake();
    });
    this.reader.on("close", end).on("error", end);
  }
}
