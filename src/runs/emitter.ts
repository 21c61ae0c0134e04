import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import type { QuestionChange } from "../questions/change.js";
import { toMaskedRecord } from "../questions/stored-question.js";
import type { Transaction } from "../store/contract.js";
import type { HubEvents } from "./types.js";

type Listener<Type extends keyof HubEvents> = (event: HubEvents[Type]) => unknown;

/** A listener's failure is logged, and never reaches the run that it was watching. */
export class Emitter {
  private readonly listeners = new Map<keyof HubEvents, Set<Listener<never>>>();

  constructor(private readonly log: Logger) {}

  on<Type extends keyof HubEvents>(type: Type, listener: Listener<Type>): () => void {
    const listeners = this.listeners.get(type) ?? new Set();
    this.listeners.set(type, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  observe(tx: Transaction, { type, question }: QuestionChange): void {
    if (type !== "asked" && type !== "settled") return;
    tx.afterCommit(() => this.emit(`question.${type}`, () => ({ question: toMaskedRecord(question) })));
  }

  /** `describe` is called only if someone listens. */
  emit<Type extends keyof HubEvents>(type: Type, describe: () => HubEvents[Type]): void {
    for (const listener of this.listeners.get(type) ?? []) void this.call(type, listener as Listener<Type>, describe);
  }

  private async call<Type extends keyof HubEvents>(
    type: Type,
    listener: Listener<Type>,
    describe: () => HubEvents[Type],
  ): Promise<void> {
    try {
      await listener(describe());
    } catch (error) {
      this.log.warn({ type }, `A listener for ${type} failed: ${messageOf(error)}`);
    }
  }
}
