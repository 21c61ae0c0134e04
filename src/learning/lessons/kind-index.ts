import { wordsOf } from "../../people/ranking/terms.js";
import type { Reader } from "../../store/contract.js";
import type { LessonRow } from "./lesson-table.js";
import { isCurrent } from "./lesson-writer.js";

/** The usual constants of BM25. Lessons are short, so a word counts once in each. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;

export interface Entry extends Pick<LessonRow, "num" | "id" | "source" | "form" | "status" | "text" | "affirmed_at"> {
  revision: number;
  vector?: Float32Array;
  words?: readonly string[];
}

/** The current lessons of one kind, in memory. Ranking here gives the same order on SQLite and PostgreSQL. */
export class KindIndex {
  readonly entries = new Map<string, Entry>();
  private revision = 0;
  /** Built on the first full-text search, which a kind with few lessons never needs. */
  private postings: Map<string, Set<Entry>> | undefined;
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
    const rows = await reader.all<Entry & { embedding: Uint8Array | null }>(sql, params);
    // An overlapping call may have got further meanwhile.
    const seen = this.revision;
    for (const { embedding, ...entry } of rows) {
      if (entry.revision <= seen) continue;
      this.revision = Math.max(this.revision, entry.revision);
      this.remove(entry.id);
      if (!isCurrent(entry)) continue;
      if (embedding) entry.vector = new Float32Array(new Uint8Array(embedding).buffer);
      this.entries.set(entry.id, entry);
      if (this.postings) this.post(this.postings, entry);
    }
  }

  remove(id: string): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.entries.delete(id);
    this.totalWords -= entry.words?.length ?? 0;
    for (const word of entry.words ?? []) this.postings?.get(word)?.delete(entry);
  }

  /** BM25 over several indexes as if they were one. Entries that share no word with the query are left out. */
  static score(indexes: readonly KindIndex[], query: ReadonlySet<string>): Map<Entry, number> {
    const postings = indexes.map((index) => index.allPostings());
    const size = indexes.reduce((sum, index) => sum + index.entries.size, 0);
    const meanLength = indexes.reduce((sum, index) => sum + index.totalWords, 0) / size;
    const scores = new Map<Entry, number>();
    for (const word of query) {
      const holders = postings.flatMap((ofIndex) => ofIndex.get(word) ?? []);
      const count = holders.reduce((sum, entries) => sum + entries.size, 0);
      const rarity = Math.log(1 + (size - count + 0.5) / (count + 0.5));
      for (const entries of holders) for (const entry of entries) scores.set(entry, (scores.get(entry) ?? 0) + rarity);
    }
    for (const [entry, sum] of scores) {
      const length = (entry.words?.length ?? 0) / meanLength;
      scores.set(entry, sum / (1 + SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length)));
    }
    return scores;
  }

  private allPostings(): Map<string, Set<Entry>> {
    if (this.postings) return this.postings;
    this.postings = new Map();
    for (const entry of this.entries.values()) this.post(this.postings, entry);
    return this.postings;
  }

  private post(postings: Map<string, Set<Entry>>, entry: Entry): void {
    entry.words = wordsOf(entry.text);
    this.totalWords += entry.words.length;
    for (const word of entry.words) if (!postings.get(word)?.add(entry)) postings.set(word, new Set([entry]));
  }
}
