import { createInterface } from "node:readline";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { ReadStream } from "node:tty";
import { type Input, SETTLE_MS, type TerminalStreams } from "./input.js";

type TtyStreams = TerminalStreams & { input: ReadStream };

export function isTty(streams: TerminalStreams): streams is TtyStreams {
  return streams.input instanceof ReadStream && streams.output.isTTY === true;
}

/**
 * A real terminal, read key by key: the arrow keys work, a line has no length limit, and a paste of several lines is one
 * reply, so that its first line cannot approve without the rest. Between prompts the terminal is left as it was found.
 */
export class TtyInput implements Input {
  readonly isInteractive = true;

  constructor(private readonly streams: TtyStreams) {}

  async line(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    const { input, output } = this.streams;
    if (signal.aborted || !input.readable) return undefined;
    const reader = createInterface({ input, output, prompt, terminal: true, historySize: 0 });
    const lines: string[] = [];
    let leave = (): void => {};
    try {
      return await new Promise<string | undefined>((resolve) => {
        leave = () => resolve(undefined);
        signal.addEventListener("abort", leave);
        reader.on("close", leave).on("error", leave);
        reader.on("SIGINT", () => {
          input.setRawMode(false);
          process.kill(process.pid, "SIGINT");
        });
        reader.on("line", async (line) => {
          const count = lines.push(line);
          reader.setPrompt("");
          await settle();
          if (lines.length === count && reader.line === "") resolve(lines.join("\n"));
        });
        reader.prompt();
      });
    } finally {
      signal.removeEventListener("abort", leave);
      reader.close();
    }
  }

  async discardTypedAhead(): Promise<void> {
    const { input } = this.streams;
    if (!input.readable) return;
    const drop = (keys: Buffer | string): void => {
      if (keys.includes("\u0003")) process.kill(process.pid, "SIGINT");
    };
    // Raw mode also releases a line that has no Enter yet.
    input.setRawMode(true).on("data", drop).resume();
    await settle();
    input.off("data", drop).pause().setRawMode(false);
  }
}

/** The extra turn reads what has arrived, in case a busy process fires the timer first. */
async function settle(): Promise<void> {
  await delay(SETTLE_MS);
  await nextTurn();
}
