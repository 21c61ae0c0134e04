import { setImmediate } from "node:timers/promises";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { containing } from "../../store/paging.js";
import type { QuestionChange } from "../change.js";
import { fromRow } from "../question-table.js";
import { addWords, lastQuestionNum, numsMatching, unindexed } from "./word-table.js";
import { indexedWords, searchedWords } from "./words.js";

export const INDEX_TASK = "index";
const ASKED_PER_JOB = 500;
const PER_COMMIT = 100;
/** On PostgreSQL a question can commit after one with a higher number, so each pass looks this far back again. */
const OVERLAP = { sqlite: 0, postgres: 2000 };
const MOST_LISTED = 2000;

/** The questions that a search finds: their numbers if they are few, or else a test for each question in a list. */
export type Matches = { nums: number[]; patterns?: undefined } | { patterns: Record<string, string>; nums?: undefined };

/**
 * Asking writes nothing to the full-text index. A job adds questions in batches, and a search first adds the rest, so
 * it finds all that are stored, whichever process or release stored them.
 */
export class SearchIndex {
  private asked = 0;
  private indexedUpTo = 0;
  private lastPass: Promise<unknown> = Promise.resolve();

  constructor(private readonly foundation: Foundation) {}

  observe(tx: Transaction, { type }: QuestionChange): void {
    if (type !== "asked" || ++this.asked % ASKED_PER_JOB !== 0) return;
    this.foundation.jobs.enqueue(tx, { task: INDEX_TASK, key: INDEX_TASK });
  }

  /** Undefined for a blank search. */
  async find(search: string): Promise<Matches | undefined> {
    const words = searchedWords(search);
    if (words.length === 0) return search.trim() === "" ? undefined : { nums: [] };
    await this.catchUp();
    const nums = await numsMatching(this.foundation.store, words, MOST_LISTED + 1);
    if (nums.length <= MOST_LISTED) return { nums };
    return { patterns: Object.fromEntries(words.map((word, index) => [index, containing(` ${word}`)])) };
  }

  /** Passes take turns, so that two never do the same work. */
  catchUp(): Promise<undefined> {
    const pass = this.lastPass.then(() => this.addMissing());
    this.lastPass = pass.catch(() => {});
    return pass;
  }

  private async addMissing(): Promise<undefined> {
    const { store } = this.foundation;
    const last = await lastQuestionNum(store);
    for (let after = this.indexedUpTo - OVERLAP[store.dialect.name]; after < last; ) {
      const rows = await unindexed(store, after, last, PER_COMMIT);
      if (rows.length === 0) break;
      const added = rows.map((row) => ({
        question_num: row.num,
        question_id: row.id,
        words: indexedWords(fromRow(row)),
      }));
      await store.transaction(async (tx) => {
        for (const row of added) addWords(tx, row);
      });
      after = rows[PER_COMMIT - 1]?.num ?? last;
      await setImmediate();
    }
    this.indexedUpTo = last;
    return undefined;
  }
}
