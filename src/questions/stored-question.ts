import { isoTime } from "../base/clock.js";
import type { StoredModel } from "../models/models.js";
import { maskQuestion } from "./masks.js";
import type { Notes } from "./notes.js";
import { ECHOED_KEYS, type EchoedOptions, type StoredOptions } from "./options/schema.js";
import type {
  Answer,
  Assignment,
  Attachment,
  Comment,
  Decision,
  Execution,
  Hold,
  PreReview,
  Question,
  QuestionStatus,
} from "./types.js";

/** What was asked. Options that were not given are left out, to keep rows small. */
export interface Asked extends StoredOptions {
  content?: unknown;
  key?: string;
  step?: string;
  previousId?: string;
  attachments?: Attachment[];
  preReview?: PreReview;
  /** A reference to the model that reads replies, never its key. */
  model?: StoredModel;
  notes?: Notes;
  /** Present if there were any rules when it was asked. */
  ruling?: Ruling;
}

/** What the rules made of a question. */
export interface Ruling {
  /** The version that it was asked under, by which an edit is judged too. */
  version: number;
  /** Present where it is under a rule: one that matched, or could not be judged. */
  rule?: string;
  /** The `allow` rule of which it is an audit. */
  audit?: string;
  /** The rule refuses it, and no single outcome says so. People choose one, and cannot approve. */
  isRefused?: true;
  /** The asker's own options, where the rule's have taken their place. */
  written?: Pick<StoredOptions, "to" | "quorum" | "tags" | "signedInWithin">;
}

/** When and how one addressee was told. */
export interface NoticeState {
  /** Empty for the channel as a whole. */
  person: string;
  /** Null while it is held. */
  at: number | null;
  held?: Hold;
  inDigest?: true;
  reminders?: { sent: number; lastAt: number };
}

/** Something that a person wrote which gave no vote, and which no later vote of theirs has settled. */
export interface Doubt {
  by: string;
  /** Identifies a reply that has yet to be read. */
  unread?: string;
  /** It thanks or agrees, and so takes back nothing that they wrote before. */
  isHarmless?: true;
}

/** What has happened since. */
export interface Progress {
  /** For lists, where the content is large: see `brief.ts`. */
  brief?: Asked;
  assignments?: Assignment[];
  tellings?: NoticeState[];
  /** Those who declined it or handed it over, and so are not chosen again. */
  passedBy?: string[];
  /** Set while a question that was asked of anyone belongs to those it was handed to. */
  handedOver?: true;
  escalations?: { done: number; lastAt: number };
  /** When the job for its next reminder or escalation is due. */
  followUpAt?: number;
  alert?: string;
  claimedBy?: string;
  answers?: Answer[];
  doubts?: Doubt[];
  comments?: Comment[];
  decision?: Omit<Decision, "answers">;
  execution?: Execution;
  /** Who may report on the execution, and when it counts as cut off unless they do. */
  executionLease?: { claimHash: string; until: number };
  withdrawal?: { by: string | null; reason: string | null };
  erasedAt?: string;
}

export interface StoredQuestion {
  readonly id: string;
  status: QuestionStatus;
  readonly runId: string | null;
  /** The outermost run, where `runId` is a child run. */
  readonly rootId: string | null;
  /** The API caller that asked it, or started its run. Keys belong to their owner. */
  readonly owner: string | null;
  readonly createdAt: number;
  readonly deadlineAt: number | null;
  settledAt: number | null;
  readonly asked: Asked;
  progress: Progress;
}

/** The question without the audience, quorum, tags and need of a sign-in that a rule gave it. */
export function asWritten(question: StoredQuestion): StoredQuestion {
  const { ruling, ...asked } = question.asked;
  if (!ruling?.written) return question;
  const { to, quorum, tags, signedInWithin } = ruling.written;
  return { ...question, asked: { ...asked, to, quorum, tags, signedInWithin } };
}

export function assigneesOf({ progress }: StoredQuestion): string[] {
  return progress.assignments?.map(({ person }) => person) ?? [];
}

