import type { Reader } from "../../store/contract.js";
import { type LessonRow, loadChanges } from "./lesson-table.js";
import { isCurrent } from "./lesson-writer.js";

/** What ranking needs of a lesson. */
export interface IndexedLesson extends Pick<LessonRow, "num" | "source" | "form" | "status" | "affirmed_at"> {
  revision: number;
  /** Split once, as that takes longer than scoring them. */
  words: string[];
  embedding: Uint8Array | null;
  /** The embedding, once it has been used. */
  vector?: Float32Array;
}

/** The current lessons of one kind, in memory. Ranking here gives the same order on SQLite and PostgreSQL. */
export class KindIndex {
  readonly entries = new Map<number, IndexedLesson>();
  private revision = 0;

  constructor(
    readonly kind: string,
    private readonly embedder: string | undefined,
  ) {}

  /** Reads what any process has changed since the last call. */
  async refresh(reader: Reader): Promise<void> {
    const rows = await loadChanges(reader, this.kind, this.revision, this.embedder ?? null);
    // An overlapping call may have got further meanwhile.
    const seen = this.revision;
    for (const row of rows) {
      if (row.revision <= seen) continue;
      this.revision = Math.max(this.revision, row.revision);
      if (isCurrent(row)) this.entries.set(row.num, { ...row, words: row.words.split(" ").slice(0, -1) });
      else this.entries.delete(row.num);
    }
  }
}

export function vectorOf(entry: IndexedLesson): Float32Array | undefined {
  if (entry.vector || !entry.embedding) return entry.vector;
  // PostgreSQL's driver may put the bytes anywhere in a shared buffer.
  const bytes = entry.embedding.byteOffset % 4 === 0 ? entry.embedding : new Uint8Array(entry.embedding);
  entry.vector = new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  return entry.vector;
}
