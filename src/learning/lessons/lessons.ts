import { HandraiseError } from "../../base/errors.js";
import { checkName, checkNames, refuseUnknownKeys } from "../../base/options.js";
import { printable } from "../../base/printable.js";
import { toText } from "../../base/values.js";
import type { Foundation } from "../../store/foundation.js";
import { type Page, pageSize } from "../../store/paging.js";
import { EVERY_KIND, type LessonRow, listLessons, loadLesson, toLessons } from "./lesson-table.js";
import { isCurrent, LessonWriter } from "./lesson-writer.js";
import type { Recall } from "./recall.js";
import type { Lesson, LessonEdit, LessonFilter, LessonInput, RecallInput } from "./types.js";

const CODE = "invalid_input";
export const LONGEST_LESSON = 2000;
export const DEFAULT_RECALL_LIMIT = 10;

/** `hub.lessons`. An id may be shortened to any start that no other lesson shares. */
export class Lessons {
  readonly #foundation: Foundation;
  readonly #recall: Recall;

  /** @internal */
  constructor(foundation: Foundation, recall: Recall) {
    this.#foundation = foundation;
    this.#recall = recall;
  }

  /** Oldest first. */
  async list(filter: LessonFilter = {}): Promise<Page<Lesson>> {
    refuseUnknownKeys(filter, ["status", "kind", "search", "limit", "cursor"], "The filter", CODE);
    return listLessons(this.#foundation.store, filter);
  }

  async get(id: string): Promise<Lesson> {
    const { store } = this.#foundation;
    return (await toLessons(store, [await loadLesson(store, id)]))[0] as Lesson;
  }

  /** The active lessons of a kind: all of them up to `limit`, and beyond that those most relevant to `query`. */
  async recall(request: RecallInput = {}): Promise<Lesson[]> {
    refuseUnknownKeys(request, ["kind", "query", "source", "form", "limit"], "A recall", CODE);
    const { kind = [], query = "", source, form, limit = DEFAULT_RECALL_LIMIT } = request;
    if (form !== undefined && form !== "rule" && form !== "note") {
      throw new HandraiseError(CODE, "form must be rule or note.");
    }
    const kinds = typeof kind === "string" ? [checkName(kind, "kind", CODE)] : checkNames(kind, "kind", CODE);
    const rows = await this.#recall.find({ kinds, query: toText(query), source, form, limit: pageSize(limit) });
    return toLessons(this.#foundation.store, rows);
  }

  /** Active at once. Where a lesson already says the same, that one is returned. */
  async add(input: LessonInput): Promise<Lesson> {
    refuseUnknownKeys(input, ["text", "kind", "source", "replaces", "by"], "A lesson", CODE);
    const lesson = {
      text: checkText(input.text),
      kind: checkKind(input.kind),
      source: input.source === undefined ? null : checkName(input.source, "source", CODE),
    };
    const named = checkNames(input.replaces ?? [], "replaces", CODE);
    const id = await LessonWriter.change(this.#foundation, { by: checkBy(input.by) }, async (writer) => {
      const replaces: string[] = [];
      for (const prefix of named) replaces.push((await loadLesson(writer.tx, prefix)).id);
      return writer.addOrMerge({ ...lesson, form: "rule", status: "active", replaces });
    });
    return this.get(id);
  }

  /** Giving a note a new text makes it a rule. */
  async edit(id: string, edit: LessonEdit): Promise<Lesson> {
    refuseUnknownKeys(edit, ["text", "kind", "by"], "An edit of a lesson", CODE);
    if (edit.text === undefined && edit.kind === undefined) {
      throw new HandraiseError(CODE, "The edit changes nothing. Give a new text or kind.");
    }
    const text = edit.text === undefined ? {} : { text: checkText(edit.text) };
    const kind = edit.kind === undefined ? {} : { kind: checkKind(edit.kind) };
    return this.#change(id, edit.by, async (writer, row) => {
      const changed = { ...row, ...text, ...kind };
      writer.rewrite(row.id, { ...changed, form: changed.text.trim() === row.text.trim() ? row.form : "rule" });
    });
  }

  /** Puts a proposed lesson to use, and supersedes those that it replaces. */
  accept(id: string, { by }: { by?: string } = {}): Promise<Lesson> {
    return this.#change(id, by, async (writer, row) => {
      if (!isCurrent(row)) throw wrongStatus(row, "Restore it instead.");
      if (row.status === "active") return;
      writer.setStatus(row.id, "active", "lesson.accepted");
      await writer.supersede(row.id, JSON.parse(row.replaces));
    });
  }

  /** Takes a lesson out of use, or discards a proposed one. The same feedback does not bring it back. */
  retire(id: string, { by }: { by?: string } = {}): Promise<Lesson> {
    return this.#change(id, by, async (writer, row) => {
      if (row.status !== "retired") writer.retire(row);
    });
  }

  /** Puts a retired or superseded lesson back in use. No other lesson changes. */
  restore(id: string, { by }: { by?: string } = {}): Promise<Lesson> {
    return this.#change(id, by, async (writer, row) => {
      if (row.status === "proposed") throw wrongStatus(row, "Accept it instead.");
      if (row.status !== "active") writer.setStatus(row.id, "active", "lesson.restored");
    });
  }

  /** Removes a lesson for good, with its text in the questions that quote it. The same feedback may bring it back. */
  async delete(id: string, { by }: { by?: string } = {}): Promise<void> {
    await LessonWriter.change(this.#foundation, { by: checkBy(by) }, async (writer) =>
      writer.delete((await loadLesson(writer.tx, id)).id),
    );
    await (await import("./citations.js")).eraseCitations(this.#foundation.store);
    await (await import("../../store/sqlite/compact.js")).wipeOrWarn(this.#foundation);
  }

  async #change(
    id: string,
    by: string | undefined,
    change: (writer: LessonWriter, row: LessonRow) => Promise<void>,
  ): Promise<Lesson> {
    const whole = await LessonWriter.change(this.#foundation, { by: checkBy(by) }, async (writer) => {
      const row = await loadLesson(writer.tx, id);
      await change(writer, row);
      return row.id;
    });
    return this.get(whole);
  }
}

function checkText(text: unknown): string {
  if (typeof text !== "string" || text.trim() === "") {
    throw new HandraiseError(CODE, 'A lesson needs some text, such as "Cite a source for each figure."');
  }
  if (text.length <= LONGEST_LESSON) return printable(text).trim();
  throw new HandraiseError("too_large", `A lesson is at most ${LONGEST_LESSON} characters. Split it into several.`);
}

function checkKind(kind: unknown): string {
  return kind === undefined || kind === null ? EVERY_KIND : checkName(kind, "kind", CODE);
}

function checkBy(by: unknown): string | null {
  return by === undefined ? null : checkName(by, "by", CODE);
}

function wrongStatus({ id, status }: LessonRow, advice: string): HandraiseError {
  return new HandraiseError("wrong_status", `Lesson ${id} is ${status}. ${advice}`);
}
