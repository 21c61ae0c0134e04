import type { PageRequest } from "../../store/paging.js";

/** Only an `active` lesson is ever recalled. */
export type LessonStatus = "proposed" | "active" | "superseded" | "retired";

export interface LessonOrigin {
  /** Null where a person added the lesson directly. */
  questionId: string | null;
  runId: string | null;
  by: string | null;
  at: string;
}

/** What a lesson has done at gates. */
export interface LessonEffect {
  /** Drafts that were checked against it. */
  checked: number;
  /** Those that it changed. */
  applied: number;
  /** Those on which a reviewer gave the same lesson again. */
  correctedAgain: number;
}

export interface Lesson {
  id: string;
  text: string;
  /** A `note` is a reviewer's own words, kept where no model drew a rule from them. It never changes a draft. */
  form: "rule" | "note";
  status: LessonStatus;
  /** The kind of question that it applies to. Null for every kind. */
  kind: string | null;
  /** The `learn.source` of the gates that it applies to. Null for every source. */
  source: string | null;
  /** Each time that it was given, oldest first. */
  origins: LessonOrigin[];
  effect: LessonEffect;
  /** The lessons that it supersedes, or will once it is accepted. */
  replaces: string[];
  supersededBy: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface LessonInput {
  text: string;
  /** Default: every kind. */
  kind?: string | null;
  source?: string;
  /** Ids of lessons that it supersedes. */
  replaces?: readonly string[];
  by?: string;
}

export interface LessonEdit {
  text?: string;
  kind?: string | null;
  by?: string;
}

export interface LessonFilter extends PageRequest {
  /** Default: `current`, which is active and proposed. */
  status?: LessonStatus | "current" | "all";
  kind?: string;
  search?: string;
}

export interface RecallInput {
  /** Lessons for every kind are always among the candidates. */
  kind?: string | readonly string[];
  /** The draft or task that relevance is judged against. */
  query?: unknown;
  source?: string;
  form?: Lesson["form"];
  /** Default 10. */
  limit?: number;
}

export interface LessonSettings {
  /** Lessons drawn from feedback stay `proposed` until a person accepts them. */
  requireAcceptance?: boolean;
}
