import { HandraiseError } from "../../base/errors.js";
import type { Dialect } from "../contract.js";
import { accessTables } from "./001/access.js";
import { autopilotTables } from "./001/autopilot.js";
import { deliveryTables } from "./001/deliveries.js";
import { lessonTables } from "./001/lessons.js";
import { peopleTables } from "./001/people.js";
import { questionTables } from "./001/questions.js";
import { runTables } from "./001/runs.js";
import { sharedTables } from "./001/shared.js";

type Tables = (dialect: Dialect) => string;

/** Entry N takes a store from format N to N + 1. A released entry never changes. */
const MIGRATIONS: ReadonlyArray<readonly Tables[]> = [
  [sharedTables, questionTables, runTables, deliveryTables, peopleTables, lessonTables, autopilotTables, accessTables],
];

export const STORE_FORMAT = MIGRATIONS.length;

/** The SQL that brings a store of format `found` up to date: empty when it already is. */
export function migrationSql(found: number, dialect: Dialect, location: string): string {
  if (found > STORE_FORMAT) {
    throw new HandraiseError(
      "store_too_new",
      `The store ${location} has format ${found}, and this Handraise reads up to format ${STORE_FORMAT}. Upgrade Handraise; the store was not changed.`,
    );
  }
  return MIGRATIONS.slice(found)
    .flatMap((parts) => parts.map((tables) => tables(dialect)))
    .join("\n");
}
