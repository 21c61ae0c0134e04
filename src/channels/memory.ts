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
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";

export class Memory implements ChannelMemory {
  constructor(
    private readonly channel: string,
    private readonly foundation: Foundation,
  ) {}

  async get<Value>(key: string): Promise<Value | undefined> {
    const found = await this.find<Value>(key);
    return found?.isRevoked ? undefined : found?.value;
  }

  async find<Value>(key: string): Promise<{ value: Value; isRevoked: boolean } | undefined> {
    const { store, clock } = this.foundation;
    const row = await findMemory(store, this.channel, sha256(key), clock.now());
    return row && { value: JSON.parse(row.value), isRevoked: row.revoked === 1 };
  }

  set(key: string, entry: MemoryEntry): Promise<void> {
    const { store, clock } = this.foundation;
    return store.transaction(async (tx) => {
      forgetExpired(tx, clock.now());
      putMemory(tx, this.row(key, entry));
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
