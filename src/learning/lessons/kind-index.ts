import { wordsOf } from "../../people/ranking/terms.js";
import type { Reader } from "../../store/contract.js";
import type { LessonRow } from "./lesson-table.js";
import { isCurrent } from "./lesson-writer.js";

/** The usual constants of BM25. Lessons are short, so a word counts once in each. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

type Facts = Pick<LessonRow, "num" | "id" | "source" | "form" | "status" | "text" | "affirmed_at">;

export interface Entry extends Facts {
  index: KindIndex;
  /** Its place in arrays of scores. */
  slot: number;
  words: number;
  vector: Float32Array | undefined;
}

/** The current lessons of one kind, in memory. Ranking here gives the same order on SQLite and PostgreSQL. */
export class KindIndex {
  readonly entries = new Map<string, Entry>();
  private revision = 0;
  /** Built on the first full-text search, which a kind with few lessons never needs. */
  private postings: Map<string, number[]> | undefined;
  private slots = 0;
  private totalWords = 0;

  constructor(
    readonly kind: string,
    private readonly embedder: string | undefined,
  ) {}

  /** Reads what any process has changed since the last call. */
  async refresh(reader: Reader): Promise<void> {
    const sql = `SELECT num, id, source, form, status, text, affirmed_at, revision,
      CASE WHEN embedder = ? THEN embedding END AS embedding FROM lessons WHERE kind = ? AND revision > ?`;
    const params = [this.embedder ?? null, this.kind, this.revision];
    const rows = await reader.all<Facts & { revision: number; embedding: Uint8Array | null }>(sql, params);
    // An overlapping call may have got further meanwhile.
    const seen = this.revision;
    for (const { num, id, source, form, status, text, affirmed_at, revision, embedding } of rows) {
      if (revision <= seen) continue;
      this.revision = Math.max(this.revision, revision);
      this.remove(id);
      if (!isCurrent({ status })) continue;
      const vector = embedding ? new Float32Array(new Uint8Array(embedding).buffer) : undefined;
      const entry = {
        num,
        id,
        source,
        form,
        status,
        text,
        affirmed_at,
        vector,
        index: this,
        slot: this.slots++,
        words: 0,
      };
      this.entries.set(entry.id, entry);
      if (this.postings) this.post(this.postings, entry);
    }
  }

  remove(id: string): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.entries.delete(id);
    if (!this.postings) return;
    this.totalWords -= entry.words;
    for (const word of new Set(wordsOf(entry.text))) {
      const slots = this.postings.get(word) ?? [];
      slots.splice(slots.indexOf(entry.slot), 1);
    }
  }

  /** BM25 over several indexes as if they were one. */
  static scorer(indexes: readonly KindIndex[], query: ReadonlySet<string>): (entry: Entry) => number {
    const parts = indexes.map((index) => ({
      index,
      postings: index.allPostings(),
      sums: new Float64Array(index.slots),
    }));
    const size = indexes.reduce((sum, index) => sum + index.entries.size, 0);
    const meanLength = indexes.reduce((sum, index) => sum + index.totalWords, 0) / size || 1;
    for (const word of query) {
      const count = parts.reduce((sum, { postings }) => sum + (postings.get(word)?.length ?? 0), 0);
      const rarity = Math.log(1 + (size - count + 0.5) / (count + 0.5));
      for (const { postings, sums } of parts) {
        for (const slot of postings.get(word) ?? []) sums[slot] = (sums[slot] as number) + rarity;
      }
    }
    const sumsOf = new Map(parts.map(({ index, sums }) => [index, sums]));
    return ({ index, slot, words }) =>
      (sumsOf.get(index)?.[slot] ?? 0) / (1 + SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * words) / meanLength));
  }

  private allPostings(): Map<string, number[]> {
    if (this.postings) return this.postings;
    this.postings = new Map();
    for (const entry of this.entries.values()) this.post(this.postings, entry);
    return this.postings;
  }

  private post(postings: Map<string, number[]>, entry: Entry): void {
    const words = wordsOf(entry.text);
    entry.words = words.length;
    this.totalWords += words.length;
    for (const word of words) {
      const slots = postings.get(word);
      if (!slots) postings.set(word, [entry.slot]);
      else if (slots.at(-1) !== entry.slot) slots.push(entry.slot);
    }
  }
}
