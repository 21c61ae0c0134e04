import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { parseJson } from "../base/parse-json.js";
import { didYouMean } from "../base/suggest.js";
import { TextSearch } from "../base/text-search.js";
import { toPlainJson } from "../base/values.js";
import { changeAt, mapChildren, partsOf, pathsNotIn, valuesAt } from "./content-paths.js";
import { MASK, replaceSecrets, SECRETS_PATH, secretsFoundIn } from "./find-secrets.js";
import type { Answer, Attachment, Question } from "./types.js";

export { MASK };

/** Shorter values would blank out unrelated words and numbers. */
const SHORTEST_SCRUBBED = 4;

/** Texts that were searched for before, since one record is scrubbed field by field. */
const searches = new WeakMap<readonly string[], TextSearch>();

/** A path may name an optional field, but one that is nearly a field's name would leave a secret in the open. */
export function refuseMisspeltMasks(content: unknown, sensitive: readonly string[]): void {
  const absent = pathsNotIn(content, sensitive).filter((path) => path !== SECRETS_PATH);
  if (absent.length === 0) return;
  const unmasked = changeAt(content, sensitive, () => MASK);
  const fields = fieldsIn(unmasked);
  const parsed = typeof content === "string" ? parseJson(content) : undefined;
  const siblings = new Map<string, string[]>();
  for (const path of absent) {
    const parts = partsOf(path);
    const mayBeDeeper = parts[0] !== "*" && parts.every((part) => /^(\*|\d+)$/.test(part) || fields.has(part));
    const elsewhere = mayBeDeeper && pathTo(unmasked, parts);
    if (elsewhere) throw misplaced(path, ` Did you mean "${elsewhere.join(".")}"?`);
    if (valuesAt(parsed, [path]).length > 0) {
      throw misplaced(path, " The content is JSON as text, in which no field can be masked. Parse it first.");
    }
    for (const [depth, part] of parts.entries()) {
      const above = parts.slice(0, depth).join(".");
      const names = siblings.get(above) ?? namesOf(depth === 0 ? [content] : valuesAt(content, [above]));
      siblings.set(above, names);
      const hint = part === "*" || names.includes(part) ? "" : didYouMean(part, names);
      if (hint) throw misplaced(path, hint);
    }
  }
}

function namesOf(records: readonly unknown[]): string[] {
  return [...new Set(records.flatMap((record) => (isRecord(record) ? Object.keys(record) : [])))];
}

function fieldsIn(value: unknown, found = new Set<string>()): Set<string> {
  mapChildren(value, (child, key) => {
    found.add(key);
    fieldsIn(child, found);
    return child;
  });
  return found;
}

/** The whole path, where these parts name something deeper in the content than at its top. */
function pathTo(value: unknown, parts: readonly string[]): string[] | undefined {
  if (!isRecord(value) && !Array.isArray(value)) return undefined;
  const mayBeHere = Object.hasOwn(value, parts[0] ?? "");
  if (mayBeHere && valuesAt(value, [parts.join(".")]).some((found) => found !== MASK)) return [...parts];
  for (const [key, child] of Object.entries(value)) {
    const rest = pathTo(child, parts);
    if (rest) return [Array.isArray(value) ? "*" : key, ...rest];
  }
  return undefined;
}

function misplaced(path: string, hint: string): HandraiseError {
  return new HandraiseError("invalid_question", `sensitive names "${path}", which is not in the content.${hint}`);
}

/** The sensitive values of a question as text, longest first, for `scrub`. */
export function secretsOf({ content, sensitive, answers, preReview }: Question, newEdit?: unknown): string[] {
  return secretsIn([content, preReview?.original, newEdit, ...answers.map(({ edited }) => edited)], sensitive);
}

