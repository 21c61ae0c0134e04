import { setImmediate } from "node:timers/promises";
import { listQuestions } from "../questions/list-questions.js";
import { asWritten, type StoredQuestion } from "../questions/stored-question.js";
import type { Reader } from "../store/contract.js";
import type { Page } from "../store/paging.js";

const PAGE = 200;

/** Every question that is not erased, as its asker wrote it, oldest first. It reads in pages, and lets other work in between. */
export async function* pastQuestions(reader: Reader, kind: string | undefined): AsyncGenerator<StoredQuestion> {
  let cursor: string | null = null;
  do {
    const page: Page<StoredQuestion> = await listQuestions(
      reader,
      { status: "all", kind, limit: PAGE, cursor },
      (question) => question,
    );
    for (const question of page.items) if (!question.progress.erasedAt) yield asWritten(question);
    cursor = page.next;
    await setImmediate();
  } while (cursor);
}

export function wasDecidedByPeople({ progress: { decision } }: StoredQuestion): boolean {
  return decision?.source === "person" || decision?.source === "quorum";
}
