import { ERASED } from "../../base/erased.js";
import { decodeValue, encodeRecord } from "../../base/values.js";
import { replaceRequest, withPreReview } from "../../questions/question-table.js";
import type { Asked } from "../../questions/stored-question.js";
import type { Store } from "../../store/contract.js";
import { pagesAfter } from "../../store/paging.js";
import { loadLessons } from "./lesson-table.js";

/** A question quotes the lessons that were applied to it. This takes out the text of those that no longer exist. */
export async function eraseCitations(store: Store): Promise<void> {
  for await (const page of pagesAfter((num) => withPreReview(store, num))) {
    const questions = page.map((row) => ({ ...row, asked: decodeValue<Asked>(row.request) }));
    const cited = questions.flatMap(({ asked }) => asked.preReview?.lessons ?? []);
    const existing = new Set(
      (
        await loadLessons(
          store,
          cited.map(({ id }) => id),
        )
      ).map(({ id }) => id),
    );
    const gone = new Set(cited.filter(({ id, text }) => !existing.has(id) && text !== ERASED));
    if (gone.size === 0) continue;
    for (const lesson of gone) lesson.text = ERASED;
    const changed = questions.filter(({ asked }) => asked.preReview?.lessons.some((lesson) => gone.has(lesson)));
    await store.transaction(async (tx) => {
      for (const { id, request, asked } of changed) replaceRequest(tx, id, request, encodeRecord(asked));
    });
  }
}
