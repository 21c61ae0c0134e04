import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import { storeWideName } from "../base/store-wide-name.js";
import type { QuestionChange } from "../questions/change.js";
import { toMaskedRecord } from "../questions/stored-question.js";
import type { Transaction } from "../store/contract.js";
import type { HubEvents } from "./types.js";

type Listener<Type extends keyof HubEvents> = (event: HubEvents[Type]) => unknown;

/** Those of all tenants, by tenant and type. They outlast a tenant's services. */
export type Listeners = Map<string, Set<Listener<never>>>;

/** A listener's failure is logged, and never reaches the run that it was watching. */
export class Emitter {
  constructor(
    private readonly log: Logger,
    private readonly listeners: Listeners,
    private readonly tenant: string | undefined,
  ) {}

  on<Type extends keyof HubEvents>(type: Type, listener: Listener<Type>): () => void {
    const key = storeWideName(this.tenant, type);
    const listeners = this.listeners.get(key) ?? new Set();
    this.listeners.set(key, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(key);
    };
  }

  observe(tx: Transaction, { type, question }: QuestionChange): void {
    if (type !== "asked" && type !== "settled") return;
    tx.afterCommit(() => this.emit(`question.${type}`, () => ({ question: toMaskedRecord(question) })));
  }

  /** `describe` is called only if someone listens. */
  emit<Type extends keyof HubEvents>(type: Type, describe: () => HubEvents[Type]): void {
    for (const listener of this.listeners.get(storeWideName(this.tenant, type)) ?? [])
      void this.call(type, listener as Listener<Type>, describe);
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
