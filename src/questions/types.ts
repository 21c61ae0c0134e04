import type { Duration } from "../base/duration.js";
import type { JsonSchema } from "../base/schemas.js";
import type { Json } from "../base/values.js";
import type { Reading } from "../replies/built-in-reader.js";
import type { Outcome } from "../replies/outcomes.js";
import type { PageRequest } from "../store/paging.js";
import type { Audience, EchoedOptions, Priority, QuestionOptions, Quorum } from "./options/schema.js";

export type { Audience, ContentType, Escalation, Priority, QuestionOptions, Quorum } from "./options/schema.js";

export type QuestionStatus = "open" | "decided" | "expired" | "withdrawn";

export interface AttachmentInput {
  name: string;
  /** Default: `application/octet-stream`. */
  mediaType?: string;
  data: Uint8Array | string;
}

export interface Attachment {
  id: string;
  name: string;
  mediaType: string;
  size: number;
}

export interface QuestionInput<Name extends string = string> extends QuestionOptions<Name> {
  content?: unknown;
  attachments?: readonly AttachmentInput[];
  /** Asking again with the same key gives the same question. */
  key?: string;
}

/** How far an approval also holds for later questions of the same kind and asker. */
export interface GrantInput {
  /** Default: a day. */
  for?: Duration;
  /** How many questions it may decide. Default: no limit. */
  uses?: number;
  /** Paths in the content that must be equal. With neither this nor `atMost`, all of it must. */
  same?: readonly string[];
  /** Paths in the content that must be numbers within a bound. */
  atMost?: Record<string, number>;
}

export interface AnswerInput {
  by: string;
  outcome?: string;
  /** A comment beside an outcome, or a reply to be read into one. */
  text?: string;
  data?: unknown;
  /** The whole content, as the person changed it. */
  edited?: unknown;
  /**
   * For an outcome that a person chose with a button. If `text` casts doubt on an approval, the result is `unclear`:
   * show them the reading's reason, and if they confirm, send the answer again without this.
   */
  checkComment?: boolean;
  attachments?: readonly AttachmentInput[];
  /** The question's `version` as the person saw it. If more has been said since, an approval fails with `out_of_date`. */
  version?: number;
  /** With an approval of a question that has `grants`: and more like this. */
  grant?: GrantInput;
  /** Where the answer came from, for the record. Default: `library`. */
  channel?: string;
  metadata?: Record<string, unknown>;
}

export interface Answer {
  by: string;
  at: string;
  channel: string;
  outcome: string | null;
  text: string | null;
  data: unknown;
  edited: unknown;
  attachments: Attachment[];
  metadata: Record<string, unknown>;
  /** How the text was read, where the person chose no outcome. */
  reading: Reading | null;
  /** False for a reply that was unclear, or a vote that its author replaced or cast doubt on. */
  counted: boolean;
  /** The version of the question that this made. */
  version?: number;
  /** The version that its author saw, where they named it. */
  saw?: number;
  /** When its author had signed in, where the question has `signedInWithin`. */
  signedInAt?: string;
}

export interface Decision<Name extends string = string> {
  outcome: Name | null;
  text: string | null;
  data: unknown;
  /** Null when the content was not changed. */
  edited: unknown;
  source: "person" | "quorum" | "autopilot" | "default" | "rule" | "grant";
  by: string | null;
  channel: string | null;
  at: string;
  /** The answers that counted. */
  answers: Answer[];
  /** What it went by: `{ rule, version }`, `{ grant, question }`, or autopilot's precedents. */
  evidence?: Json;
}

/** Why someone has not been told of a question yet. They can find and answer it all the same. */
export interface Hold {
  why: "hours" | "leave" | "limit" | "digest" | "flood";
  /** Null when it lasts until they have answered something else. */
  until: string | null;
}

export interface Assignment {
  person: string;
  at: string;
  /** Why the question came to this person, in words. */
  reasons: string[];
  /** The person whose deputy they are here. */
  standsInFor?: string;
  held?: Hold;
}

/** A remark that decides nothing: a reviewer asking back, the asker's reply, or a note on a hand-over. */
export interface Comment {
  by: string;
  role: "reviewer" | "asker";
  text: string;
  at: string;
  /** The version of the question that this made. */
  version?: number;
}

/** How lessons changed a draft before its review. */
export interface PreReview {
  status: "revised" | "unchanged" | "failed" | "notes";
  /** The draft as the step wrote it, where it was revised. */
  original?: unknown;
  lessons: Array<{ id: string; text: string }>;
  error?: string;
}

/** What came of an approval that was spent. */
export interface Execution {
  /** `unknown`: the call was cut off, and may have taken effect. `lapsed`: it was not used in time, and nothing ran. */
  status: "running" | "succeeded" | "failed" | "unknown" | "lapsed";
  /** The API caller that spent it. */
  by: string | null;
  startedAt: string | null;
  endedAt: string | null;
  result: unknown;
}

export interface Question<Name extends string = string> extends EchoedOptions {
  id: string;
  status: QuestionStatus;
  /** Starts at 1, and goes up with each comment and answer. */
  version: number;
  message: string;
  content: unknown;
  outcomes: Name[];
  /** The outcomes with their descriptions and meanings. */
  choices: Outcome[];
  defaultOutcome: Name | null;
  form: JsonSchema | null;
  edit: boolean | JsonSchema;
  key: string | null;
  kind: string | null;
  topic: string | null;
  tags: string[];
  runId: string | null;
  step: string | null;
  /** The question that this step asked in the round before. */
  previousId: string | null;
  to: Audience | null;
  assignees: string[];
  assignments: Assignment[];
  /** Present while too few eligible people have the question: why that is. */
  alert?: string;
  claimedBy: string | null;
  quorum: Required<Quorum> | null;
  priority: Priority;
  requester: string | null;
  sensitive: string[];
  metadata: Record<string, unknown>;
  attachments: Attachment[];
  preReview: PreReview | null;
  /** Every answer kept so far, unclear ones included. */
  answers: Answer[];
  comments: Comment[];
  decision: Decision<Name> | null;
  /** Present once the approval has been spent. */
  execution?: Execution;
  withdrawal: { by: string | null; reason: string | null } | null;
  createdAt: string;
  deadline: string | null;
  onExpiry: Name | null;
  /** Present where it is under a rule: its name, and the version of the rules. */
  rule?: { name: string; version: number };
  settledAt: string | null;
  /** Present once it has been erased. All that is left is who decided what and when. */
  erasedAt?: string;
}

export interface AnswerResult {
  /** `recorded`: it counts, and the quorum is not yet met. `unclear`: it is kept, and the question is still open. */
  status: "decided" | "recorded" | "unclear";
  question: Question;
  reading: Reading | null;
}

export interface QuestionFilter extends PageRequest {
  /** Default: `open`. */
  status?: QuestionStatus | "settled" | "all";
  kind?: string;
  /** The question that this caller asked with this key. */
  key?: string;
  /** Questions of this run and of its child runs. */
  runId?: string;
  /** Questions assigned to this person. */
  assignee?: string;
  /** Questions that this person may answer: their own, and those open to anyone. */
  answerableBy?: string;
  priority?: Priority;
  /** Questions that this person declined or handed over. */
  passedOnBy?: string;
  /** Words that must all be in the message, the masked content, the kind, topic, tags, key or ids. */
  search?: string;
  /** Default: `oldest`. `settled` gives the last settled first, and leaves out open questions. */
  order?: "oldest" | "newest" | "urgent" | "settled";
}
