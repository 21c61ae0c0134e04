import { HandraiseError } from "../../base/errors.js";
import type { Dialect, Param, Transaction } from "../contract.js";
import { accessTables } from "./001/access.js";
import { autopilotTables } from "./001/autopilot.js";
import { deliveryTables } from "./001/deliveries.js";
import { lessonTables } from "./001/lessons.js";
import { peopleTables } from "./001/people.js";
import { questionTables } from "./001/questions.js";
import { runTables } from "./001/runs.js";
import { sharedTables } from "./001/shared.js";
import { assignmentsById, identityTables, lessonAuthors } from "./002/identity.js";
import { jobScopes } from "./002/job-scopes.js";
import { learningTables } from "./002/learning.js";
import { pausedFlowTables } from "./002/paused-flows.js";
import { markEarlierEvents, proofTables } from "./002/proof.js";
import { RETIRED_COLUMNS, retireColumns } from "./002/retired-columns.js";
import { earlierAutomaticDecisions, ruleTables } from "./002/rules.js";
import { searchTables } from "./002/search.js";
import { signInTimes } from "./002/sign-in.js";
import { tenantColumns } from "./002/tenants.js";

type Tables = (dialect: Dialect) => string;

/** Entry N takes a store from format N to N + 1. A released entry never changes. */
const MIGRATIONS: ReadonlyArray<readonly Tables[]> = [
  [sharedTables, questionTables, runTables, deliveryTables, peopleTables, lessonTables, autopilotTables, accessTables],
  [
    tenantColumns,
    jobScopes,
    pausedFlowTables,
    identityTables,
    ruleTables,
    signInTimes,
    searchTables,
    learningTables,
    proofTables,
    retireColumns,
  ],
];

/** Entry N is single statements that work out, from rows of format N, the rows that format N + 1 adds. */
const BACKFILLS: ReadonlyArray<readonly Tables[]> = [
  [],
  [lessonAuthors, assignmentsById, earlierAutomaticDecisions, markEarlierEvents],
];

/** Entry N has the columns of format N that format N + 1 renames, or with null drops. */
const RETIRED: ReadonlyArray<typeof RETIRED_COLUMNS> = [[], RETIRED_COLUMNS];

export const STORE_FORMAT = MIGRATIONS.length;

/** The SQL that brings a store of format `found` up to date: empty when it already is. */
export function migrationSql(found: number, dialect: Dialect, location: string): string {
  if (found > STORE_FORMAT) {
    throw new HandraiseError(
      "store_too_new",
      `The store ${location} has format ${found}, and this Handraise reads up to format ${STORE_FORMAT}. Upgrade Handraise; the store was not changed.`,
    );
  }
  return MIGRATIONS.flatMap((parts, format) => (format < found ? [] : [...parts, ...(BACKFILLS[format] ?? [])]))
    .map((part) => part(dialect))
    .join("\n");
}

/** A row of format `found`, with the names that its columns have today. */
export function renameColumns(table: string, row: Record<string, Param>, found: number): Record<string, Param> {
  return RETIRED.slice(found)
    .flat()
    .reduce((earlier, [owner, name, newName]) => {
      if (owner !== table || !Object.hasOwn(earlier, name)) return earlier;
      const { [name]: value = null, ...others } = earlier;
      return newName === null ? others : { ...others, [newName]: value };
    }, row);
}

/** For rows of format `found` that were copied into the tables of today. */
export function backfill(tx: Transaction, found: number): void {
  for (const part of BACKFILLS.slice(found).flat()) tx.write(part(tx.dialect).replace(/;$/, ""));
}
