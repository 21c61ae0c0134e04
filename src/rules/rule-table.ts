import { sql } from "kysely";
import type { Reader, Transaction } from "../store/contract.js";
import { type Page, toPageThatFits } from "../store/paging.js";
import { type Arg, all, one, optional, queryBuilder, write } from "../store/query.js";
import { table } from "../store/table.js";
import type { NamedRule } from "./schema.js";
import type { OversightStatus, RuleChange } from "./types.js";

export interface RuleVersion {
  version: number;
  at: number | null;
  by: string | null;
  rules: NamedRule[];
  /** For each rule, the version in which it was last added or changed. */
  since: number[];
  changes: RuleChange[];
  text: string | null;
}

/** `revision` goes up with each change of the rules or of the switch. */
export interface PolicyState {
  revision: number;
  version: number;
  paused: OversightStatus["paused"];
}

interface VersionRow {
  version: number;
  at: number;
  actor: string | null;
  record: string;
}

export const NO_RULES: RuleVersion = { version: 0, at: null, by: null, rules: [], since: [], changes: [], text: null };
const ONLY_ROW = 1;

const db = queryBuilder<{
  policy: { id: number; revision: number; version: number; paused: string | null };
  rule_versions: VersionRow;
}>();
const policy = table(db, "policy");
const versions = table(db, "rule_versions");

export async function loadState(reader: Reader): Promise<PolicyState> {
  const { revision = 0, version = 0, paused } = (await policy.find(reader, { id: ONLY_ROW })) ?? {};
  return { revision, version, paused: paused ? JSON.parse(paused) : null };
}

const lockRow = one(() => db.selectFrom("policy").select("revision").forUpdate());

/** Makes changes take turns. */
export async function lockState(tx: Transaction): Promise<PolicyState> {
  policy.insertIfNew(tx, { id: ONLY_ROW, revision: 0, version: 0, paused: null });
  await lockRow(tx);
  return loadState(tx);
}

export function saveState(tx: Transaction, { revision, version, paused }: PolicyState): void {
  policy.update(tx, { id: ONLY_ROW }, { revision: revision + 1, version, paused: paused && JSON.stringify(paused) });
}

/**
 * Fails the transaction if the policy has changed since this revision, by breaking a NOT NULL constraint. A read would
 * cost every question a round trip on PostgreSQL, and a write travels with the commit.
 */
export const requireRevision = write((revision: Arg<number>) =>
  db.updateTable("policy").set("revision", sql<number>`null`).where("revision", ">", revision),
);

export async function loadVersion(reader: Reader, version: number): Promise<RuleVersion | undefined> {
  if (version === 0) return NO_RULES;
  const row = await versions.find(reader, { version });
  return row && fromRow(row);
}

const sizesBefore = all((before: Arg<number> | undefined, limit: Arg<number>) =>
  db
    .selectFrom("rule_versions")
    .select(["version", sql<number>`octet_length(record)`.as("bytes")])
    .where("version", "<", optional(before))
    .orderBy("version", "desc")
    .limit(limit),
);

/** Newest first. A page of large versions ends early. */
export async function listVersions(
  reader: Reader,
  before: number | undefined,
  size: number,
): Promise<Page<RuleVersion>> {
  const { items, next } = toPageThatFits(await sizesBefore(reader, before, size + 1), size, ({ version }) => [version]);
  const rows = await versions.filter(reader, { version: items.map(({ version }) => version) });
  return { items: rows.sort((a, b) => b.version - a.version).map(fromRow), next };
}

export function insertVersion(tx: Transaction, { version, at, by, ...record }: RuleVersion & { at: number }): void {
  versions.insert(tx, { version, at, actor: by, record: JSON.stringify(record) });
}

function fromRow({ version, at, actor, record }: VersionRow): RuleVersion {
  return { version, at, by: actor, ...JSON.parse(record) };
}
