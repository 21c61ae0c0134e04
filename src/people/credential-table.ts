import { sql } from "kysely";
import { type Arg, all, one, queryBuilder, run, write } from "../store/query.js";
import { table } from "../store/table.js";
export interface CredentialRow {
  id: string;
  hash: string;
  type: "token" | "link" | "session";
  subject: string;
  role: "admin" | "reviewer" | "agent";
  label: string | null;
  /** The hash of the token that a session was opened with. */
  parent: string | null;
  created_at: number;
  expires_at: number | null;
}

const db = queryBuilder<{ credentials: CredentialRow }>();
const deleted = db.deleteFrom("credentials");
const live = (now: Arg<number>) =>
  db.selectFrom("credentials").selectAll().where(sql<boolean>`(expires_at is null or expires_at > ${now})`);

export const {
  insert: insertCredential,
  filter: findCredentials,
  delete: deleteCredentials,
} = table(db, "credentials");

export const listLive = all((now: Arg<number>) => live(now).orderBy("created_at").orderBy("id"));
export const findLive = one((type: Arg<CredentialRow["type"]>, hash: Arg<string>, now: Arg<number>) =>
  live(now).where("hash", "=", hash).where("type", "=", type),
);

export const tryDeleteCredential = run((id: Arg<string>) => deleted.where("id", "=", id));
export const deleteExpired = write((now: Arg<number>) => deleted.where("expires_at", "<=", now));
export const deleteWithSessions = write((id: Arg<string>, hash: Arg<string>) =>
  deleted.where((eb) => eb("id", "=", id).or("parent", "=", hash)),
);
