import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import { checkTextSize } from "../base/limits.js";
import { letOthersIn } from "../base/long-turns.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import { toJsonSchema } from "../base/schemas.js";
import { decodeValue, encodeRecord, encodeValue } from "../base/values.js";
import { normaliseOutcomes } from "../replies/outcomes.js";
import type { Foundation } from "../store/foundation.js";
import { type AttachmentFile, describeAttachments, prepareAttachments } from "./attachments.js";
import { checkOptions } from "./check-options.js";
import type { Identities } from "./directory.js";
import { coversSignIn, isExcludedRequester, isStrict } from "./eligibility.js";
import { refuseMisspeltMasks } from "./masks.js";
import { deadlineOf } from "./options/deadline.js";
import { OPTION_KEYS } from "./options/schema.js";
import { isObjection } from "./quorum.js";
import { withAskersSpan } from "./spans.js";
import { type Asked, countedAnswers, type StoredQuestion } from "./stored-question.js";
import { allSubjects } from "./subjects.js";
import type { Audience, QuestionInput } from "./types.js";

const CODE = "invalid_question";
const QUESTION_FIELDS: readonly string[] = [...OPTION_KEYS, "content", "attachments", "key"];

/** A question with the fields that only Handraise sets. */
export type QuestionRequest = QuestionInput & Pick<Asked, "preReview" | "model" | "notes">;

export interface Origin {
  runId?: string;
  rootId?: string;
  step?: string;
  previousId?: string;
  owner?: string | null;
  /** Those of its run. */
  subjects?: readonly string[];
}

/** A checked question that is not stored yet. */
export interface PreparedQuestion {
  question: StoredQuestion;
  files: AttachmentFile[];
  /** Whether its content is so large that each pass over it takes a turn of the event loop. */
  isLarge: boolean;
}

export function refuseUnknownFields(input: unknown): void {
  refuseUnknownKeys(input, QUESTION_FIELDS, "A question", CODE);
}

export async function prepareQuestion(
  request: QuestionRequest,
  origin: Origin,
  foundation: Foundation,
): Promise<PreparedQuestion> {
  const { limits, clock, newId } = foundation;
  const asked: Asked = checkOptions(request);
  checkTextSize(asked.message, "The message", "reply", limits);
  const descriptions = asked.choices.map(({ description }) => description).join("");
  checkTextSize(descriptions, "The text that describes the outcomes", "reply", limits);
  // Copies, so that what the caller does to its objects afterwards cannot change what is asked.
  const copy = <T>(value: T, what: string): T | undefined =>
    value == null ? undefined : decodeValue<T>(encodeValue(value, what, limits));
  const content = request.content == null ? "null" : encodeValue(request.content, "The question's content", limits);
  asked.metadata = copy(asked.metadata, "The question's metadata");
  if (asked.message.trim() === "" && request.content == null && origin.runId === undefined) {
    throw new HandraiseError(CODE, "The question is blank. Give it a message.");
  }
  if (request.key != null) asked.key = checkName(request.key, "key", CODE);
  if (request.form != null) asked.form = copy(await toJsonSchema(request.form, "The form", CODE), "The form");
  if (request.edit != null) {
    const { edit } = request;
    asked.edit = typeof edit === "boolean" ? edit : copy(await toJsonSchema(edit, "The edit schema", CODE), "edit");
  }
  const files = prepareAttachments(request.attachments, foundation, CODE);
  if (files.length > 0) asked.attachments = describeAttachments(files);
  if (origin.subjects) asked.subjects = allSubjects(asked.subjects, origin.subjects);
  const { preReview, model } = request;
  const notes = withAskersSpan(request.notes);
  Object.assign(asked, { preReview, model, notes, step: origin.step, previousId: origin.previousId });

  const now = clock.now();
  const question: StoredQuestion = {
    id: newId("q"),
    status: "open",
    runId: origin.runId ?? null,
    rootId: origin.rootId ?? null,
    owner: origin.owner ?? null,
    createdAt: now,
    deadlineAt: request.deadline == null ? null : deadlineOf(request.deadline, now),
    settledAt: null,
    asked,
    progress: {},
  };
  // Last, so that all of `request` has been read before other work gets in.
  const isLarge = content.length > MOST.smallBytes;
  if (isLarge) await letOthersIn();
  asked.content = decodeValue(content) ?? undefined;
  if (isLarge) await letOthersIn();
  refuseMisspeltMasks(asked.content, asked.sensitive ?? []);
  return { question, files, isLarge };
}

