import { HandraiseError } from "../base/errors.js";
import { checkName } from "../base/options.js";
import { expandRunId, questionsOfRoots } from "../questions/question-queries.js";
import { expandQuestionId, loadQuestions } from "../questions/question-table.js";
import { copiesOf, findHolders, type Holder, holdersOf } from "../questions/subjects.js";
import { findRun, loadFamily } from "../runs/run-table.js";
import type { Reader } from "../store/contract.js";
import { isWholeId } from "../store/paging.js";
import type { EraseRequest } from "./types.js";

/** Ids that are erased in one transaction. Some may have been pruned, and live on only in what was learnt. */
export interface Batch {
  roots: string[];
  runs: string[];
  questions: string[];
}

const HOLDERS_PER_BATCH = 50;
const CODE = "invalid_input";

/**
 * A run's questions are made from its state, and their answers go back into it. So whatever is part of a run takes
 * the outermost run with it, and that takes the runs that began as its copy.
 */
export async function findBatches(reader: Reader, request: EraseRequest): Promise<Batch[]> {
  const holders = await holdersNamed(reader, request);
  const roots = new Set(holders.flatMap(({ root_id }) => root_id ?? []));
  for (const root of roots) for (const copy of await copiesOf(reader, root)) roots.add(copy.holder_id);
  const batches: Batch[] = [];
  for (const some of inGroups([...roots])) batches.push(await familiesOf(reader, some));
  const alone = holders.filter(({ root_id }) => root_id === null).map(({ holder_id }) => holder_id);
  return [...batches, ...inGroups(alone).map((questions) => ({ roots: [], runs: [], questions }))];
}

async function holdersNamed(reader: Reader, { subject, question, run }: EraseRequest): Promise<Holder[]> {
  if ([subject, question, run].filter((given) => given !== undefined).length !== 1) {
    throw new HandraiseError(CODE, "Say what to erase: exactly one of a subject, a question and a run.");
  }
  if (subject !== undefined) {
    const found = await holdersOf(reader, checkName(subject, "subject", CODE));
    return found.sort((a, b) => (a.holder_id < b.holder_id ? -1 : 1));
  }
  const isRun = run !== undefined;
  const given = checkName(run ?? question, isRun ? "run" : "question", CODE);
  const isWhole = isWholeId(given) && given.startsWith(isRun ? "r" : "q");
  const id = isWhole ? given : await (isRun ? expandRunId : expandQuestionId)(reader, given);
  const rootId = isRun ? (await findRun(reader, id))?.root_id : (await loadQuestions(reader, [{ id }]))[0]?.rootId;
  if (rootId !== undefined) return [{ holder_id: id, root_id: rootId }];
  const [pruned] = await findHolders(reader, { holder_id: id });
  return [pruned ?? { holder_id: id, root_id: isRun ? id : null }];
}

async function familiesOf(reader: Reader, roots: string[]): Promise<Batch> {
  const ids = new Set([...roots, ...(await questionsOfRoots(reader, roots)).map(({ id }) => id)]);
  for (const root of roots) {
    for (const { id } of await loadFamily(reader, root)) ids.add(id);
    for (const { holder_id } of await findHolders(reader, { root_id: root })) ids.add(holder_id);
  }
  const starting = (letter: string): string[] => [...ids].filter((id) => id.startsWith(letter));
  return { roots, runs: starting("r"), questions: starting("q").sort() };
}

function inGroups(ids: readonly string[]): string[][] {
  return Array.from({ length: Math.ceil(ids.length / HOLDERS_PER_BATCH) }, (_, group) =>
    ids.slice(group * HOLDERS_PER_BATCH, (group + 1) * HOLDERS_PER_BATCH),
  );
}
