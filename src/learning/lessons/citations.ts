import { ERASED } from "../../base/erased.js";
import { decodeValue, encodeRecord } from "../../base/values.js";
import {
  type QuestionRow,
  replaceRequest,
  sizesWithPreReview,
  wholeRowsAmong,
} from "../../questions/question-table.js";
import type { Asked } from "../../questions/stored-question.js";
import type { Store } from "../../store/contract.js";
import { batchesThatFit, pagesAfter } from "../../store/paging.js";
import { loadLessons } from "./lesson-table.js";

/** A question quotes the lessons that were applied to it. This takes out the text of those that no longer exist. */
export async function eraseCitations(store: Store): Promise<void> {
  for await (const page of pagesAfter((num) => sizesWithPreReview(store, num))) {
    for (const batch of batchesThatFit(page)) {
      const ids = batch.map(({ id }) => id);
      await eraseCitationsIn(store, await wholeRowsAmong(store, ids));
    }
  }
}

async function eraseCitationsIn(store: Store, rows: readonly QuestionRow[]): Promise<void> {
  const questions = rows.map(({ id, request }) => ({ id, request, asked: decodeValue<Asked>(request) }));
  const cited = questions.flatMap(({ asked }) => asked.preReview?.lessons ?? []);
  const citedIds = cited.map(({ id }) => id);
  const existing = new Set((await loadLessons(store, citedIds)).map(({ id }) => id));
  const gone = new Set(cited.filter(({ id, text }) => !existing.has(id) && text !== ERASED));
  if (gone.size === 0) return;
  for (const lesson of gone) lesson.text = ERASED;
  const changed = questions.filter(({ asked }) => asked.preReview?.lessons.some((lesson) => gone.has(lesson)));
  await store.transaction(async (tx) => {
    for (const { id, request, asked } of changed) replaceRequest(tx, id, request, encodeRecord(asked));
  });
}
