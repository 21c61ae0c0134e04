import { isDeepStrictEqual } from "node:util";
import type { ToolCall } from "../models/types.js";

/** After this many rounds in which a tool was only refused, people are not asked about it again. */
const MOST_REFUSED_ROUNDS = 3;
/** After this many rounds with a call that people had already turned down, the agent must answer without tools. */
const MOST_REPEATS = 3;

/** What people have refused or changed in one tool loop. It is rebuilt from the journal on replay. */
export class Objections {
  private readonly calls: Array<{ tool: string; args: unknown; told: string }> = [];
  private readonly refusedRounds = new Map<string, number>();
  private repeats = 0;

  get isExhausted(): boolean {
    return this.repeats >= MOST_REPEATS;
  }

  /** Once a call was refused or changed, smaller calls to that tool must not slip under its rule. */
  concern(tool: string): boolean {
    return this.calls.some((call) => call.tool === tool);
  }

  /** Why this call is turned down without asking anyone, if it is. */
  against({ name, args }: ToolCall): string | undefined {
    const earlier = this.calls.find((call) => call.tool === name && isDeepStrictEqual(call.args, args));
    if (earlier) return `You proposed this same call before. ${earlier.told} Do not propose it again.`;
    if ((this.refusedRounds.get(name) ?? 0) < MOST_REFUSED_ROUNDS) return undefined;
    return `"${name}" was refused ${MOST_REFUSED_ROUNDS} times in a row, so nobody will be asked about it again.`;
  }

  add({ name, args }: ToolCall, told: string): void {
    this.calls.push({ tool: name, args, told });
  }

  endRound(round: { refused: readonly string[]; approved: readonly string[]; repeated: boolean }): void {
    for (const tool of new Set(round.refused)) this.refusedRounds.set(tool, (this.refusedRounds.get(tool) ?? 0) + 1);
    for (const tool of round.approved) this.refusedRounds.delete(tool);
    if (round.repeated) this.repeats++;
  }
}
