import { printable } from "./printable.js";

/** Where the hub reports what happens in the background. A pino logger fits. */
export interface Logger {
  info(fields: Record<string, unknown>, message: string): void;
  warn(fields: Record<string, unknown>, message: string): void;
  error(fields: Record<string, unknown>, message: string): void;
}

function writeLine(_fields: Record<string, unknown>, message: string): void {
  process.stderr.write(`handraise: ${printable(message)}\n`);
}

export const stderrLogger: Logger = { info: (): void => {}, warn: writeLine, error: writeLine };
