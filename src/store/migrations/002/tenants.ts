import type { Dialect } from "../../contract.js";

/** The column that every table has, unless `STORE_WIDE_TABLES` lists it. The default tenant's name is empty. */
export const TENANT = "tenant TEXT NOT NULL DEFAULT ''";

/** For the lists of named tenants. It stays empty in a store that has none, and costs the default tenant nothing. */
export function tenantIndex(name: string, table: string, columns: string, where?: string): string {
  return `CREATE INDEX ${name} ON ${table} (tenant, ${columns}) WHERE ${where ? `${where} AND ` : ""}tenant <> '';`;
}

/**
 * An index that does not begin with an id, in two halves. The default tenant's half has no `tenant` column, so its
 * queries are planned as in a store without tenants, and it passes over nobody else's rows. The other half repeats a
 * `status` that `where` fixes, or SQLite would see no reason to prefer it to the index of all the tenant's rows.
 *
 * Without a `where`, the first half is only for queries that test its first column. PostgreSQL takes `tenant = ''` to
 * leave one row in 200 until it has statistics, and would read that whole half to find a row by its id.
 */
export function splitIndex(name: string, table: string, columns: string, where?: string): string {
  const named = where?.startsWith("status = ") ? `status, ${columns}` : columns;
  const [first] = columns.split(",");
  return `CREATE INDEX ${name} ON ${table} (${columns}) WHERE ${where ?? `${first} IS NOT NULL`} AND tenant = '';
${tenantIndex(`tenant_${name}`, table, named, where)}`;
}

/** Their keys are ids or numbers, which are unique in the whole store. Adding the column rewrites no row. */
const KEYED_BY_ID = [
  ...["events", "questions", "assignments", "attachments", "runs", "journal", "deliveries", "channel_memory"],
  ...["track_record", "workload", "interruptions", "solutions", "lessons", "lesson_origins", "conversations"],
  ...["credentials", "chatdev_sessions"],
];

const OPEN = "status = 'open'";
const SPLIT: ReadonlyArray<Parameters<typeof splitIndex>> = [
  ["questions_open", "questions", "num, restricted", OPEN],
  ["questions_urgent", "questions", "restricted, urgency, num", OPEN],
  ["questions_due", "questions", "deadline_at", `${OPEN} AND deadline_at IS NOT NULL`],
  ["assignments_urgent", "assignments", "person, open_urgency, question_num", "open_urgency IS NOT NULL"],
  ["runs_by_status", "runs", "status, num"],
  ["deliveries_pending", "deliveries", "channel, person", "status = 'pending'"],
  ["deliveries_failed", "deliveries", "num", "status = 'failed'"],
  ["deliveries_alerts", "deliveries", "channel, created_at", "type = 'alert'"],
  ["workload_of_person", "workload", "person, held, priority, seq"],
  ["interruptions_of_person", "interruptions", "person, at"],
  ["solutions_by_time", "solutions", "at"],
  ["solutions_helped", "solutions", "kind, at", "summary IS NOT NULL"],
  ["lessons_by_revision", "lessons", "kind, revision"],
  ["lessons_by_gist", "lessons", "gist"],
];

/** The default tenant finds these by the table's own key. */
const LISTED_BY: ReadonlyArray<[table: string, column: string]> = [
  ["events", "seq"],
  ["questions", "num"],
  ["questions", "id"],
  ["runs", "num"],
  ["runs", "id"],
  ["deliveries", "num"],
  ["track_record", "seq"],
  ["lessons", "num"],
  ["credentials", "created_at"],
];

/** Their keys are names, which each tenant chooses for itself. They are small, and are copied to change the key. */
function keyedByName(bytes: string): Array<[table: string, key: string[], columns: string]> {
  const required = (type: string, ...names: string[]): string => names.map((name) => `${name} ${type} NOT NULL`).join();
  const counts = required("BIGINT", "cases", "learned", "decided", "audited", "overruled");
  return [
    ["roster", [], required("BIGINT", "version", "turns")],
    ["people", ["id"], "id TEXT NOT NULL, version BIGINT NOT NULL, active INTEGER NOT NULL, profile TEXT NOT NULL"],
    ["routing_alerts", ["cause"], "cause TEXT NOT NULL, at BIGINT NOT NULL"],
    ["lesson_revision", [], "revision BIGINT NOT NULL"],
    ["autopilot_modes", ["kind"], required("TEXT", "kind", "mode")],
    [
      "autopilot_kinds",
      ["kind"],
      `kind TEXT NOT NULL, generation INTEGER NOT NULL, ${counts}, max_error DOUBLE PRECISION NOT NULL,
       shadow INTEGER NOT NULL, embedder TEXT NOT NULL`,
    ],
    [
      "autopilot_cases",
      ["kind", "num"],
      `kind TEXT NOT NULL, num BIGINT NOT NULL, question_id TEXT NOT NULL, at BIGINT NOT NULL, embedder TEXT NOT NULL,
       forecast TEXT, label TEXT, features ${bytes}, embedding ${bytes}`,
    ],
  ];
}

/** Until it has statistics of the new column, PostgreSQL expects one row in 200 to be the default tenant's. */
const POSTGRES_STATISTICS = `DO $$ BEGIN IF EXISTS (SELECT FROM questions) THEN
  ANALYZE ${KEYED_BY_ID.map((table) => `${table} (tenant)`).join(", ")};
END IF; END $$;`;

/** Gives all that format 1 holds to the default tenant. */
export function tenantColumns({ name, bytes }: Dialect): string {
  return [
    ...KEYED_BY_ID.map((table) => `ALTER TABLE ${table} ADD COLUMN ${TENANT};`),
    ...keyedByName(bytes).map(
      ([table, key, columns]) => `ALTER TABLE ${table} RENAME TO earlier;
CREATE TABLE ${table} (${columns}, ${TENANT}, CONSTRAINT ${table}_key PRIMARY KEY (${["tenant", ...key].join(", ")}));
INSERT INTO ${table} SELECT *, '' FROM earlier;
DROP TABLE earlier;`,
    ),
    "CREATE INDEX people_by_version ON people (tenant, version);",
    ...["questions", "runs"].map(
      (table) => `DROP INDEX ${table}_by_key;
CREATE UNIQUE INDEX ${table}_by_key ON ${table} (key, tenant) WHERE key IS NOT NULL;`,
    ),
    ...SPLIT.map((index) => `DROP INDEX ${index[0]};\n${splitIndex(...index)}`),
    ...LISTED_BY.map(([table, column]) => tenantIndex(`tenant_${table}_by_${column}`, table, column)),
    name === "postgres" ? POSTGRES_STATISTICS : "",
  ].join("\n");
}