/** Whether only its assignees may answer, even if that is nobody. */
export function isRestricted({ asked, progress }: StoredQuestion): boolean {
  return asked.to !== undefined || progress.handedOver === true;
}

/** Everyone whom the question is for. The empty name stands for the channel as a whole. */
export function addresseesOf(question: StoredQuestion): string[] {
  return isRestricted(question) ? assigneesOf(question) : ["", ...assigneesOf(question)];
}

/** The addressees who are due a message of their own: not held, and not told by a digest. */
export function recipientsOf(question: StoredQuestion): string[] {
  const { tellings } = question.progress;
  if (!tellings) return addresseesOf(question);
  const spared = new Set(tellings.filter(({ held, inDigest }) => held || inDigest).map(({ person }) => person));
  return addresseesOf(question).filter((person) => !spared.has(person));
}

export function countedAnswers({ progress }: StoredQuestion): Answer[] {
  return progress.answers?.filter(({ counted }) => counted) ?? [];
}

export function versionOf({ progress: { comments, answers } }: StoredQuestion): number {
  return Math.max(comments?.at(-1)?.version ?? 1, answers?.at(-1)?.version ?? 1);
}

/** The record for everyone but the asker: sensitive fields are masked. */
export function toMaskedRecord(stored: StoredQuestion): Question {
  return maskQuestion(toRecord(stored));
}

export function toRecord(stored: StoredQuestion): Question {
  const { asked, progress } = stored;
  return {
    id: stored.id,
    status: stored.status,
    version: versionOf(stored),
    message: asked.message,
    content: asked.content ?? null,
    outcomes: asked.choices.map(({ name }) => name),
    choices: asked.choices,
    defaultOutcome: asked.defaultOutcome ?? null,
    form: asked.form ?? null,
    edit: asked.edit ?? true,
    key: asked.key ?? null,
    kind: asked.kind ?? null,
    topic: asked.topic ?? null,
    tags: asked.tags ?? [],
    runId: stored.runId,
    step: asked.step ?? null,
    previousId: asked.previousId ?? null,
    to: asked.to ?? (progress.handedOver ? assigneesOf(stored) : null),
    assignees: assigneesOf(stored),
    assignments: withHolds(stored),
    claimedBy: progress.claimedBy ?? null,
    quorum: asked.quorum ?? null,
    priority: asked.priority ?? "normal",
    requester: asked.requester ?? null,
    sensitive: asked.sensitive ?? [],
    metadata: asked.metadata ?? {},
    attachments: asked.attachments ?? [],
    preReview: asked.preReview ?? null,
    answers: progress.answers ?? [],
    comments: progress.comments ?? [],
    decision: progress.decision ? { ...progress.decision, answers: countedAnswers(stored) } : null,
    withdrawal: progress.withdrawal ?? null,
    createdAt: isoTime(stored.createdAt),
    deadline: stored.deadlineAt === null ? null : isoTime(stored.deadlineAt),
    onExpiry: asked.onExpiry ?? null,
    settledAt: stored.settledAt === null ? null : isoTime(stored.settledAt),
    // Last, because V8 adds the fields that follow a spread one by one.
    ...(progress.alert !== undefined && stored.status === "open" && { alert: progress.alert }),
    ...(progress.execution && { execution: progress.execution }),
    ...(progress.erasedAt && { erasedAt: progress.erasedAt }),
    ...echoedOptions(asked),
    ...(asked.ruling?.rule !== undefined && { rule: { name: asked.ruling.rule, version: asked.ruling.version } }),
  };
}

function echoedOptions(asked: Asked): EchoedOptions | undefined {
  let echoed: EchoedOptions | undefined;
  for (const key of ECHOED_KEYS) if (asked[key] !== undefined) echoed = { ...echoed, [key]: asked[key] };
  return echoed;
}

function withHolds({ status, progress: { assignments = [], tellings } }: StoredQuestion): Assignment[] {
  if (status !== "open" || !tellings?.some(({ held }) => held)) return assignments;
  const holds = new Map(tellings.map(({ person, held }) => [person, held]));
  return assignments.map((assignment) => {
    const held = holds.get(assignment.person);
    return held ? { ...assignment, held } : assignment;
  });
}
