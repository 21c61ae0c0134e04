import { randomBytes } from "node:crypto";

/** One system on one fresh store. `cycle` drafts, pauses, approves, publishes and gives what was published. */
export interface Contender {
  cycle(draft: string): Promise<unknown>;
  close(): Promise<void>;
}

export type OpenContender = (store: string) => Promise<Contender>;

const LETTERS = randomBytes(1 << 20).map((byte) => 97 + (byte % 26));

/** 1 KB of random letters. */
export function newDraft(): string {
  return Buffer.from(LETTERS.buffer, Math.floor(Math.random() * (LETTERS.length - 1024)), 1024).toString("latin1");
}

export function publish(draft: string): string {
  return `published ${draft.slice(0, 32)} ${draft.length}`;
}

/** Hands each cycle's draft to its first step, so that it is a step's result and no system also stores it as an input. */
export class Drafts {
  private readonly waiting = new Map<number, string>();
  private count = 0;

  put(draft: string): number {
    this.waiting.set(++this.count, draft);
    return this.count;
  }

  take(ticket: number): string {
    const draft = this.waiting.get(ticket) ?? "";
    this.waiting.delete(ticket);
    return draft;
  }
}
