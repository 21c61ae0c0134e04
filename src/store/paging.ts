import { HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { ID_LENGTH } from "../base/ids.js";

export interface Page<Item> {
  items: Item[];
  /** Pass it as `cursor` for the next page. Null on the last one. */
  next: string | null;
}

export interface PageRequest {
  /** Default 100, at most 1,000. A page of large records has fewer. */
  limit?: number;
  cursor?: string | null;
}

/** Stands for a row that may be megabytes long. Sizes are read first, so that rows are never loaded by their number alone. */
export interface Sized {
  bytes: number;
}

export function pageSize(limit = 100): number {
  if (Number.isInteger(limit) && limit >= 1 && limit <= MOST.page) return limit;
  throw new HandraiseError("invalid_input", `limit must be a whole number from 1 to ${MOST.page}.`);
}

/** A cursor is the sort key of the last row shown: `parts` whole numbers. */
export function readCursor(cursor: string, parts: number): number[] {
  const numbers = String(cursor).split(".");
  if (numbers.length === parts && numbers.every((part) => /^\d{1,15}$/.test(part))) return numbers.map(Number);
  throw new HandraiseError("invalid_input", "cursor is not one that this list gave out. Pass the last page's `next`.");
}

/** The one number of a cursor, where a list has got past its first page. */
export function positionOf(cursor: string | null | undefined): number | undefined {
  return cursor ? readCursor(cursor, 1)[0] : undefined;
}

/** `rows` was fetched with a limit of `size + 1`, which shows whether more follow. */
export function toPage<Row>(rows: Row[], size: number, sortKey: (row: Row) => number[]): Page<Row> {
  const last = rows.length > size ? rows[size - 1] : undefined;
  return { items: rows.slice(0, size), next: last ? sortKey(last).join(".") : null };
}

/** How many of these rows, from the first, are loaded at one time: at least one, and as many as `mostBytes` allows. */
export function countThatFit(rows: readonly Sized[], mostBytes: number = MOST.pageBytes): number {
  let total = 0;
  const firstOver = rows.findIndex(({ bytes }) => {
    total += bytes;
    return total > mostBytes;
  });
  return firstOver < 0 ? rows.length : Math.max(firstOver, 1);
}

/** As `toPage`, but a page of large rows ends early. */
export function toPageThatFits<Row extends Sized>(
  rows: Row[],
  size: number,
  sortKey: (row: Row) => number[],
  mostBytes?: number,
): Page<Row> {
  return toPage(rows, Math.min(size, countThatFit(rows, mostBytes)), sortKey);
}

/** All of these rows, in order, in batches that can each be loaded at one time. */
export function* batchesThatFit<Row extends Sized>(rows: readonly Row[], mostBytes?: number): Generator<Row[]> {
  for (const rest = [...rows]; rest.length > 0; ) yield rest.splice(0, countThatFit(rest, mostBytes));
}

export function isWholeId(id: string): boolean {
  return typeof id === "string" && id.length === ID_LENGTH && /^\w+$/.test(id);
}

/** The one row whose id starts with `prefix`. `between` gives the first few whose ids are within two bounds. */
export async function findByPrefix<Row extends { id: string }>(
  noun: string,
  prefix: string,
  between: (from: string, to: string) => Promise<Row[]>,
  isForViewer = false,
): Promise<Row> {
  const wellFormed = typeof prefix === "string" && /^[a-z0-9]{2,20}$/.test(prefix);
  const rows = wellFormed ? await between(prefix, prefix.padEnd(ID_LENGTH, "z")) : [];
  const shown = JSON.stringify(String(prefix).slice(0, 40));
  const advice = isForViewer ? "that you can see. Check the id." : "in this store. Check the id and the store.";
  if (!rows[0]) throw new HandraiseError("not_found", `There is no ${noun} ${shown} ${advice}`);
  if (rows.length === 1) return rows[0];
  const ids = rows.map(({ id }) => id).join(", ");
  throw new HandraiseError("ambiguous_id", `Several ${noun}s start with ${shown}: ${ids}. Give more of the id.`);
}

/** Makes a LIKE pattern, for `escape '!'`, that finds this text anywhere. */
export function containing(text: string): string {
  return `%${text.replace(/[!%_]/g, "!$&")}%`;
}

/** Every page of a query that is ordered by `num`. `read` gives the rows after a number. */
export async function* pagesAfter<Row extends { num: number }>(
  read: (num: number) => Promise<Row[]>,
): AsyncGenerator<Row[]> {
  for (let rows = await read(0); rows.length > 0; rows = await read((rows.at(-1) as Row).num)) yield rows;
}
