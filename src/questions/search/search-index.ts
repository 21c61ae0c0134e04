import { setImmediate } from "node:timers/promises";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { containing, positionOf, toPageThatFits } from "../../store/paging.js";
import type { QuestionChange } from "../change.js";
import { fromRow } from "../question-table.js";
import {
  addWords,
  countMatchingAmong,
  lastQuestionNum,
  numsMatching,
  questionsNumbered,
  unindexed,
} from "./word-table.js";
import { indexedWords, searchedWords } from "./words.js";

export const INDEX_TASK = "index";
/** Each so many questions put the job off again, so it runs only once a burst of asking is over. */
const ASKED_PER_JOB = 500;
const QUIET_MS = 60_000;
/** A job that is due at once would be run by the process that searched, which may be a command that wants to exit. */
const AFTER_SEARCH_MS = 1000;
const BATCH_SIZE = 200;
/** A batch is split into words in one turn of the event loop. */
const BATCH_BYTES = 256 * 1024;
/** The job stops this often and is taken again, so that closing the hub never waits long for it. */
const BATCHES_PER_JOB = 25;
/** On PostgreSQL a question can commit after one with a higher number, so each batch looks this far back again. */
const OVERLAP = { sqlite: 0, postgres: 2000 };
const MOST_LISTED = 2000;
const SAMPLED = 200;
/** With matches in this share of the sample, going down the list fills a page sooner than the index would. */
const COMMON = 0.05;
/** A word in this share of the sample rules out too little to be worth looking up. */
const USUAL = 0.5;

/** How a list finds the questions that a search matches. */
export interface Matches {
  /** No other question matches. Given where they are few. */
  nums?: number[];
  /** LIKE patterns, which a question's row in the index must all match. */
  patterns?: Record<string, string>;
  /** Given while the index is behind. A question that it lacks passes `patterns`, and must be read for these words. */
  scanFor?: string[];
}

/**
 * Asking writes nothing to the full-text index: a job adds questions when things are quiet. A search adds one batch,
 * and reads any questions that are still missing from the store, so it neither waits for the job nor misses anything.
 */
export class SearchIndex {
  private asked = 0;
  private indexedUpTo = 0;
  private lastBatch: Promise<unknown> = Promise.resolve();

  constructor(private readonly foundation: Foundation) {}

  observe(tx: Transaction, { type }: QuestionChange): void {
    if (type === "asked" && ++this.asked % ASKED_PER_JOB === 0) this.scheduleJob(tx, QUIET_MS);
  }

  /** Undefined for a blank search. */
  async find(search: string): Promise<Matches | undefined> {
    const { store } = this.foundation;
    const words = searchedWords(search);
    if (words.length === 0) return search.trim() === "" ? undefined : { nums: [] };
    const patterns = patternsFor(words);
    if (!(await this.addBatchInTurn())) {
      await store.transaction(async (tx) => this.scheduleJob(tx, AFTER_SEARCH_MS));
      return { patterns, scanFor: words };
    }
    // An index reads every match of a word, which is slow for one that most questions have. A sample shows which those are.
    const size = this.indexedUpTo > MOST_LISTED ? SAMPLED : 0;
    const sample = Array.from({ length: size }, (_, at) => Math.ceil(((at + Math.random()) * this.indexedUpTo) / size));
    const shareWith = async (some: string[]): Promise<number> =>
      size && (await countMatchingAmong(store, sample, patternsFor(some))) / size;
    const share = await shareWith(words);
    if (share >= COMMON || share * this.indexedUpTo > MOST_LISTED) return { patterns };
    const shares = words.length > 1 ? await Promise.all(words.map((word) => shareWith([word]))) : [];
    const rare = words.filter((_, at) => Number(shares[at]) < USUAL);
    const lookedUp = rare.length > 0 ? rare : words;
    const nums = await numsMatching(store, lookedUp, MOST_LISTED + 1);
    if (nums.length > MOST_LISTED) return { patterns };
    return lookedUp.length < words.length ? { nums, patterns } : { nums };
  }

  async runJob(): Promise<{ againAt: number } | undefined> {
    for (let batch = 0; batch < BATCHES_PER_JOB; batch++) {
      if (await this.addBatchInTurn()) return undefined;
      await setImmediate();
    }
    return { againAt: this.foundation.clock.now() };
  }

  private scheduleJob(tx: Transaction, inMs: number): void {
    const { jobs, clock } = this.foundation;
    jobs.enqueue(tx, { task: INDEX_TASK, key: INDEX_TASK, runAt: clock.now() + inMs });
  }

  /** Searches and the job take turns, so that two never add the same questions. */
  private addBatchInTurn(): Promise<boolean> {
    const batch = this.lastBatch.then(() => this.addBatch());
    this.lastBatch = batch.catch(() => {});
    return batch;
  }

  /** Adds the oldest questions that the index lacks, and says whether it now has them all. */
  private async addBatch(): Promise<boolean> {
    const { store } = this.foundation;
    const last = await lastQuestionNum(store);
    const after = this.indexedUpTo - OVERLAP[store.dialect.name];
    const missing = after < last ? await unindexed(store, after, last, BATCH_SIZE + 1) : [];
    const { items, next } = toPageThatFits(missing, BATCH_SIZE, ({ num }) => [num], BATCH_BYTES);
    const nums = items.map(({ num }) => num);
    const rows = nums.length > 0 ? await questionsNumbered(store, nums) : [];
    const added = rows.map((row) => ({
      question_num: row.num,
      question_id: row.id,
      words: indexedWords(fromRow(row)),
    }));
    if (added.length > 0) {
      await store.transaction(async (tx) => {
        for (const row of added) addWords(tx, row);
      });
    }
    this.indexedUpTo = positionOf(next) ?? last;
    return this.indexedUpTo === last;
  }
}

function patternsFor(words: readonly string[]): Record<string, string> {
  return Object.fromEntries(words.map((word, index) => [index, containing(` ${word}`)]));
}
