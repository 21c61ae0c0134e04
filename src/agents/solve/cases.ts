import { isoTime } from "../../base/clock.js";
import { wordsOf } from "../../base/words.js";
import type { StepServices } from "../../flows/step-services.js";
import { addSolution, latestHelped } from "../../runs/solution-table.js";
import type { Reader } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import type { Help } from "./types.js";

const SEARCHED = 1000;
const MOST_SIMILAR = 3;
const SIMILAR_FROM = 0.25;
const KEPT_CHARACTERS = 1000;
const MOST_LESSONS = 10;

/** A task that needed help. All of it is masked. */
export interface Case {
  task: string;
  skills: string[];
  help: Help[];
  at: string;
}

/** Every task leaves a row, for the rate of intervention. Only one that needed help keeps its text. */
export async function saveCase(
  { store, clock }: Foundation,
  { id, runId, kind }: { id: string; runId: string; kind: string },
  { task, skills, help }: Omit<Case, "at">,
): Promise<void> {
  const brief = help.map((each) => ({ ...each, text: each.text?.slice(0, KEPT_CHARACTERS) ?? null }));
  const summary =
    help.length > 0 ? JSON.stringify({ task: task.slice(0, KEPT_CHARACTERS), skills, help: brief }) : null;
  const row = { id, run_id: runId, kind, at: clock.now(), questions: help.length, summary };
  await store.transaction(async (tx) => addSolution(tx, row));
}

/** The latest cases of a kind that share most words and skills with this task, closest first. */
export async function similarCases(reader: Reader, kind: string, task: Pick<Case, "task" | "skills">): Promise<Case[]> {
  const own = termsOf(task);
  const scored = (await latestHelped(reader, kind, SEARCHED)).map(({ at, summary }) => {
    const past: Case = { ...JSON.parse(summary), at: isoTime(at) };
    const theirs = termsOf(past);
    const shared = [...theirs].filter((term) => own.has(term)).length;
    return { past, likeness: shared / Math.sqrt(own.size * theirs.size || 1) };
  });
  const similar = scored.filter(({ likeness }) => likeness >= SIMILAR_FROM).sort((a, b) => b.likeness - a.likeness);
  return similar.slice(0, MOST_SIMILAR).map(({ past }) => past);
}

/** A rule is general. A note is someone's own words about one task, and so applies only to tasks like that one. */
export async function lessonsFor(
  { lessons }: StepServices,
  kind: string,
  task: string,
  cases: readonly Case[],
): Promise<string[]> {
  const rules = await lessons.recall({ kind, query: task, form: "rule", limit: MOST_LESSONS });
  const help = cases.flatMap((past) => past.help);
  const query = help.map(({ text }) => text ?? "").join("\n");
  const notes = help.length > 0 ? await lessons.recall({ kind, query, form: "note", limit: 5 * MOST_LESSONS }) : [];
  const apt = notes.filter(({ origins }) =>
    origins.some((origin) => help.some(({ questionId }) => questionId === origin.questionId)),
  );
  return [...rules, ...apt].map(({ text }) => text);
}

/** Numbers are left out: they tell one order from another, not one sort of task from another. */
function termsOf({ task, skills }: Pick<Case, "task" | "skills">): Set<string> {
  const words = wordsOf(task.slice(0, KEPT_CHARACTERS)).filter((word) => !/\d/.test(word));
  return new Set([...words, ...skills.map((skill) => `#${skill}`)]);
}
