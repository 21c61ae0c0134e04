import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { gistOf } from "./gist.js";
import { type LessonRow, loadByGist, loadLessons, nextRevision } from "./lesson-table.js";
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

export interface Origin {
  questionId: string | null;
  runId: string | null;
  by: string | null;
  at: number;
}

/** Changes to lessons within one transaction, each of them on record. */
export class LessonWriter {
  private constructor(
    private readonly foundation: Foundation,
    readonly tx: Transaction,
    private readonly revision: number,
    private readonly origin: Origin,
  ) {}

  static change<T>(
    foundation: Foundation,
    origin: Partial<Origin>,
    work: (writer: LessonWriter) => Promise<T>,
  ): Promise<T> {
    const whole = { questionId: null, runId: null, by: null, at: foundation.clock.now(), ...origin };
    return foundation.store.transaction(async (tx) =>
      work(new LessonWriter(foundation, tx, await nextRevision(tx), whole)),
    );
  }

  /** Stores a lesson, or merges it into one that says the same. Gives the id. */
  async absorb(lesson: NewLesson, by: string | null = this.origin.by): Promise<string> {
    const { gist, negated } = gistOf(lesson.text);
    const alike = (await loadByGist(this.tx, gist)).filter(
      (row) => row.kind === lesson.kind && row.form === lesson.form && [null, lesson.source].includes(row.source),
    );
    const agrees = (row: LessonRow): boolean => gistOf(row.text).negated === negated;
    const opposites = lesson.form === "rule" ? alike.filter((row) => !agrees(row)) : [];
    const named = await loadLessons(this.tx, lesson.repeats === undefined ? [] : [lesson.repeats]);
    const twin = [...alike.filter(agrees), ...named.filter((row) => !opposites.some(({ id }) => id === row.id))].find(
      (row) => row.status !== "superseded",
    );
    const replaces = [...new Set([...lesson.replaces, ...opposites.filter(isCurrent).map(({ id }) => id)])].filter(
      (id) => id !== twin?.id,
    );
    const id = twin ? this.merge(twin) : this.insert(lesson, gist);
    const { questionId, runId, at } = this.origin;
    const sql = "INSERT INTO lesson_origins (lesson_id, question_id, run_id, person, at) VALUES (?, ?, ?, ?, ?)";
    this.tx.write(sql, [id, questionId, runId, by, at]);
    // Feedback does not bring back what someone retired, or skip acceptance. A person adding it directly does both.
    const status = twin && questionId !== null ? twin.status : lesson.status;
    if (twin && twin.status !== status) this.setStatus(id, status, "lesson.restored");
    if (replaces.length > 0 && status !== "retired" && (!twin || status === lesson.status)) {
      const all = new Set([...JSON.parse(twin?.replaces ?? "[]"), ...replaces]);
      this.tx.write("UPDATE lessons SET replaces = ? WHERE id = ?", [JSON.stringify([...all]), id]);
      if (status === "active") await this.supersede(id, replaces);
    }
    return id;
  }

  /** Feedback may be distilled late, so a lesson that was given after this one wins over it. */
  async supersede(id: string, older: readonly string[]): Promise<void> {
    const rivals = (await loadLessons(this.tx, older)).filter(isCurrent);
    const later = rivals.find((rival) => rival.status === "active" && rival.affirmed_at > this.origin.at);
    if (later) this.setStatus(id, "superseded", "lesson.superseded", later.id);
    else for (const rival of rivals) this.setStatus(rival.id, "superseded", "lesson.superseded", id);
  }

  setStatus(id: string, status: LessonStatus, event: string, supersededBy: string | null = null): void {
    this.tx.write("UPDATE lessons SET status = ?, superseded_by = ? WHERE id = ?", [status, supersededBy, id]);
    this.stamp(id, event);
  }

  rewrite(id: string, { text, kind, form }: Pick<LessonRow, "text" | "kind" | "form">): void {
    const sql = `UPDATE lessons SET text = ?, words = ?, gist = ?, kind = ?, form = ?, embedder = NULL, embedding = NULL
      WHERE id = ?`;
    this.tx.write(sql, [text, searchWordsOf(text), gistOf(text).gist, kind, form, id]);
    this.stamp(id, "lesson.edited");
  }

  private merge(twin: LessonRow): string {
    const at = Math.max(twin.affirmed_at, this.origin.at);
    this.tx.write("UPDATE lessons SET affirmed_at = ? WHERE id = ?", [at, twin.id]);
    this.stamp(twin.id, "lesson.repeated");
    return twin.id;
  }

  private insert({ text, form, kind, source, status }: NewLesson, gist: string): string {
    const id = this.foundation.newId("l");
    const now = this.foundation.clock.now();
    const sql = `INSERT INTO lessons (id, kind, source, form, status, gist, replaces, revision, created_at, affirmed_at,
      updated_at, words, text) VALUES (?, ?, ?, ?, ?, ?, '[]', ?, ?, ?, ?, ?, ?)`;
    const words = searchWordsOf(text);
    this.tx.write(sql, [id, kind, source, form, status, gist, this.revision, now, this.origin.at, now, words, text]);
    this.record(id, status === "proposed" ? "lesson.proposed" : "lesson.added");
    return id;
  }

  private stamp(id: string, event: string): void {
    const params = [this.revision, this.foundation.clock.now(), id];
    this.tx.write("UPDATE lessons SET revision = ?, updated_at = ? WHERE id = ?", params);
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
