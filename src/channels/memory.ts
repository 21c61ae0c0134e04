import { HandraiseError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import type { ChannelMemory, MemoryEntry } from "../delivery/channel.js";
import {
  addMemory,
  deleteMemory,
  findMemory,
  forgetExpired,
  type MemoryRow,
  putMemory,
} from "../delivery/memory-table.js";
import { tenantOfQuestion } from "../questions/question-queries.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { acrossTenants } from "../store/tenants.js";

/** A key is looked up before its tenant is known. An entry has a tenant only so that this one can revoke or prune it. */
export class Memory implements ChannelMemory {
  private readonly foundation: Foundation;

  constructor(
    private readonly channel: string,
    foundation: Foundation,
  ) {
    this.foundation = { ...foundation, store: acrossTenants(foundation.store) };
  }

  async get<Value>(key: string): Promise<Value | undefined> {
    const found = await this.find<Value>(key);
    return found?.isRevoked ? undefined : found?.value;
  }

  async find<Value>(key: string): Promise<{ value: Value; isRevoked: boolean } | undefined> {
    const { store, clock } = this.foundation;
    const row = await findMemory(store, this.channel, sha256(key), clock.now());
    return row && { value: JSON.parse(row.value), isRevoked: row.revoked === 1 };
  }

  async set(key: string, entry: MemoryEntry): Promise<void> {
    const { store, clock } = this.foundation;
    const tenant = entry.tenant ?? (await tenantOfQuestion(store, entry.questionId ?? "")) ?? "";
    return store.transaction(async (tx) => {
      forgetExpired(tx, clock.now());
      putMemory(tx, { ...this.row(key, entry), tenant });
    });
  }

  delete(key: string): Promise<boolean> {
    const { store, clock } = this.foundation;
    return store.transaction(async (tx) => (await deleteMemory(tx, this.channel, sha256(key), clock.now())) > 0);
  }

  /** Sets an entry unless it exists. Gives the key's hash if it was new. */
  async add(tx: Transaction, key: string, entry: MemoryEntry): Promise<string | undefined> {
    return (await addMemory(tx, this.row(key, entry))) ? sha256(key) : undefined;
  }

  private row(key: string, { value, keepMs, questionId = null, person = null }: MemoryEntry): MemoryRow {
    if (!(Number.isFinite(keepMs) && keepMs > 0)) {
      throw new HandraiseError("invalid_input", "A memory entry needs keepMs: how many milliseconds to keep it.");
    }
    const stored = {
      value: JSON.stringify(value ?? null),
      expires_at: this.foundation.clock.now() + Math.ceil(keepMs),
    };
    return { channel: this.channel, key: sha256(key), question_id: questionId, person, ...stored };
  }
}
