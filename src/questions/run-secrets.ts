import type { Reader } from "../store/contract.js";
import { secretsOf } from "./masks.js";
import { eachOfRoot } from "./question-table.js";
import { toRecord } from "./stored-question.js";

/** What any question of a run's family marked as sensitive, for `scrub`: it may have flowed into an output or error. */
export async function secretsOfRun(reader: Reader, rootId: string): Promise<string[]> {
  const secrets = new Set<string>();
  for await (const question of eachOfRoot(reader, rootId)) {
    if (question.asked.sensitive) for (const secret of secretsOf(toRecord(question))) secrets.add(secret);
  }
  return [...secrets].sort((a, b) => b.length - a.length);
}