export function secretsIn(versions: readonly unknown[], sensitive: readonly string[]): string[] {
  const texts = new Set<string>();
  const addLeaves = (value: unknown): void => {
    if (typeof value === "object") for (const child of Object.values(value ?? {})) addLeaves(child);
    else if (typeof value !== "boolean" && String(value).length >= SHORTEST_SCRUBBED) texts.add(String(value));
  };
  for (const version of versions) addLeaves(toPlainJson(valuesAt(version, sensitive)));
  if (sensitive.includes(SECRETS_PATH)) addLeaves(secretsFoundIn(versions));
  return [...texts].sort((a, b) => b.length - a.length);
}

/** Masks each secret wherever it is repeated in a value. `secrets` must not be changed afterwards. */
export function scrub<T>(value: T, secrets: readonly string[]): T {
  if (secrets.length === 0) return value;
  const search = searches.get(secrets) ?? new TextSearch(secrets);
  searches.set(secrets, search);
  const visit = (part: unknown): unknown => {
    if (typeof part === "string") return search.replaceIn(part, MASK);
    if (typeof part === "number" || typeof part === "bigint") return search.has(String(part)) ? MASK : part;
    return mapChildren(part, visit);
  };
  return visit(value) as T;
}

export function maskContent(content: unknown, paths: readonly string[], secrets: readonly string[]): unknown {
  const masked = changeAt(content, paths, () => MASK);
  return scrub(paths.includes(SECRETS_PATH) ? replaceSecrets(masked, () => MASK) : masked, secrets);
}

/** A default that holds a secret is dropped, since a mask there would be submitted as the value. */
function maskSchema<T>(schema: T, secrets: readonly string[]): T {
  if (Array.isArray(schema)) return schema.map((part) => maskSchema(part, secrets)) as T;
  if (!isRecord(schema)) return schema;
  const entries = Object.entries(schema).flatMap(([key, value]) => {
    if (key === "default" || key === "examples")
      return isDeepStrictEqual(scrub(value, secrets), value) ? [[key, value]] : [];
    const isWording = typeof value === "string" && (key === "title" || key === "description");
    return [[key, isWording ? scrub(value, secrets) : maskSchema(value, secrets)]];
  });
  return Object.fromEntries(entries) as T;
}

export function maskQuestion(question: Question): Question {
  const { sensitive, decision, preReview } = question;
  if (sensitive.length === 0) return question;
  const secrets = secretsOf(question);
  const hide = <T>(value: T): T => scrub(value, secrets);
  const content = (value: unknown): unknown => maskContent(value, sensitive, secrets);
  const reply = <T extends { text: string | null; data: unknown; edited: unknown }>(given: T): T => ({
    ...given,
    text: hide(given.text),
    data: hide(given.data),
    edited: content(given.edited),
  });
  const files = (all: Attachment[]): Attachment[] => all.map((file) => ({ ...file, name: hide(file.name) }));
  const answer = (given: Answer): Answer => ({
    ...reply(given),
    attachments: files(given.attachments),
    metadata: hide(given.metadata),
    reading: given.reading && { ...given.reading, reason: hide(given.reading.reason) },
  });
  return {
    ...question,
    message: hide(question.message),
    content: content(question.content),
    choices: question.choices.map((choice) => ({
      ...choice,
      ...(choice.description && { description: hide(choice.description) }),
    })),
    form: maskSchema(question.form, secrets),
    key: hide(question.key),
    topic: hide(question.topic),
    tags: hide(question.tags),
    attachments: files(question.attachments),
    metadata: hide(question.metadata),
    preReview: preReview && { ...hide(preReview), status: preReview.status, original: content(preReview.original) },
    answers: question.answers.map(answer),
    comments: question.comments.map((comment) => ({ ...comment, text: hide(comment.text) })),
    decision: decision && { ...reply(decision), answers: decision.answers.map(answer) },
    ...(question.execution && { execution: { ...question.execution, result: content(question.execution.result) } }),
    withdrawal: question.withdrawal && { ...question.withdrawal, reason: hide(question.withdrawal.reason) },
  };
}
