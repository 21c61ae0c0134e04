import type { Reader } from "../store/contract.js";
import { secretsOf } from "./masks.js";
import { loadOfRoot } from "./question-table.js";
import { toRecord } from "./stored-question.js";

/** What any question of a run's family marked as sensitive, for `scrub`: it may have flowed into an output or error. */
export async function secretsOfRun(reader: Reader, rootId: string): Promise<string[]> {
  const questions = await loadOfRoot(reader, rootId, "all");
  const secrets = questions.flatMap((question) => (question.asked.sensitive ? secretsOf(toRecord(question)) : []));
  return secrets.sort((a, b) => b.length - a.length);
}
