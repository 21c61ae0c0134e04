import { sql } from "kysely";
import type { QuestionChange } from "../../questions/change.js";
import type { Reader, Transaction } from "../../store/contract.js";
import { all, type List, queryBuilder } from "../../store/query.js";
import { table } from "../../store/table.js";
import type { LessonEffect } from "./types.js";

const db = queryBuilder<{
  lesson_uses: { lesson_id: string; question_id: string; applied: number };
  lesson_origins: { lesson_id: string; question_id: string | null };
}>();
const uses = table(db, "lesson_uses");

export const deleteUses = uses.delete;

/** Notes the lessons that a question's draft was checked against. One that is decided at once is only ever `settled`. */
export function recordUses(tx: Transaction, { type, question }: QuestionChange): void {
  if (type !== "asked" && type !== "settled") return;
  const { preReview, notes } = question.asked;
  const applied = new Set(preReview?.status === "revised" ? preReview.lessons.map(({ id }) => id) : []);
  for (const id of notes?.lessons?.checked ?? []) {
    uses.insertIfNew(tx, { lesson_id: id, question_id: question.id, applied: Number(applied.has(id)) });
  }
}

const totals = all((ids: List<string>) =>
  db
    .selectFrom("lesson_uses")
    .select(["lesson_id", sql<number>`count(*)`.as("checked"), sql<number>`sum(applied)`.as("applied")])
    .where("lesson_id", "in", ids)
    .groupBy("lesson_id"),
);

const repeats = all((ids: List<string>) =>
  db
    .selectFrom("lesson_origins")
    .innerJoin("lesson_uses", "lesson_uses.lesson_id", "lesson_origins.lesson_id")
    .whereRef("lesson_uses.question_id", "=", "lesson_origins.question_id")
    .where("lesson_origins.lesson_id", "in", ids)
    .select(["lesson_uses.lesson_id", "lesson_uses.question_id"])
    .distinct(),
);

/** Only for the lessons that have been used. */
export async function loadEffects(reader: Reader, ids: readonly string[]): Promise<Map<string, LessonEffect>> {
  const effects = new Map<string, LessonEffect>();
  for (const { lesson_id, checked, applied } of await totals(reader, ids)) {
    effects.set(lesson_id, { checked: Number(checked), applied: Number(applied), correctedAgain: 0 });
  }
  for (const { lesson_id } of effects.size > 0 ? await repeats(reader, ids) : []) {
    const effect = effects.get(lesson_id);
    if (effect) effect.correctedAgain++;
  }
  return effects;
}
