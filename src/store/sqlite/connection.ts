import { mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type Database from "better-sqlite3";
import { HandraiseError } from "../../base/errors.js";
import type { Dialect, Param } from "../contract.js";
import { migrationSql, STORE_FORMAT } from "../migrations/index.js";
import { explain, isBusy } from "./sqlite-errors.js";

export const MEMORY = ":memory:";
/** "HRSE", so that another program's database is never taken for an empty store. */
const APPLICATION_ID = 0x48525345;
const LOCK_WAIT_MS = 8000;

export const sqliteDialect: Dialect = {
  name: "sqlite",
  forUpdate: "",
  serial: "INTEGER PRIMARY KEY AUTOINCREMENT",
  bytes: "BLOB",
  inList: (column: string): string => `${column} IN (SELECT value FROM json_each(?))`,
};

/** The driver takes longer to make an object of a row than to find it, so rows come as lists and are named here. */
class PreparedQuery {
  readonly isReadOnly: boolean;
  private readonly names: string[];
  private readonly blank: Record<string, unknown>;

  constructor(private readonly statement: Database.Statement<Param[]>) {
    this.isReadOnly = statement.readonly;
    this.names = statement
      .raw()
      .columns()
      .map(({ name }) => name);
    this.blank = Object.fromEntries(this.names.map((name) => [name, null]));
  }

  all<Row>(params: readonly Param[]): Row[] {
    return this.statement.all(...params).map((values) => this.named(values as unknown[]));
  }

  get<Row>(params: readonly Param[]): Row | undefined {
    const values = this.statement.get(...params) as unknown[] | undefined;
    return values && this.named(values);
  }

  private named<Row>(values: unknown[]): Row {
    const row = { ...this.blank };
    for (let index = 0; index < values.length; index++) {
      if (values[index] !== null) row[this.names[index] as string] = values[index];
    }
    return row as Row;
  }
}

/** `.handraise` is created without asking and holds sensitive values, so it gets a .gitignore. */
function makeFolder(folder: string): void {
  const isNew = mkdirSync(folder, { recursive: true }) !== undefined;
  if (isNew && basename(folder) === ".handraise") writeFileSync(join(folder, ".gitignore"), "*\n");
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
}

/** One SQLite connection with its prepared statements. */
export class Connection {
  private readonly statements = new Map<string, Database.Statement<Param[]>>();
  private readonly queries = new Map<string, PreparedQuery>();
  /** The database and its log, with the inode that each had when it was opened. */
  private files: Array<[path: string, inode: bigint | undefined]> = [];

  private constructor(
    readonly db: Database.Database,
    readonly path: string,
  ) {}

  static async open(path: string): Promise<Connection> {
    const Sqlite: typeof Database = createRequire(import.meta.url)("better-sqlite3");
    let db: Database.Database | undefined;
    try {
      if (path !== MEMORY) makeFolder(dirname(path));
      // SQLite's own wait for a lock blocks the event loop, so it is kept short and `whenUnlocked` does the rest.
      db = new Sqlite(path, { timeout: 25 });
      const connection = new Connection(db, path);
      await connection.whenUnlocked(() => connection.setUp());
      if (path !== MEMORY) {
        const real = realpathSync(path);
        connection.files = [path, `${real}-wal`].map((file) => [file, inodeOf(file)]);
      }
      return connection;
    } catch (error) {
      db?.close();
      throw explain(error, path);
    }
  }

  prepared(sql: string): Database.Statement<Param[]> {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  query(sql: string): PreparedQuery {
    let query = this.queries.get(sql);
    if (!query) {
      query = new PreparedQuery(this.prepare(sql));
      this.queries.set(sql, query);
    }
    return query;
  }

  async whenUnlocked<T>(attempt: () => T): Promise<T> {
    const giveUpAt = performance.now() + LOCK_WAIT_MS;
    for (;;) {
      try {
        return attempt();
      } catch (error) {
        if (!isBusy(error) || performance.now() > giveUpAt) throw explain(error, this.path);
        await delay(1 + Math.random() * 10);
      }
    }
  }

  /** SQLite goes on writing to a file that has been deleted, and all of that is gone once the process ends. */
  checkStillOnDisk(): void {
    const lost = this.files.find(([file, inode]) => inode !== undefined && inodeOf(file) !== inode);
    if (!lost) return;
    const message = `${lost[0]} was deleted, moved or replaced while the store was open, so nothing was saved. Put it back or restore a backup, and start again.`;
    throw new HandraiseError("store_unavailable", message);
  }

  close(): void {
    this.statements.clear();
    this.queries.clear();
    this.db.close();
  }

  private prepare(sql: string): Database.Statement<Param[]> {
    if (!this.db.open) throw new HandraiseError("closed", "The hub is closed. Open another.");
    return this.db.prepare<Param[]>(sql);
  }

  private setUp(): void {
    const needsMigration = this.pendingMigration() !== "";
    // A commit changes a few bytes on each of a dozen pages, and logs every one whole. 4 KB pages were a quarter slower.
    this.db.pragma("page_size = 1024");
    this.db.pragma("wal_autocheckpoint = 4000");
    this.db.pragma("journal_mode = WAL");
    this.db.pragma("synchronous = FULL");
    this.db.pragma("fullfsync = ON");
    // Erasure relies on this for every copy that a row leaves behind when it is changed: see `compact.ts`.
    this.db.pragma("secure_delete = ON");
    // The log is created by the first read.
    const found = this.db.pragma("user_version", { simple: true });
    // Format 1 left deleted rows in the file's free space. This comes first, so that it is tried again if it fails.
    if (found === 1) this.db.exec("VACUUM");
    this.db.pragma("temp_store = MEMORY");
    if (!needsMigration) return;
    const migrate = this.db.transaction(() => {
      // Asked again under the lock: another process may have got there first.
      this.db.exec(this.pendingMigration());
      this.db.pragma(`application_id = ${APPLICATION_ID}`);
      this.db.pragma(`user_version = ${STORE_FORMAT}`);
    });
    migrate.immediate();
    // After an upgrade the log is as large as the store, and would keep that size until the last process closes it.
    if (found !== 0) this.db.pragma("wal_checkpoint(TRUNCATE)");
  }

  private pendingMigration(): string {
    const found = this.db
      .prepare(
        `SELECT user_version AS format, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS objects
         FROM pragma_user_version, pragma_application_id`,
      )
      .get() as { format: number; application: number; objects: number };
    if (found.application !== APPLICATION_ID && found.objects > 0) {
      const message = `${this.path} is another program's database. Give Handraise a file of its own.`;
      throw new HandraiseError("store_unavailable", message);
    }
    return migrationSql(found.format, sqliteDialect, this.path);
  }
}