/** An earlier answer must never stand for a different question, or for one that is harder to approve. */
export function refuseDifferent(
  earlier: StoredQuestion,
  later: StoredQuestion,
  identities: Identities,
  advice: string,
): void {
  const stored = decodeValue<Asked>(encodeRecord(later.asked));
  // A name may imply a meaning that it did not when the earlier question was stored.
  const known = { ...earlier.asked, choices: normaliseOutcomes(earlier.asked.choices) };
  const fields = { message: "message", content: "content", choices: "outcomes", form: "form" } as const;
  const different = (Object.keys(fields) as Array<keyof typeof fields>)
    .filter((field) => !isDeepStrictEqual(known[field], stored[field]))
    .map((field) => fields[field]);
  const how = different.length > 0 ? `a different ${different.join(" and ")}` : laxerIn(earlier, stored, identities);
  if (how === undefined) return;
  throw new HandraiseError("key_conflict", `This was already asked as question ${earlier.id}, with ${how}. ${advice}`, {
    details: { questionId: earlier.id },
  });
}

/** How the earlier question is easier to approve than the later, if it is. */
function laxerIn(earlier: StoredQuestion, later: Asked, identities: Identities): string | undefined {
  const { to, quorum, kind } = earlier.asked;
  const source = earlier.progress.decision?.source;
  const wasAutomatic = source === "rule" || source === "grant" || source === "autopilot";
  if (later.needsPerson && wasAutomatic && !isObjection(earlier, earlier.progress.decision?.outcome ?? null))
    return "no person needed";
  if (!coversSignIn(earlier.asked.signedInWithin, later.signedInWithin)) return "less need of a recent sign-in";
  if ((source === "rule" || source === "grant") && later.kind !== kind) return "another kind";
  if ((later.quorum?.approvals ?? 1) > (quorum?.approvals ?? 1)) return "a lower quorum";
  if (later.to !== undefined && to === undefined) return "no audience";
  if (isStrict(later.to) && !isStrictlyInside(to, later.to)) return "a wider audience";
  if (!later.quorum?.excludeRequester || later.requester === undefined) return undefined;
  if (!quorum?.excludeRequester) return "its requester not excluded";
  if (isExcludedRequester(earlier.asked, later.requester, identities)) return undefined;
  // A step asks again after every wait, by a name that the roster may have dropped since. That must not fail its run.
  const isHarmless =
    earlier.runId !== null && !countedAnswers(earlier).some(({ by }) => isExcludedRequester(later, by, identities));
  return isHarmless ? undefined : "another requester excluded";
}

/** Whether `inner` is strict, and by its wording admits nobody whom `outer` does not. */
function isStrictlyInside(inner: Audience | undefined, outer: Exclude<Audience, string | readonly string[]>): boolean {
  if (!isStrict(inner)) return false;
  const isAmong = (some: readonly string[] = [], all: readonly string[] = []): boolean =>
    some.every((name) => all.includes(name));
  const isAnyone = ({ people = [], groups = [] }: typeof outer): boolean => people.length + groups.length === 0;
  const isListed = !isAnyone(inner) && isAmong(inner.people, outer.people) && isAmong(inner.groups, outer.groups);
  return (isAnyone(outer) || isListed) && isAmong(outer.skills, inner.skills);
}
