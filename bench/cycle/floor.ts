import Sqlite from "better-sqlite3";
import pg from "pg";
import { type Contender, publish } from "./contender.js";

type Write = [sql: string, ...params: Array<string | number>];

const TABLES = `
  CREATE TABLE runs (id BIGINT PRIMARY KEY, status TEXT, output TEXT);
  CREATE TABLE questions (id BIGINT PRIMARY KEY, status TEXT, content TEXT);
  CREATE INDEX open_questions ON questions (id) WHERE status = 'open';`;

/** The raw database: the least that a cycle can write in four durable commits, with no engine. */
export default async function openFloor(store: string): Promise<Contender> {
  const { commit, close } = store.includes("://") ? await onPostgres(store) : onSqlite(store);
  let count = 0;
  return {
    async cycle(draft: string): Promise<unknown> {
      const id = ++count;
      const output = publish(draft);
      await commit(["INSERT INTO runs VALUES (?, 'running', NULL)", id]);
      await commit(["INSERT INTO questions VALUES (?, 'open', ?)", id, draft]);
      await commit(["UPDATE questions SET status = 'decided' WHERE id = ?", id]);
      await commit(["UPDATE runs SET status = 'completed', output = ? WHERE id = ?", output, id]);
      return output;
    },
    close,
  };
}

interface Database {
  commit(write: Write): Promise<unknown>;
  close(): Promise<void>;
}

/** Writes of one turn of the event loop share a commit. */
function onSqlite(path: string): Database {
  const db = new Sqlite(path);
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; ${TABLES}`);
  const statements = new Map<string, Sqlite.Statement>();
  const queued: Write[] = [];
  const writeAll = db.transaction(() => {
    for (const [sql, ...params] of queued.splice(0)) {
      if (!statements.has(sql)) statements.set(sql, db.prepare(sql));
      statements.get(sql)?.run(...params);
    }
  });
  let shared: Promise<unknown> = Promise.resolve();
  return {
    commit(write: Write): Promise<unknown> {
      if (queued.push(write) === 1) shared = new Promise((resolve) => setImmediate(() => resolve(writeAll())));
      return shared;
    },
    close: async () => void db.close(),
  };
}

async function onPostgres(url: string): Promise<Database> {
  const pool = new pg.Pool({ connectionString: url });
  await pool.query(TABLES);
  return {
    commit([sql, ...values]: Write): Promise<unknown> {
      let position = 0;
      return pool.query({ name: sql.slice(0, 40), text: sql.replaceAll("?", () => `$${++position}`), values });
    },
    close: () => pool.end(),
  };
}
