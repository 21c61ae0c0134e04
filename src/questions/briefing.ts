// The inbox's bundle holds this file too, so it imports nothing that needs Node.
import { formatDuration } from "../base/duration.js";
import { formatBytes } from "../base/limits.js";
import { printable, printableCode } from "../base/printable.js";
import { toText } from "../base/values.js";
import { drawCall, textOfToolResult } from "./draw-call.js";
import type { Answer, Attachment, Comment, ContentType, Execution, Question } from "./types.js";

/** The content, an edit of it, or a filled form. */
export interface ShownValue {
  /** `data` is anything but text, a command or a file change. Text whose asker did not say what it is counts as `text`. */
  type: ContentType | "data";
  /** All of it, with data as indented JSON. Draw it as it is, with its white space. */
  text: string;
  /** As it is stored, for a channel that draws data in its own way. */
  value: unknown;
}

/** One thing that was said about a question: a comment, a note on a hand-over, a vote or an unclear reply. */
export interface Remark {
  /** As it is stored, for a channel that draws names, times and votes in its own way. */
  record: Comment | Answer;
  /** Who did what, such as `p1 voted "approved"`. */
  heading: string;
  /** Empty for a vote without words. */
  text: string;
  edited: ShownValue | null;
  data: ShownValue | null;
  attachments: Attachment[];
  /** It came after `since`, from someone else, and is more than a bare vote in favour. */
  isNew: boolean;
}

/** Something beside the content that a decision may depend on. */
export interface Fact {
  about:
    | "deadline"
    | "quorum"
    | "priority"
    | "rule"
    | "signIn"
    | "requester"
    | "lessons"
    | "attachments"
    | "assignment"
    | "execution";
  /** A whole sentence. */
  text: string;
}

/** All that an approver must see. Each text has its invisible characters written out, but is not escaped as HTML. */
export interface Briefing {
  /** Give this as the answer's `version`. */
  version: number;
  message: string;
  content: ShownValue | null;
  /** Oldest first. */
  remarks: Remark[];
  facts: Fact[];
}

export interface Viewer {
  /** Who will read it. */
  person?: string | null;
  /** The version that they saw before. */
  since?: number;
}

/**
 * What to show someone who may decide a question. Draw all of it, or say that there is more and lead to it.
 *
 * @example
 * const { message, content, remarks, facts, version } = briefing(question, { person });
 * await delivery.answer({ outcome: "approved", version });
 */
export function briefing(question: Question, viewer: Viewer = {}): Briefing {
  return {
    version: question.version,
    message: printable(question.message),
    content: shownValue(question.content, question.contentType, question.metadata.fileBefore),
    remarks: remarksOn(question, viewer),
    facts: factsOf(question, viewer.person),
  };
}

export function remarksOn(question: Question, { person, since = question.version }: Viewer): Remark[] {
  // What was stored before questions had versions has no number, and belongs to the first.
  const versionOf = ({ version = 1 }: Comment | Answer): number => version;
  return [...question.comments, ...question.answers]
    .sort((one, other) => versionOf(one) - versionOf(other) || one.at.localeCompare(other.at))
    .map((said) => {
      const { isNew, ...remark } = "role" in said ? fromComment(said, person) : fromAnswer(question, said, person);
      return { ...remark, heading: printable(remark.heading), isNew: isNew && versionOf(said) > since };
    });
}

export function newsOn(question: Question, viewer: Viewer): Remark[] {
  return remarksOn(question, viewer).filter(({ isNew }) => isNew);
}

export function shownValue(value: unknown, contentType?: ContentType, fileBefore?: unknown): ShownValue | null {
  if (value === null || value === undefined) return null;
  const call = drawCall(value, contentType, fileBefore);
  if (contentType && call !== undefined) return { type: contentType, text: printableCode(call), value };
  const type = typeof value === "string" ? (contentType ?? "text") : "data";
  return { type, text: (isCode(type) ? printableCode : printable)(toText(value)), value };
}

/** Its `value` is a tool call's arguments, and its `text` draws them as a command or a diff. */
export function isDrawnCall(shown: ShownValue | null): boolean {
  return isCode(shown?.type) && typeof shown?.value !== "string";
}

