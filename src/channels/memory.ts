import { sha256 } from "../base/hash.js";
import type { Json } from "../base/values.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";

interface Entry {
  value: Json;
  keepMs: number;
  /** With `person`, what an entry can be revoked by. */
  questionId?: string | null;
  person?: string | null;
}

const INSERT = `INSERT INTO channel_memory (channel, key, question_id, person, value, expires_at)
  VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (channel, key)`;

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
    const sql = "SELECT value, revoked FROM channel_memory WHERE channel = ? AND key = ? AND expires_at > ?";
    const row = await store.get<{ value: string; revoked: number }>(sql, [this.channel, sha256(key), clock.now()]);
    return row && { value: JSON.parse(row.value), isRevoked: row.revoked === 1 };
  }

  set(key: string, entry: Entry): Promise<void> {
    const { store, clock } = this.foundation;
    return store.transaction(async (tx) => {
      tx.write("DELETE FROM channel_memory WHERE expires_at <= ?", [clock.now()]);
      tx.write(
        `${INSERT} DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
        this.row(key, entry),
      );
    });
  }

  /** Gives the stored form of the key, or undefined if it was there already. */
  async add(tx: Transaction, key: string, entry: Entry): Promise<string | undefined> {
    return (await tx.run(`${INSERT} DO NOTHING`, this.row(key, entry))) > 0 ? sha256(key) : undefined;
  }

  private row(key: string, { value, keepMs, questionId = null, person = null }: Entry): Array<string | number | null> {
    return [this.channel, sha256(key), questionId, person, JSON.stringify(value), this.foundation.clock.now() + keepMs];
  }
}
