import { setImmediate } from "node:timers/promises";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { containing } from "../../store/paging.js";
import type { QuestionChange } from "../change.js";
import { fromRow } from "../question-table.js";
import { addWords, countMatchingAmong, lastQuestionNum, numsMatching, unindexed } from "./word-table.js";
import { indexedWords, searchedWords } from "./words.js";

export const INDEX_TASK = "index";
/** Each so many questions put the job off again, so it runs only once a burst of asking is over. */
const ASKED_PER_JOB = 500;
const QUIET_MS = 60_000;
const PER_COMMIT = 100;
/** On PostgreSQL a question can commit after one with a higher number, so each pass looks this far back again. */
const OVERLAP = { sqlite: 0, postgres: 2000 };
const MOST_LISTED = 2000;
const SAMPLED = 200;
/** Shares of the sample. A page of a `COMMON` search fills soon by going down the list. A `USUAL` word rules little out. */
const COMMON = 0.05;
const USUAL = 0.5;

/** Conditions on the questions that a search finds: their numbers where they are few, and a test of their words. */
export type Matches = { nums?: number[]; patterns?: Record<string, string> };

/**
 * Asking writes nothing to the full-text index. A job adds questions when things are quiet, and a search first adds the rest, so
 * it finds all that are stored, whichever process or release stored them.
 */
export class SearchIndex {
  private asked = 0;
  private indexedUpTo = 0;
  private lastPass: Promise<unknown> = Promise.resolve();

  constructor(private readonly foundation: Foundation) {}

  observe(tx: Transaction, { type }: QuestionChange): void {
    if (type !== "asked" || ++this.asked % ASKED_PER_JOB !== 0) return;
    const { jobs, clock } = this.foundation;
    jobs.enqueue(tx, { task: INDEX_TASK, key: INDEX_TASK, runAt: clock.now() + QUIET_MS });
  }

  /** Undefined for a blank search. */
  async find(search: string): Promise<Matches | undefined> {
    const { store } = this.foundation;
    const words = searchedWords(search);
    if (words.length === 0) return search.trim() === "" ? undefined : { nums: [] };
    await this.catchUp();
    const patterns = patternsFor(words);
    // An index reads every match of a word, which is slow for one that most questions have. A sample shows which those are.
    const size = this.indexedUpTo > MOST_LISTED ? SAMPLED : 0;
    const sample = Array.from({ length: size }, (_, at) => Math.ceil(((at + Math.random()) * this.indexedUpTo) / size));
    const shareWith = async (some: string[]): Promise<number> =>
      size && (await countMatchingAmong(store, sample, patternsFor(some))) / size;
    if ((await shareWith(words)) >= COMMON) return { patterns };
    const shares = await Promise.all(words.map((word) => shareWith([word])));
    const rare = words.filter((_, at) => Number(shares[at]) < USUAL);
    const nums = await numsMatching(store, rare.length > 0 ? rare : words, MOST_LISTED + 1);
    return nums.length <= MOST_LISTED ? { nums, patterns } : { patterns };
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

function patternsFor(words: readonly string[]): Record<string, string> {
  return Object.fromEntries(words.map((word, index) => [index, containing(` ${word}`)]));
}