export function isCode(type: ShownValue["type"] | null | undefined): boolean {
  return type === "code" || type === "shell" || type === "diff";
}

function fromComment(record: Comment, person: Viewer["person"]): Remark {
  const { by, role, text } = record;
  const heading = role === "asker" ? `As the asker, ${by} wrote` : `${by} wrote`;
  // A program may ask under the name of the person who then answers.
  const isNew = role === "asker" || by !== person;
  return { record, heading, text: printable(text), edited: null, data: null, attachments: [], isNew };
}

function fromAnswer({ choices, contentType }: Question, answer: Answer, person: Viewer["person"]): Remark {
  const { by, outcome, counted, attachments } = answer;
  const words = answer.text?.trim() ?? "";
  const text = words.toLowerCase() === outcome?.toLowerCase() ? "" : printable(words);
  const edited = shownValue(answer.edited, contentType);
  const data = shownValue(answer.data);
  const means = choices.find(({ name }) => name === outcome)?.means;
  const objects = means === "reject" || means === "revise";
  const saysMore = objects || text !== "" || edited !== null || data !== null || attachments.length > 0;
  const vote = outcome === null ? `${by} answered` : `${by} voted "${outcome}"`;
  const heading = counted ? vote : outcome === null ? `${by} replied, without deciding` : `${vote} (no longer counts)`;
  return { record: answer, heading, text, edited, data, attachments, isNew: saysMore && by !== person };
}

function factsOf(question: Question, person: Viewer["person"]): Fact[] {
  const { status, priority, requester, deadline, onExpiry, quorum, attachments, preReview, assignments } = question;
  const isOpen = status === "open";
  const reasons = assignments.find((assignment) => assignment.person === person)?.reasons ?? [];
  const atExpiry = onExpiry === null ? "expires" : `is decided as "${onExpiry}"`;
  const lessons = {
    revised: "Lessons from earlier reviews were applied to this draft.",
    failed: `This draft was not checked against lessons, because the check failed. ${preReview?.error ?? ""}`.trim(),
  };
  const facts: Array<[Fact["about"], string | false | null]> = [
    ["deadline", isOpen && deadline && `Answer by ${deadline.slice(0, 16).replace("T", " ")} UTC, or it ${atExpiry}.`],
    ["quorum", isOpen && quorum && quorum.approvals > 1 && `${quorum.approvals} people have to agree.`],
    ["priority", (priority === "high" || priority === "urgent") && `Priority: ${priority}.`],
    ["rule", isOpen && question.rule !== undefined && `Asked under the rule "${question.rule.name}".`],
    [
      "signIn",
      isOpen &&
        question.signedInWithin !== undefined &&
        `It can be answered only in the inbox, within ${formatDuration(question.signedInWithin)} of signing in.`,
    ],
    ["requester", requester && `Requested by ${requester}.`],
    ["lessons", (preReview?.status === "revised" || preReview?.status === "failed") && lessons[preReview.status]],
    ["attachments", attachments.length > 0 && `Attachments, in the inbox: ${listFiles(attachments)}.`],
    [
      "assignment",
      reasons.length > 0 && `Sent to ${person}, who ${reasons.map((one) => one.replace(/\.$/, "")).join("; ")}.`,
    ],
    ["execution", question.execution ? describeExecution(question.execution) : null],
  ];
  return facts.flatMap(([about, text]) => (text ? [{ about, text: printable(text) }] : []));
}

const RESULT_EXCERPT = 300;

export function describeExecution({ status, result }: Execution): string {
  if (status === "running") return "It is running.";
  if (status === "lapsed") return "The approval was not used in time, and nothing ran.";
  if (status === "unknown") return "It was started, and its outcome is unknown. It will not be run again.";
  const what = status === "failed" ? "It ran and failed" : "It ran";
  if (result === null) return `${what}.`;
  const text = typeof result === "string" ? result : (textOfToolResult(result) ?? JSON.stringify(result));
  return `${what}, and gave: ${text.length > RESULT_EXCERPT ? `${text.slice(0, RESULT_EXCERPT)}…` : text}`;
}

export function listFiles(files: readonly Attachment[]): string {
  return printable(files.map(({ name, size }) => `${name} (${formatBytes(size)})`).join(", "));
}
