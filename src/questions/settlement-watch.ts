import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { readAcrossTenants } from "../store/tenants.js";
import type { QuestionChange } from "./change.js";
import { eachQuestion, sizesOfSettled } from "./question-table.js";
import type { StoredQuestion } from "./stored-question.js";

type Listener = (question: StoredQuestion) => void;
const LOOK_AT_MOST_EVERY_MS = 25;
const LOOK_AFTER_FAULT_MS = 1000;

/** Tells listeners when a question is settled, by any process. One query serves them all, of every tenant. */
export class SettlementWatch {
  private readonly listeners = new Map<string, Set<Listener>>();
  private unsubscribe: (() => void) | undefined;
  private nextLook: NodeJS.Timeout | undefined;

  constructor(private readonly foundation: Foundation) {}

  observe(tx: Transaction, { type, question }: QuestionChange): void {
    if (type === "settled") tx.afterCommit(() => this.announce(question));
  }

  /** `id` is that of a question that the caller has loaded, and so is its tenant's. Returns the function that stops. */
  listen(id: string, listener: Listener): () => void {
    this.listeners.set(id, (this.listeners.get(id) ?? new Set<Listener>()).add(listener));
    this.unsubscribe ??= this.foundation.store.onChange(() => this.lookSoon(LOOK_AT_MOST_EVERY_MS));
    this.lookSoon(LOOK_AT_MOST_EVERY_MS);
    return () => {
      const others = this.listeners.get(id);
      others?.delete(listener);
      if (others?.size === 0) this.listeners.delete(id);
      if (this.listeners.size > 0) return;
      this.unsubscribe?.();
      this.unsubscribe = undefined;
    };
  }

  private announce(question: StoredQuestion): void {
    for (const listener of this.listeners.get(question.id) ?? []) listener(question);
  }

  private lookSoon(delay: number): void {
    this.nextLook ??= setTimeout(() => this.look(), delay).unref();
  }

  private async look(): Promise<void> {
    const { store, closed } = this.foundation;
    this.nextLook = undefined;
    if (this.listeners.size === 0 || closed.aborted) return;
    try {
      const reader = readAcrossTenants(store);
      const settled = await sizesOfSettled(reader, [...this.listeners.keys()]);
      for await (const question of eachQuestion(reader, settled)) this.announce(question);
    } catch {
      this.lookSoon(LOOK_AFTER_FAULT_MS);
    }
  }
}
