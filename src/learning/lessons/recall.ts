import { messageOf } from "../../base/errors.js";
import { similarity } from "../../models/embedder.js";
import type { Embedder } from "../../models/types.js";
import { wordsOf } from "../../people/ranking/terms.js";
import type { Foundation } from "../../store/foundation.js";
import { type Entry, KindIndex } from "./kind-index.js";
import { EVERY_KIND, type LessonRow, loadLessons } from "./lesson-table.js";

const MOST_KINDS_KEPT = 200;
const SEARCHED_CHARACTERS = 40_000;
/** As much as `wordsOf` reads at a time, and about as much as small embedding models do. */
const PIECE = 2000;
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
      const ids = [...new Set(chosen.map(({ id }) => id))];
      const rows = await loadLessons(store, ids);
      // A lesson that was erased, or moved to another kind, leaves no row for `refresh` to see.
      const kindOf = new Map(rows.map((row) => [row.id, row.kind]));
      const stale = indexes.flatMap((index) =>
        ids.filter((id) => index.entries.has(id) && kindOf.get(id) !== index.kind).map((id) => ({ index, id })),
      );
      if (stale.length === 0) return rows.filter((row) => kinds.includes(row.kind) && fits(row, search));
      for (const { index, id } of stale) index.remove(id);
    }
  }

  private async choose(indexes: readonly KindIndex[], search: Search): Promise<Entry[]> {
    const candidates: Entry[] = [];
    for (const index of indexes)
      for (const entry of index.entries.values()) if (fits(entry, search)) candidates.push(entry);
    if (candidates.length <= search.limit) return candidates.sort((a, b) => a.num - b.num);
    const query = search.query.slice(0, SEARCHED_CHARACTERS);
    const scoreOf = (await this.byMeaning(candidates, query)) ?? byWords(indexes, query);
    return best(candidates, scoreOf, search.limit);
  }

  /** Undefined where there is no embedder or it fails: full text then decides. */
  private async byMeaning(entries: readonly Entry[], query: string): Promise<((entry: Entry) => number) | undefined> {
    const { embedder } = this;
    if (!embedder || query.trim() === "") return undefined;
    try {
      const [wanted] = (await embedder.embed([query.slice(0, PIECE)], this.foundation.closed)) as [Float32Array];
      const missing = entries.filter(({ vector }) => vector?.length !== wanted.length);
      for (let start = 0; start < missing.length; start += EMBEDDED_PER_COMMIT) {
        await this.embed(embedder, missing.slice(start, start + EMBEDDED_PER_COMMIT));
      }
      return ({ vector }) => similarity(wanted, vector as Float32Array);
    } catch (error) {
      this.foundation.log.warn({}, `Lessons were recalled by their words, as the embedder failed: ${messageOf(error)}`);
      return undefined;
    }
  }

  private async embed(embedder: Embedder, entries: readonly Entry[]): Promise<void> {
    const texts = entries.map(({ text }) => text);
    const vectors = await embedder.embed(texts, this.foundation.closed);
    for (const [index, entry] of entries.entries()) entry.vector = vectors[index];
    await this.foundation.store.transaction(async (tx) => {
      for (const [index, { id, text }] of entries.entries()) {
        const bytes = Buffer.from((vectors[index] as Float32Array).buffer);
        const sql = "UPDATE lessons SET embedder = ?, embedding = ? WHERE id = ? AND text = ?";
        tx.write(sql, [embedder.name, bytes, id, text]);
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

function byWords(indexes: readonly KindIndex[], query: string): (entry: Entry) => number {
  const pieces = query.match(new RegExp(`.{1,${PIECE}}\\S{0,50}`, "gs")) ?? [];
  return KindIndex.scorer(indexes, new Set(pieces.flatMap(wordsOf)));
}

/** Ties go to the lesson given last, so that general rules fill the places that no match takes. */
function best(entries: readonly Entry[], scoreOf: (entry: Entry) => number, limit: number): Entry[] {
  const top: Array<{ entry: Entry; score: number }> = [];
  for (let at = entries.length - 1; at >= 0; at--) {
    const entry = entries[at] as Entry;
    const score = scoreOf(entry);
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
