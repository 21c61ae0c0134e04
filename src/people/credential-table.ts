import { sql } from "kysely";
import type { Reader } from "../store/contract.js";
import { type Arg, all, one, queryBuilder, run, write } from "../store/query.js";
import { table } from "../store/table.js";
import { readAcrossTenants } from "../store/tenants.js";

export interface CredentialRow {
  id: string;
  hash: string;
  type: "token" | "link" | "session";
  subject: string;
  role: "admin" | "reviewer" | "agent";
  label: string | null;
  /** The hash of the token that a session was opened with. */
  parent_hash: string | null;
  /** Only for a session from single sign-on: when its person last proved who they are. */
  signed_in_at: number | null;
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

const tenantOf = one((hash: Arg<string>) =>
  queryBuilder<{ credentials: CredentialRow & { tenant: string } }>()
    .selectFrom("credentials")
    .select("tenant")
    .where("hash", "=", hash),
);

/** The named tenant that has the credential with this hash, if any has. */
export async function tenantOfCredential(reader: Reader, hash: string): Promise<string | undefined> {
  return (await tenantOf(readAcrossTenants(reader), hash))?.tenant || undefined;
}

export const tryDeleteCredential = run((id: Arg<string>) => deleted.where("id", "=", id));
export const deleteExpired = write((now: Arg<number>) => deleted.where("expires_at", "<=", now));
export const deleteWithSessions = write((id: Arg<string>, hash: Arg<string>) =>
  deleted.where((eb) => eb("id", "=", id).or("parent_hash", "=", hash)),
);
