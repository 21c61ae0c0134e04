import type { Reader } from "./contract.js";
import { all, COUNT, fixed, type List, queryBuilder, scalar } from "./query.js";

// Reads of any table by its name, for erasure, which goes through them all.

const db = queryBuilder<Record<string, Record<string, string>>>();

const selectIn = all((table: string, wanted: string, column: string, ids: List<string>) =>
  db.selectFrom(table).select(wanted).where(column, "in", ids),
);

export async function valuesIn(
  reader: Reader,
  table: string,
  wanted: string,
  column: string,
  ids: readonly string[],
): Promise<string[]> {
  const rows = await selectIn(reader, fixed(table), fixed(wanted), fixed(column), ids);
  return rows.map((row) => row[wanted] as string);
}

const withStatus = all((table: string, ids: List<string>) =>
  db.selectFrom(table).select(["id", "status"]).where("id", "in", ids),
);

export async function idsWithStatus(
  reader: Reader,
  table: string,
  ids: readonly string[],
  statuses: readonly string[],
): Promise<string[]> {
  const rows = await withStatus(reader, fixed(table), ids);
  return rows.filter(({ status }) => statuses.includes(status)).map(({ id }) => id);
}

const countInEither = scalar((table: string, one: string, ids: List<string>, other: string, otherIds: List<string>) =>
  db
    .selectFrom(table)
    .select(COUNT)
    .where((eb) => eb(one, "in", ids).or(other, "in", otherIds)),
);

type Reference = readonly [column: string, ids: readonly string[]];

/** The rows that match either of up to two references. */
export async function countRowsIn(reader: Reader, table: string, [one, other]: readonly Reference[]): Promise<number> {
  if (!one) return 0;
  return countInEither(reader, fixed(table), fixed(one[0]), one[1], fixed((other ?? one)[0]), other?.[1] ?? []);
}
