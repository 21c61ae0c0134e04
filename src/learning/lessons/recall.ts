import { messageOf } from "../../base/errors.js";
import { similarity } from "../../models/embedder.js";
import type { Embedder } from "../../models/types.js";
import type { Foundation } from "../../store/foundation.js";
import { type IndexedLesson, KindIndex, vectorOf } from "./kind-index.js";
import { EVERY_KIND, type LessonRow, loadLessons, updateLessons } from "./lesson-table.js";
import { scoreByWords } from "./word-match.js";

const MOST_KINDS_KEPT = 200;
const SEARCHED_CHARACTERS = 40_000;
/** About as much as small embedding models read. */
const EMBEDDED_CHARACTERS = 2000;
const EMBEDDED_PER_COMMIT = 256;

export interface Search {
  kinds: readonly string[];
  query: string;
  limit: number;
  source?: string;
  form?: LessonRow["form"];
  withProposed?: boolean;
}

/** Finds the lessons that matter most to a draft. */
export class Recall {
  private readonly indexes = new Map<string, KindIndex>();

  constructor(
    private readonly foundation: Foundation,
    private readonly embedder: Embedder | undefined,
  ) {}

  /** All that apply if there are no more than `limit`, oldest first. Otherwise the most relevant, best first. */
  async find(search: Search): Promise<LessonRow[]> {
    const { store } = this.foundation;
    const kinds = [...new Set([...search.kinds, EVERY_KIND])];
    const indexes = kinds.map((kind) => this.indexOf(kind));
    for (;;) {
      await Promise.all(indexes.map((index) => index.refresh(store)));
      const chosen = await this.choose(indexes, search);
      const nums = [...new Set(chosen.map(({ num }) => num))];
      const rows = await loadLessons(store, nums);
      // A lesson that was erased, or moved to another kind, leaves no row for `refresh` to see.
      const kindOf = new Map(rows.map((row) => [row.num, row.kind]));
      const stale = indexes.flatMap((index) =>
        nums.filter((num) => index.entries.has(num) && kindOf.get(num) !== index.kind).map((num) => ({ index, num })),
      );
      if (stale.length === 0) return rows.filter((row) => kinds.includes(row.kind) && fits(row, search));
      for (const { index, num } of stale) index.entries.delete(num);
    }
  }

  private async choose(indexes: readonly KindIndex[], search: Search): Promise<IndexedLesson[]> {
    const candidates: IndexedLesson[] = [];
    for (const { entries } of indexes)
      for (const entry of entries.values()) if (fits(entry, search)) candidates.push(entry);
    if (candidates.length <= search.limit) return candidates.sort((a, b) => a.num - b.num);
    const query = search.query.slice(0, SEARCHED_CHARACTERS);
    const byWords = (): Float64Array =>
      scoreByWords(
        candidates.map(({ words }) => words),
        query,
      );
    return best(candidates, (await this.byMeaning(candidates, query)) ?? byWords(), search.limit);
  }

  /** Undefined where there is no embedder or it fails: full text then decides. */
  private async byMeaning(entries: readonly IndexedLesson[], query: string): Promise<Float64Array | undefined> {
    const { embedder } = this;
    if (!embedder || query.trim() === "") return undefined;
    try {
      const [wanted] = (await embedder.embed([query.slice(0, EMBEDDED_CHARACTERS)], this.foundation.closed)) as [
        Float32Array,
      ];
      const missing = entries.filter((entry) => vectorOf(entry)?.length !== wanted.length);
      for (let start = 0; start < missing.length; start += EMBEDDED_PER_COMMIT) {
        await this.embed(embedder, missing.slice(start, start + EMBEDDED_PER_COMMIT));
      }
      // A lesson that has been erased meanwhile has no vector.
      return Float64Array.from(entries, ({ vector }) => (vector ? similarity(wanted, vector) : -1));
    } catch (error) {
      this.foundation.log.warn({}, `Lessons were recalled by their words, as the embedder failed: ${messageOf(error)}`);
      return undefined;
    }
  }

  private async embed(embedder: Embedder, entries: readonly IndexedLesson[]): Promise<void> {
    const { store, closed } = this.foundation;
    const rows = await loadLessons(
      store,
      entries.map(({ num }) => num),
    );
    if (rows.length === 0) return;
    const vectors = await embedder.embed(
      rows.map(({ text }) => text),
      closed,
    );
    const byNum = new Map(rows.map(({ num }, index) => [num, vectors[index]]));
    for (const entry of entries) entry.vector = byNum.get(entry.num);
    await store.transaction(async (tx) => {
      for (const [index, { id, text }] of rows.entries()) {
        const bytes = Buffer.from((vectors[index] as Float32Array).buffer);
        updateLessons(tx, { id, text }, { embedder: embedder.name, embedding: bytes });
      }
    });
  }

  private indexOf(kind: string): KindIndex {
    const index = this.indexes.get(kind) ?? new KindIndex(kind, this.embedder?.name);
    this.indexes.delete(kind);
    this.indexes.set(kind, index);
    if (this.indexes.size > MOST_KINDS_KEPT) this.indexes.delete(this.indexes.keys().next().value as string);
    return index;
  }
}

function fits(lesson: Pick<LessonRow, "status" | "source" | "form">, { source, form, withProposed }: Search): boolean {
  if (lesson.status !== "active" && !(withProposed && lesson.status === "proposed")) return false;
  if (form !== undefined && lesson.form !== form) return false;
  return source === undefined || lesson.source === null || lesson.source === source;
}

/** Ties go to the lesson given last, so that the newest rules fill the list when few match the query. */
function best(entries: readonly IndexedLesson[], scores: Float64Array, limit: number): IndexedLesson[] {
  const top: Array<{ entry: IndexedLesson; score: number }> = [];
  for (let at = entries.length - 1; at >= 0; at--) {
    const entry = entries[at] as IndexedLesson;
    const score = scores[at] as number;
    let place = top.length;
    for (let above = top[place - 1]; above; above = top[--place - 1]) {
      const lead = score - above.score || entry.affirmed_at - above.entry.affirmed_at || entry.num - above.entry.num;
      if (lead <= 0) break;
    }
    if (place >= limit) continue;
    top.splice(place, 0, { entry, score });
    if (top.length > limit) top.pop();
  }
  return top.map(({ entry }) => entry);
}
