import { sha256 } from "../base/hash.js";
import type { Json } from "../base/values.js";
import { addMemory, findMemory, forgetExpired, type MemoryRow, putMemory } from "../delivery/memory-table.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";

interface Entry {
  value: Json;
  keepMs: number;
  /** With `person`, what an entry can be revoked by. */
  questionId?: string | null;
  person?: string | null;
}

/** What a channel has to remember between processes. Keys are stored as hashes, so a token can be one. */
export class Memory {
  constructor(
    private readonly channel: string,
    private readonly foundation: Foundation,
  ) {}

  async get<Value>(key: string): Promise<Value | undefined> {
    return (await this.find<Value>(key))?.value;
  }

  async find<Value>(key: string): Promise<{ value: Value; isRevoked: boolean } | undefined> {
    const { store, clock } = this.foundation;
    const row = await findMemory(store, this.channel, sha256(key), clock.now());
    return row && { value: JSON.parse(row.value), isRevoked: row.revoked === 1 };
  }

  set(key: string, entry: Entry): Promise<void> {
    const { store, clock } = this.foundation;
    return store.transaction(async (tx) => {
      forgetExpired(tx, clock.now());
      putMemory(tx, this.row(key, entry));
    });
  }

  /** Gives the stored form of the key, or undefined if it was there already. */
  async add(tx: Transaction, key: string, entry: Entry): Promise<string | undefined> {
    return (await addMemory(tx, this.row(key, entry))) ? sha256(key) : undefined;
  }

  private row(key: string, { value, keepMs, questionId = null, person = null }: Entry): MemoryRow {
    const stored = { value: JSON.stringify(value), expires_at: this.foundation.clock.now() + keepMs };
    return { channel: this.channel, key: sha256(key), question_id: questionId, person, ...stored };
  }
}
