import {
  type Compilable,
  type Expression,
  ExpressionWrapper,
  NOOP_QUERY_EXECUTOR,
  QueryCreator,
  type RootOperationNode,
  sql,
  ValueNode,
} from "kysely";
import { ANY_VALUE, compile, Placeholder, type Reach, reachOf, type Statement } from "./compile.js";
import type { Param, Reader, Transaction } from "./contract.js";

/** A value that is bound when the query runs. */
export type Arg<T> = Expression<T>;
/** An array, for `in`. It is bound as one parameter, so one statement serves every length. */
export type List<T> = Expression<T> & { readonly isList: true };
/** An object whose fields are bound. An undefined field stays undefined. */
export type Fields<T> = {
  [Key in keyof T]: undefined extends T[Key] ? Arg<Exclude<T[Key], undefined>> | undefined : Arg<T[Key]>;
};

/** What a caller passes for an argument that the query's builder sees as `T`. */
type Value<T> =
  T extends List<infer Item>
    ? readonly Item[]
    : T extends Expression<infer Bound>
      ? Bound
      : T extends string
        ? Fixed<T>
        : T extends object
          ? { [Key in keyof T]: Value<T[Key]> }
          : T;
type Values<Args extends unknown[]> = { [Index in keyof Args]: Value<Args[Index]> };
type Build<Args extends unknown[], Row> = (...args: Args) => Compilable<Row> & { toOperationNode(): RootOperationNode };

export type Query<Args extends unknown[], Result, On = Reader> = (on: On, ...args: Values<Args>) => Result;

/** Text that the builder sees as it is, such as a column's name. Each value makes a statement, so never a user's. */
export class Fixed<T extends string> {
  constructor(readonly value: T) {}
}

export function fixed<const T extends string>(value: T): Fixed<T> {
  return new Fixed(value);
}

export const COUNT = sql<number>`count(*)`.as("n");

/** Builds queries on these tables, for `one`, `all`, `run` and `write`. It has no connection. */
export function queryBuilder<Tables>(): QueryCreator<Tables> {
  return new QueryCreator({ executor: NOOP_QUERY_EXECUTOR });
}

/** A comparison with it holds for every row when the argument is undefined. */
export function optional<T>(arg: Arg<T> | undefined): Arg<T> {
  return arg ?? new ExpressionWrapper(ValueNode.create(ANY_VALUE));
}

/** A query for its first row. */
export function one<Args extends unknown[], Row>(build: Build<Args, Row>): Query<Args, Promise<Row | undefined>> {
  return cached(build, (reader: Reader, text, params) => reader.get(text, params));
}

export function all<Args extends unknown[], Row>(build: Build<Args, Row>): Query<Args, Promise<Row[]>> {
  return cached(build, (reader: Reader, text, params) => reader.all(text, params));
}

/** A query that selects one number as `n`, such as a count. It gives 0 where there is none. */
export function scalar<Args extends unknown[]>(build: Build<Args, { n: unknown }>): Query<Args, Promise<number>> {
  return cached(build, async (reader: Reader, text, params) => (await reader.get<{ n: number }>(text, params))?.n ?? 0);
}

/** A change that gives its number of rows, which costs a round trip unless that is as `expected`. See `Transaction.run`. */
export function run<Args extends unknown[]>(
  build: Build<Args, unknown>,
  expected?: number,
): Query<Args, Promise<number>, Transaction> {
  return cached(build, (tx: Transaction, text, params) => tx.run(text, params, expected));
}

export function write<Args extends unknown[]>(build: Build<Args, unknown>): Query<Args, void, Transaction> {
  return cached(build, (tx: Transaction, text, params) => tx.write(text, params));
}

/** Announces, with `tx.readAhead`, the `one` or `all` that has the same builder. */
export function ahead<Args extends unknown[]>(
  table: string,
  build: Build<Args, unknown>,
): Query<Args, void, Transaction> {
  return cached(build, (tx: Transaction, text, params) => tx.readAhead(table, text, params));
}

/**
 * The builder runs once for each dialect, reach and shape of the arguments, and sees placeholders instead of values. Booleans,
 * `undefined` and `fixed` text are part of the shape: the builder sees them as they are, and may branch on them.
 */
function cached<Args extends unknown[], On extends Reader, Result>(
  build: Build<Args, unknown>,
  send: (on: On, text: string, params: Param[]) => Result,
): Query<Args, Result, On> {
  const known: Array<{ dialect: string; reach: Reach; shape: unknown[]; statement: Statement }> = [];
  return (on, ...args) => {
    const shape: unknown[] = [];
    const values: unknown[] = [];
    for (const arg of args) takeApart(arg, shape, values);
    const reach = reachOf(on);
    const dialect = on.dialect.name;
    let entry = known.find((other) => other.dialect === dialect && other.reach === reach && isSame(other.shape, shape));
    if (!entry) {
      const next = { index: 0 };
      const placeholders = args.map((arg) => placeholderFor(arg, next));
      const statement = compile(build(...(placeholders as Args)).toOperationNode(), on.dialect, reach);
      entry = { dialect, reach, shape, statement };
      known.push(entry);
    }
    return send(on, entry.statement.sql, entry.statement.bind(values, on.tenant));
  };
}

/** Marks in a shape. They are numbers, so that no name or fixed text can be taken for one. */
const [BOUND, FIXED, LIST, FIELDS, END] = [0, 1, 2, 3, 4];

/**
 * Adds to `shape` all that a builder can tell about an argument, and to `values` what is bound. Joining the shape into
 * a key would take longer than most queries' binding.
 */
function takeApart(value: unknown, shape: unknown[], values: unknown[]): void {
  if (value === undefined || typeof value === "boolean") shape.push(value);
  else if (isBound(value)) {
    shape.push(BOUND);
    values.push(value);
  } else if (value instanceof Fixed) shape.push(FIXED, value.value);
  else if (Array.isArray(value)) {
    shape.push(LIST, listType(value));
    values.push(value);
  } else {
    shape.push(FIELDS);
    for (const name in value) {
      shape.push(name);
      takeApart(value[name as keyof object], shape, values);
    }
    shape.push(END);
  }
}

function isBound(value: unknown): boolean {
  return typeof value !== "object" || value === null || value instanceof Uint8Array;
}

function isSame(one: readonly unknown[], other: readonly unknown[]): boolean {
  return one.length === other.length && one.every((mark, at) => mark === other[at]);
}

/** Numbers the placeholders in the order in which `takeApart` lists the values. */
function placeholderFor(value: unknown, next: { index: number }): unknown {
  if (value === undefined || typeof value === "boolean") return value;
  if (value instanceof Fixed) return value.value;
  const list = Array.isArray(value) ? listType(value) : undefined;
  if (list || isBound(value)) {
    return Object.assign(new ExpressionWrapper(ValueNode.create(new Placeholder(next.index++, list))), {
      isList: !!list,
    });
  }
  const fields: Record<string, unknown> = {};
  for (const name in value) fields[name] = placeholderFor(value[name as keyof object], next);
  return fields;
}

function listType([first]: readonly unknown[]): NonNullable<Placeholder["list"]> {
  return first === undefined ? "empty" : typeof first === "number" ? "integer" : "text";
}
