import type pg from "pg";
import type { Param } from "../contract.js";

export interface Statement {
  readonly sql: string;
  readonly params: readonly Param[];
  readonly wantsRows?: boolean;
}

export interface Result {
  rows: unknown[];
  count: number;
}

interface Field {
  name: string;
  dataTypeID: number;
}

const BYTEA = 17;
/** int8, int2, int4, float4, float8 and numeric: all are numbers, as on SQLite. */
const NUMBER_TYPES = new Set([20, 21, 23, 700, 701, 1700]);

/** Turns each `?` outside quotes into $1, $2 and so on. */
function numberParameters(sql: string): string {
  let count = 0;
  return sql.replace(/'[^']*'|"[^"]*"|\?/g, (part) => (part === "?" ? `$${++count}` : part));
}

function encode(param: Param): string | Buffer | null {
  if (typeof param === "number") return String(param);
  return param instanceof Uint8Array ? Buffer.from(param.buffer, param.byteOffset, param.byteLength) : param;
}

function decode(text: string | null | undefined, type: number): Param {
  if (text == null) return null;
  if (type === BYTEA) return Buffer.from(text.slice(2), "hex");
  return NUMBER_TYPES.has(type) ? Number(text) : text;
}

/**
 * Several prepared statements in one round trip, as one of pg's custom queries. Its own pipeline mode ends each
 * statement with a Sync, which costs a write and a wake-up on both sides.
 */
export class Flight implements pg.Submittable {
  /** One for each statement that has ended, so after an error its length points at the culprit. */
  readonly results: Result[] = [];
  private readonly fresh = new Map<string, { name: string; index: number }>();
  private fields: Field[] = [];
  private rows: unknown[] = [];

  constructor(
    private readonly statements: readonly Statement[],
    /** The names of the statements that this connection has prepared, by their text. */
    private readonly prepared: Map<string, string>,
    private readonly end: (error?: Error) => void,
  ) {}

  submit(connection: pg.Connection): void {
    connection.stream.cork();
    for (const [index, { sql, params, wantsRows }] of this.statements.entries()) {
      let name = this.prepared.get(sql) ?? this.fresh.get(sql)?.name;
      if (name === undefined) {
        name = `handraise_${this.prepared.size + this.fresh.size}`;
        this.fresh.set(sql, { name, index });
        // A flight that failed may have left this name taken.
        connection.close({ type: "S", name }, true);
        connection.parse({ name, text: numberParameters(sql), types: [] }, true);
      }
      connection.bind({ statement: name, values: params.map(encode) }, true);
      if (wantsRows) connection.describe({ type: "P" }, true);
      connection.execute({}, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: Field[] }): void {
    this.fields = fields;
  }

  handleDataRow({ fields: cells }: { fields: Array<string | null> }): void {
    const row: Record<string, Param> = {};
    for (const [index, { name, dataTypeID }] of this.fields.entries()) row[name] = decode(cells[index], dataTypeID);
    this.rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.results.push({ rows: this.rows, count: Number(text.slice(text.lastIndexOf(" ") + 1)) || 0 });
    this.rows = [];
    this.fields = [];
  }

  handleError(error: Error): void {
    this.finish(error);
  }

  handleReadyForQuery(): void {
    this.finish();
  }

  private finish(error?: Error): void {
    for (const [sql, { name, index }] of this.fresh) if (index < this.results.length) this.prepared.set(sql, name);
    this.end(error);
  }
}
