import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { parseJson } from "../base/parse-json.js";
import { didYouMean } from "../base/suggest.js";
import { mapFields, toPlainJson } from "../base/values.js";
import type { Answer, Attachment, Question } from "./types.js";

export const MASK = "••••••";
/** Shorter values would blank out unrelated words and numbers. */
const SHORTEST_SCRUBBED = 4;

/** Applies `change` to each value that the path names. `*` stands for every key or item. */
function changeAt(value: unknown, path: readonly string[], change: (found: unknown) => unknown): unknown {
  const [part, ...rest] = path;
  if (part === undefined) return change(value);
  return mapChildren(value, (child, key) => (part === "*" || part === key ? changeAt(child, rest, change) : child));
}

function mapChildren(value: unknown, change: (child: unknown, key: string) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item, index) => change(item, String(index)));
  if (value instanceof Set) return new Set([...value].map((item, index) => change(item, String(index))));
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, change(item, String(key))]));
  return isRecord(value) ? mapFields(value, change) : value;
}

function partsOf(path: string): string[] {
  return path
    .replace(/\[(\d+|\*)\]/g, ".$1")
    .replace(/^\./, "")
    .split(".");
}

export function valuesAt(content: unknown, paths: readonly string[]): unknown[] {
  const found: unknown[] = [];
  for (const path of paths) changeAt(content, partsOf(path), (value) => found.push(value));
  return found;
}

/** A path may name an optional field, but one that is nearly a field's name would leave a secret in the open. */
export function refuseMisspeltMasks(content: unknown, sensitive: readonly string[]): void {
  for (const path of sensitive) {
    if (valuesAt(content, [path]).length > 0) continue;
    const elsewhere = pathTo(maskContent(content, sensitive, []), partsOf(path));
    if (elsewhere) throw misplaced(path, ` Did you mean "${elsewhere.join(".")}"?`);
    if (typeof content === "string" && valuesAt(parseJson(content), [path]).length > 0) {
      throw misplaced(path, " The content is JSON as text, in which no field can be masked. Parse it first.");
    }
    const parts = path.split(".");
    for (const [depth, part] of parts.entries()) {
      const parents = depth === 0 ? [content] : valuesAt(content, [parts.slice(0, depth).join(".")]);
      const fields = parents.flatMap((parent) => (isRecord(parent) ? Object.keys(parent) : []));
      const hint = part === "*" || fields.includes(part) ? "" : didYouMean(part, fields);
      if (hint) throw misplaced(path, hint);
    }
  }
}

/** The whole path, where these parts name something deeper in the content than at its top. */
function pathTo(value: unknown, parts: readonly string[]): string[] | undefined {
  if (!isRecord(value) && !Array.isArray(value)) return undefined;
  if (parts[0] !== "*" && valuesAt(value, [parts.join(".")]).some((found) => found !== MASK)) return [...parts];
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
  const leaves = (value: unknown): string[] =>
    typeof value === "object"
      ? Object.values(value ?? {}).flatMap(leaves)
      : typeof value === "boolean"
        ? []
        : [String(value)];
  const texts = versions.flatMap((version) => leaves(toPlainJson(valuesAt(version, sensitive))));
  return [...new Set(texts)].filter((text) => text.length >= SHORTEST_SCRUBBED).sort((a, b) => b.length - a.length);
}

/** Masks each secret wherever it is repeated in a value. */
export function scrub<T>(value: T, secrets: readonly string[]): T {
  if (secrets.length === 0) return value;
  if (typeof value === "string") return secrets.reduce((text, secret) => text.replaceAll(secret, MASK), value) as T;
  if (typeof value === "number" || typeof value === "bigint")
    return (secrets.includes(String(value)) ? MASK : value) as T;
  return mapChildren(value, (child) => scrub(child, secrets)) as T;
}

export function maskContent(content: unknown, paths: readonly string[], secrets: readonly string[]): unknown {
  const masked = paths.reduce((value, path) => changeAt(value, partsOf(path), () => MASK), content);
  return scrub(masked, secrets);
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
