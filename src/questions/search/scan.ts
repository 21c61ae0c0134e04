import { setImmediate } from "node:timers/promises";
import { MOST } from "../../base/fixed-limits.js";
import type { Reader } from "../../store/contract.js";
import { batchesThatFit } from "../../store/paging.js";
import { fromRow, type QuestionRow } from "../question-table.js";
import { questionsNumbered } from "./word-table.js";
import { folded, indexedWords } from "./words.js";

const MOST_ENTRIES_AT_ONCE = 20_000;

/**
 * Searches without the index: goes down a list and reads its questions, until `wanted` of them have all the words.
 * `list` gives the entries that follow `after`.
 */
export async function scanList<Entry extends { num: number; bytes: number }>(
  reader: Reader,
  words: readonly string[],
  wanted: number,
  list: (after: Entry | undefined, limit: number) => Promise<Entry[]>,
): Promise<Entry[]> {
  const found: Entry[] = [];
  let entries: Entry[] = [];
  // A common word fills its page from the first few entries. For a rare one, ever more are listed at a time.
  for (let limit = wanted; ; limit = Math.min(limit * 8, MOST_ENTRIES_AT_ONCE)) {
    entries = await list(entries.at(-1), limit);
    for (const batch of batchesThatFit(entries, MOST.bytesAtOnce)) {
      const nums = batch.map(({ num }) => num);
      const rows = new Map((await questionsNumbered(reader, nums)).map((row) => [row.num, row]));
      for (const entry of batch) {
        const row = rows.get(entry.num);
        if (row && hasAll(row, words) && found.push(entry) === wanted) return found;
      }
      await setImmediate();
    }
    if (entries.length < limit) return found;
  }
}

/** Every indexed word is somewhere in the stored text, so a look at that rules most questions out without decoding them. */
function hasAll(row: QuestionRow, words: readonly string[]): boolean {
  const stored = folded(`${row.id} ${row.run_id} ${row.root_id} ${row.request}`);
  if (!words.every((word) => stored.includes(word))) return false;
  const indexed = indexedWords(fromRow(row));
  return words.every((word) => indexed.includes(` ${word}`));
}
