import { type Expression, type Generated, type Selectable, type SqlBool, sql } from "kysely";
import type { Reader, Transaction } from "../../store/contract.js";
import { findByPrefix } from "../../store/paging.js";
import { type Arg, all, type Fields, optional, queryBuilder, run } from "../../store/query.js";
import { table } from "../../store/table.js";

/** What a grant covers, as JSON in its row. */
export interface GrantTerms {
  outcome: string;
  /** The paths that must be equal, each with its value as people may see it. */
  same: Record<string, unknown>;
  atMost: Record<string, number>;
  /** Of all that must be equal. */
  digest: string;
  description: string;
}

/** `kind` and `asker` are empty where the question had none. */
interface GrantColumns {
  num: Generated<number>;
  id: string;
  question_id: string;
  person: string;
  kind: string;
  asker: string;
  terms: string;
  uses: number | null;
  used: number;
  created_at: number;
  expires_at: number;
  revoked_at: number | null;
  revoked_by: string | null;
}

export type GrantRow = Selectable<GrantColumns>;

const db = queryBuilder<{ grants: GrantColumns }>();
const grants = table(db, "grants");
const rows = db.selectFrom("grants").selectAll();

function inForceAt(now: Arg<number>): Expression<SqlBool> {
  return sql`expires_at > ${now} and revoked_at is null and (uses is null or used < uses)`;
}

export function insertGrant(tx: Transaction, row: Omit<GrantRow, "num">): void {
  grants.insert(tx, row);
}

/** Oldest first. */
export const grantsInForce = all((kind: Arg<string>, asker: Arg<string>, now: Arg<number>) =>
  rows.where("kind", "=", kind).where("asker", "=", asker).where(inForceAt(now)).orderBy("num"),
);

/** Gives 1 if it took a use. The test and the count are one statement, so racing questions cannot share the last. */
export const takeUse = run((id: Arg<string>, now: Arg<number>) =>
  db.updateTable("grants").set("used", sql<number>`used + 1`).where("id", "=", id).where(inForceAt(now)),
);

export const endGrant = run((id: Arg<string>, now: Arg<number>, by: Arg<string | null>) =>
  db
    .updateTable("grants")
    .set({ revoked_at: now, revoked_by: by })
    .where("id", "=", id)
    .where("revoked_at", "is", null),
);

export const grantsBefore = all(
  (match: Fields<{ person?: string; kind?: string; now?: number; num?: number }>, limit: Arg<number>) => {
    const matching = rows.where("person", "=", optional(match.person)).where("kind", "=", optional(match.kind));
    const live = match.now ? matching.where(inForceAt(match.now)) : matching;
    return live.where("num", "<", optional(match.num)).orderBy("num", "desc").limit(limit);
  },
);

const between = all((from: Arg<string>, to: Arg<string>, person: Arg<string> | undefined) =>
  rows.where("id", ">=", from).where("id", "<=", to).where("person", "=", optional(person)).orderBy("id").limit(5),
);

/** With `person`, only among the grants that they gave. */
export function loadGrant(reader: Reader, idOrPrefix: string, person?: string): Promise<GrantRow> {
  return findByPrefix("grant", idOrPrefix, (from, to) => between(reader, from, to, person), person !== undefined);
}
