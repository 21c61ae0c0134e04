import { deferred } from "../base/deferred.js";
import { type WaitOptions, waitWithin } from "../base/waiting.js";
import type { Lifecycle } from "./lifecycle.js";
import { loadSettledAmong } from "./question-table.js";
import type { StoredQuestion } from "./stored-question.js";

type Listener = (question: StoredQuestion) => void;
const LOOK_AT_MOST_EVERY_MS = 25;
const LOOK_AFTER_FAULT_MS = 1000;

/** Tells listeners when a question is settled, by any process. One query serves them all. */
export class SettlementWatch {
  private readonly listeners = new Map<string, Set<Listener>>();
  private unsubscribe: (() => void) | undefined;
  private nextLook: NodeJS.Timeout | undefined;

  constructor(private readonly lifecycle: Lifecycle) {
    lifecycle.seams.observers.push((tx, { type, question }) => {
      if (type === "settled") tx.afterCommit(() => this.announce(question));
    });
  }

  /** Returns the function that stops listening. */
  listen(id: string, listener: Listener): () => void {
    this.listeners.set(id, (this.listeners.get(id) ?? new Set<Listener>()).add(listener));
    this.unsubscribe ??= this.lifecycle.foundation.store.onChange(() => this.lookSoon(LOOK_AT_MOST_EVERY_MS));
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

  async waitFor(idOrPrefix: string, limits: WaitOptions): Promise<StoredQuestion> {
    const { foundation } = this.lifecycle;
    return waitWithin(limits, foundation, `question ${idOrPrefix}`, async (over) => {
      const question = await this.lifecycle.load(idOrPrefix);
      if (question.status !== "open" || over.aborted) return question;
      const settled = deferred<StoredQuestion>();
      over.addEventListener("abort", this.listen(question.id, settled.resolve));
      if (question.deadlineAt !== null) {
        const expire = async (): Promise<void> => {
          await this.lifecycle.current(question).catch(settled.reject);
        };
        over.addEventListener("abort", foundation.clock.at(question.deadlineAt, expire));
      }
      return settled.promise;
    });
  }

  private announce(question: StoredQuestion): void {
    for (const listener of this.listeners.get(question.id) ?? []) listener(question);
  }

  private lookSoon(delay: number): void {
    this.nextLook ??= setTimeout(() => this.look(), delay).unref();
  }

  private async look(): Promise<void> {
    const { store, closed } = this.lifecycle.foundation;
    this.nextLook = undefined;
    if (this.listeners.size === 0 || closed.aborted) return;
    try {
      for (const question of await loadSettledAmong(store, [...this.listeners.keys()])) this.announce(question);
    } catch {
      this.lookSoon(LOOK_AFTER_FAULT_MS);
    }
  }
}
