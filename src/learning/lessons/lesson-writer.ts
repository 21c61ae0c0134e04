import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { gistOf } from "./gist.js";
import {
  addAuthor,
  addOrigin,
  deleteLessons,
  type FullLessonRow,
  insertLesson,
  type LessonRow,
  loadByGist,
  loadLessons,
  nextRevision,
  removeOtherAuthor,
  updateLessons,
} from "./lesson-table.js";
import type { Lesson, LessonStatus } from "./types.js";
import { searchWordsOf } from "./word-match.js";

export interface NewLesson {
  text: string;
  form: Lesson["form"];
  kind: string;
  source: string | null;
  status: "active" | "proposed";
  /** A lesson that already says the same. */
  repeats?: string;
  replaces: readonly string[];
}

export interface ChangeOrigin {
  questionId: string | null;
  runId: string | null;
  by: string | null;
  at: number;
}

/** Changes to lessons within one transaction, each of them on record. */
export class LessonWriter {
  /** Who has given which lesson in this change. One comment counts once, however many rules come of it. */
  private readonly given = new Set<string>();

  private constructor(
    private readonly foundation: Foundation,
    readonly tx: Transaction,
    private readonly revision: number,
    private readonly origin: ChangeOrigin,
  ) {}

  static change<T>(
    foundation: Foundation,
    origin: Partial<ChangeOrigin>,
    work: (writer: LessonWriter) => Promise<T>,
  ): Promise<T> {
    const whole = { questionId: null, runId: null, by: null, at: foundation.clock.now(), ...origin };
    return foundation.store.transaction(async (tx) =>
      work(new LessonWriter(foundation, tx, await nextRevision(tx), whole)),
    );
  }

  /** Stores a lesson, or merges it into one that says the same. Gives the id. */
  async addOrMerge(lesson: NewLesson, by: string | null = this.origin.by): Promise<string> {
    const { gist, negated } = gistOf(lesson.text);
    const alike = (await loadByGist(this.tx, gist)).filter(
      (row) => row.kind === lesson.kind && row.form === lesson.form && [null, lesson.source].includes(row.source),
    );
    const agrees = (row: LessonRow): boolean => gistOf(row.text).negated === negated;
    const opposites = lesson.form === "rule" ? alike.filter((row) => !agrees(row)) : [];
    const named = await loadLessons(this.tx, lesson.repeats === undefined ? [] : [lesson.repeats]);
    const duplicate = [
      ...alike.filter(agrees),
      ...named.filter((row) => !opposites.some(({ id }) => id === row.id)),
    ].find((row) => row.status !== "superseded");
    const replaces = [...new Set([...lesson.replaces, ...opposites.filter(isCurrent).map(({ id }) => id)])].filter(
      (id) => id !== duplicate?.id,
    );
    if (duplicate && this.given.has(`${duplicate.id} ${by}`)) return duplicate.id;
    const id = duplicate ? this.merge(duplicate) : this.insert(lesson, gist);
    this.given.add(`${id} ${by}`);
    if (!duplicate && by !== null) addAuthor(this.tx, { lesson_id: id, person: by });
    const { questionId, runId, at } = this.origin;
    addOrigin(this.tx, { lesson_id: id, question_id: questionId, run_id: runId, person: by, at });
    // Feedback does not bring back what someone retired, or skip acceptance. A person adding it directly does both.
    const status = duplicate && questionId !== null ? duplicate.status : lesson.status;
    if (duplicate && duplicate.status !== status) this.setStatus(id, status, "lesson.restored");
    if (replaces.length > 0 && status !== "retired" && (!duplicate || status === lesson.status)) {
      const all = new Set([...JSON.parse(duplicate?.replaces ?? "[]"), ...replaces]);
      updateLessons(this.tx, { id }, { replaces: JSON.stringify([...all]) });
      if (status === "active") await this.supersede(id, replaces);
    }
    return id;
  }

  /** Feedback may be distilled late, so a lesson that was given after this one wins over it. */
  async supersede(id: string, older: readonly string[]): Promise<void> {
    const contradicted = (await loadLessons(this.tx, older)).filter(isCurrent);
    const later = contradicted.find((other) => other.status === "active" && other.affirmed_at > this.origin.at);
    if (later) this.setStatus(id, "superseded", "lesson.superseded", later.id);
    else for (const other of contradicted) this.setStatus(other.id, "superseded", "lesson.superseded", id);
  }

  setStatus(id: string, status: LessonStatus, event: string, supersededBy: string | null = null): void {
    this.update(id, { status, superseded_by: supersededBy }, event);
  }

  /** A program that takes a lesson out of use in nobody's name overrules no one, so its author may bring it back. */
  retire({ id, status }: LessonRow): void {
    const keepsAuthor = status === "active" && this.origin.by === null;
    this.update(id, { status: "retired", superseded_by: null }, "lesson.retired", keepsAuthor);
  }

  delete(id: string): void {
    deleteLessons(this.tx, [id]);
    this.record(id, "lesson.deleted");
  }

  rewrite(id: string, { text, kind, form }: Pick<LessonRow, "text" | "kind" | "form">): void {
    const derived = { words: searchWordsOf(text), gist: gistOf(text).gist, embedder: null, embedding: null };
    this.update(id, { text, kind, form, ...derived }, "lesson.edited");
  }

  private merge(duplicate: LessonRow): string {
    this.update(duplicate.id, { affirmed_at: Math.max(duplicate.affirmed_at, this.origin.at) }, "lesson.repeated");
    return duplicate.id;
  }

  private insert({ text, form, kind, source, status }: NewLesson, gist: string): string {
    const id = this.foundation.newId("l");
    const now = this.foundation.clock.now();
    const stamps = { revision: this.revision, created_at: now, affirmed_at: this.origin.at, updated_at: now };
    const words = searchWordsOf(text);
    insertLesson(this.tx, { id, kind, source, form, status, gist, replaces: "[]", words, text, ...stamps });
    this.record(id, status === "proposed" ? "lesson.proposed" : "lesson.added");
    return id;
  }

  private update(id: string, changes: Partial<FullLessonRow>, event: string, keepsAuthor = false): void {
    updateLessons(this.tx, { id }, { ...changes, revision: this.revision, updated_at: this.foundation.clock.now() });
    // Feedback that repeats a lesson neither makes it the reviewer's nor takes it from its author.
    const isFeedback = event === "lesson.repeated" && this.origin.questionId !== null;
    if (!isFeedback && !keepsAuthor) removeOtherAuthor(this.tx, id, this.origin.by ?? "");
    this.record(id, event);
  }

  /** Without the text, so that erasing a lesson leaves no copy. */
  private record(lessonId: string, type: string): void {
    const { questionId, runId, by } = this.origin;
    this.foundation.audit.append(this.tx, { type, questionId, runId, actor: by, data: { lessonId } });
  }
}

export function isCurrent({ status }: Pick<LessonRow, "status">): boolean {
  return status === "active" || status === "proposed";
}
