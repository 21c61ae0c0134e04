import type { Reader } from "../../store/contract.js";
import { gistOf } from "./gist.js";
import { loadByGist, loadLessons, toLessons } from "./lesson-table.js";
import type { Lesson } from "./types.js";

/** The active lessons that this one replaces, was replaced by, or says the opposite of. */
export async function conflictsOf(reader: Reader, lesson: Lesson): Promise<Lesson[]> {
  const { id, text, form, kind, replaces, supersededBy } = lesson;
  const { gist, negated } = gistOf(text);
  const alike = form === "rule" ? await loadByGist(reader, gist) : [];
  const opposites = await toLessons(
    reader,
    alike.filter((row) => row.form === "rule" && gistOf(row.text).negated !== negated),
  );
  const named = await toLessons(
    reader,
    await loadLessons(reader, [...replaces, ...(supersededBy ? [supersededBy] : [])]),
  );
  const overlapping = opposites.filter((other) => kind === null || other.kind === null || other.kind === kind);
  const all = new Map([...named, ...overlapping].map((other) => [other.id, other]));
  return [...all.values()].filter((other) => other.status === "active" && other.id !== id);
}
