import { isHandraiseError, messageOf } from "../base/errors.js";
import { escapeCharacter, oneLine, printable } from "../base/printable.js";
import { toPlainJson } from "../base/values.js";

/** What JSON.stringify leaves raw and a terminal would act on. */
const RAW_IN_JSON = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** All that a command writes. Whatever passes through here is safe to show in a terminal. */
export class Output {
  private readonly writeOut = process.stdout.write.bind(process.stdout);
  private hasPrinted = false;

  constructor(readonly json: boolean) {
    // As with `| head`: the reader has gone, which is no reason to stop a run half-way.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
    // What other code prints, such as a step's console.log, must not end up in the JSON.
    if (json) process.stdout.write = process.stderr.write.bind(process.stderr);
  }

  /** Resolves when all that was written has left the process. */
  async flush(): Promise<void> {
    await new Promise((done) => this.writeOut("", done));
    await new Promise((done) => process.stderr.write("", done));
  }

  /** The command's result: `value` with --json, and otherwise the text that `forPeople` gives. */
  print(value: unknown, forPeople: () => string): void {
    this.hasPrinted = true;
    const text = this.json
      ? JSON.stringify(toPlainJson(value), null, 2).replace(RAW_IN_JSON, escapeCharacter)
      : printable(forPeople());
    if (text !== "") this.writeOut(`${text}\n`);
  }

  /** Anything that is not the result. */
  say(text: string): void {
    process.stderr.write(`${printable(text)}\n`);
  }

  error(error: unknown): void {
    const isBug = !isHandraiseError(error) && error instanceof Error && !("code" in error);
    this.say(
      isHandraiseError(error)
        ? `error (${error.code}): ${error.message}`
        : `error: ${isBug ? error.stack : messageOf(error)}`,
    );
    this.errorRecord(error);
  }

  /** With --json, an error takes the place of a result that was not printed. */
  errorRecord(error: unknown): void {
    if (this.json && !this.hasPrinted) this.print({ error: toErrorRecord(error) }, () => "");
  }
}

export function toErrorRecord(error: unknown): Record<string, unknown> {
  if (!isHandraiseError(error)) return { code: "internal", message: messageOf(error) };
  return { ...error.details, code: error.code, message: error.message };
}

/** Aligned columns, with each cell cut to one line. */
export function table(header: readonly string[], rows: ReadonlyArray<readonly string[]>, widest = 60): string {
  const lines = [header, ...rows].map((row) => row.map((cell) => oneLine(cell, widest)));
  const widths = header.map((_, column) => lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0));
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
