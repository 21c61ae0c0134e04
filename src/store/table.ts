import type { Expression, ExpressionBuilder, Insertable, QueryCreator, Selectable, SqlBool } from "kysely";
import type { Reader, Transaction } from "./contract.js";
import { all, COUNT, type Fixed, one, queryBuilder, run, scalar, write } from "./query.js";

/** The rows whose columns have these values, or one of a list. */
export type Match<Row> = {
  [Column in keyof Row]?: Row[Column] | ReadonlyArray<Row[Column]> | Fixed<Row[Column] & string>;
};

/** The queries that need no more than a `Match`. A method that gives nothing is a `tx.write`. */
export interface Table<Row, NewRow> {
  find(reader: Reader, match: Match<Row>): Promise<Row | undefined>;
  filter(reader: Reader, match: Match<Row>): Promise<Row[]>;
  count(reader: Reader, match: Match<Row>): Promise<number>;
  insert(tx: Transaction, row: NewRow): void;
  /** Leaves the row out if it would break a unique key. */
  insertIfNew(tx: Transaction, row: NewRow): void;
  /** As `insertIfNew`, and says whether it was new. */
  tryInsert(tx: Transaction, row: NewRow): Promise<boolean>;
  /** `key` is the table's primary key. */
  upsert(tx: Transaction, key: Partial<Row>, rest: Partial<Row>): void;
  update(tx: Transaction, match: Match<Row>, changes: Partial<Row>): void;
  /** As `update`, and says whether any row matched. Set `isLikely` where exactly one nearly always does. */
  tryUpdate(tx: Transaction, match: Match<Row>, changes: Partial<Row>, isLikely?: boolean): Promise<boolean>;
  delete(tx: Transaction, match: Match<Row>): void;
}

type Columns = Record<string, Expression<unknown>>;
type AnyTables = Record<string, Record<string, unknown>>;

/** Makes the calling file the owner of a table: the only one that may change its rows. */
export function table<Tables, Name extends keyof Tables & string>(
  _typedBy: QueryCreator<Tables>,
  name: Name,
): Table<Selectable<Tables[Name]>, Insertable<Tables[Name]>> {
  const db = queryBuilder<AnyTables>();
  const own: string = name;
  const rows = (match: Columns) => db.selectFrom(own).where(matching(match));
  const insert = (row: Columns) => db.insertInto(own).values(row);
  const insertIfNew = (row: Columns) => insert(row).onConflict((conflict) => conflict.doNothing());
  const update = (match: Columns, changes: Columns) => db.updateTable(own).set(changes).where(matching(match));
  const [countInsert, countUpdate, countLikelyUpdate] = [run(insertIfNew), run(update), run(update, 1)];
  const queries: Table<Record<string, unknown>, Record<string, unknown>> = {
    find: one((match: Columns) => rows(match).selectAll()),
    filter: all((match: Columns) => rows(match).selectAll()),
    count: scalar((match: Columns) => rows(match).select(COUNT)),
    insert: write(insert),
    insertIfNew: write(insertIfNew),
    tryInsert: async (tx, row) => (await countInsert(tx, row)) > 0,
    upsert: write((key: Columns, rest: Columns) =>
      insert({ ...key, ...rest }).onConflict((conflict) =>
        conflict
          .columns(Object.keys(key))
          .doUpdateSet(({ ref }) => Object.fromEntries(Object.keys(rest).map((to) => [to, ref(`excluded.${to}`)]))),
      ),
    ),
    update: write(update),
    tryUpdate: async (tx, match, changes, isLikely) =>
      (await (isLikely ? countLikelyUpdate : countUpdate)(tx, match, changes)) > 0,
    delete: write((match: Columns) => db.deleteFrom(own).where(matching(match))),
  };
  return queries as Table<Selectable<Tables[Name]>, Insertable<Tables[Name]>>;
}

/** An undefined value fails to compile, so a mistake cannot widen a change to more rows. */
function matching(match: Columns): (eb: ExpressionBuilder<AnyTables, string>) => Expression<SqlBool> {
  const isList = (value: unknown): boolean => Object(value).isList === true;
  return (eb) => eb.and(Object.entries(match).map(([column, value]) => eb(column, isList(value) ? "in" : "=", value)));
}
