import type { Generated } from "kysely";
import { type Arg, all, type Fields, one, queryBuilder, run, write } from "../store/query.js";
import { table } from "../store/table.js";
export interface MemoryRow {
  channel: string;
  key: string;
  question_id: string | null;
  person: string | null;
  value: string;
  expires_at: number;
}

const db = queryBuilder<{ channel_memory: MemoryRow & { revoked: Generated<number>; tenant: Generated<string> } }>();

export const addMemory = table(db, "channel_memory").tryInsert;

/** Across tenants, since they share the keys. An entry that is there keeps whose it is, and whether it is revoked. */
export const putMemory = write((row: Fields<MemoryRow & { tenant: string }>) => {
  const insert = db.insertInto("channel_memory").values(row);
  return insert.onConflict((on) =>
    on.columns(["channel", "key"]).doUpdateSet({ value: row.value, expires_at: row.expires_at }),
  );
});

export const findMemory = one((channel: Arg<string>, key: Arg<string>, now: Arg<number>) => {
  const live = db.selectFrom("channel_memory").select(["value", "revoked"]).where("expires_at", ">", now);
  return live.where("channel", "=", channel).where("key", "=", key);
});

export const deleteMemory = run((channel: Arg<string>, key: Arg<string>, now: Arg<number>) => {
  const live = db.deleteFrom("channel_memory").where("expires_at", ">", now).where("revoked", "=", 0);
  return live.where("channel", "=", channel).where("key", "=", key);
});

export const forgetExpired = write((now: Arg<number>) =>
  db.deleteFrom("channel_memory").where("expires_at", "<=", now),
);

export const revokeMemory = run((match: Fields<{ question_id?: string; person?: string }>) => {
  const personal = db.updateTable("channel_memory").set({ revoked: 1 }).where("person", "is not", null);
  return personal.where("revoked", "=", 0).where(({ and }) => and(match));
});

export const peopleWithLinks = all(() =>
  db.selectFrom("channel_memory").select("person").distinct().where("person", "is not", null).where("revoked", "=", 0),
);

export const deleteMemoryOf = write((person: Arg<string>) =>
  db.deleteFrom("channel_memory").where("person", "=", person),
);
