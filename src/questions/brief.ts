import { asStage } from "../base/long-turns.js";
import { encodeRecord, startOfText } from "../base/values.js";
import type { Reader } from "../store/contract.js";
import { maskContent, scrub, secretsOf } from "./masks.js";
import { fromRow, loadQuestions, rowsWithoutRequest } from "./question-table.js";
import { type Asked, type StoredQuestion, toMaskedRecord, toRecord } from "./stored-question.js";
import type { Question } from "./types.js";

// A brief list sends an excerpt in place of the content. So that it need not load megabytes for that, a large question keeps
// in `progress.brief` a copy of what was asked, with the masked excerpt as its content.

const EXCERPT = 200;
/** Characters of the copy, which is written again with every change of the question. */
const LONGEST_COPY = 8192;

export function toBriefRecord(stored: StoredQuestion): Question & { excerpt: string } {
  const record = toMaskedRecord(stored);
  return { ...record, content: null, preReview: null, excerpt: excerptOf(record.decision?.edited ?? record.content) };
}

function excerptOf(content: unknown): string {
  // A copy, because a slice of a string keeps all of that string in memory.
  return [...startOfText(content, EXCERPT).replace(/\p{Cs}$/u, "")].join("");
}

/** Undefined where the rest is long too, or repeats a sensitive value, which could not be masked without the content. */
export async function briefCopyOf(question: StoredQuestion): Promise<Asked | undefined> {
  const { content, preReview: _, ...rest } = question.asked;
  if (encodeRecord(rest).length > LONGEST_COPY) return undefined;
  const secrets = await asStage(() => secretsOf(toRecord(question)));
  if (encodeRecord(await asStage(() => scrub(rest, secrets))) !== encodeRecord(rest)) return undefined;
  return { ...rest, content: await asStage(() => excerptOf(maskContent(content, rest.sensitive ?? [], secrets))) };
}

/** As `loadQuestions`, but a question may come as its brief copy, which is fit only for `toBriefRecord`. */
export async function loadBriefly(
  reader: Reader,
  wanted: ReadonlyArray<{ id: string; bytes: number }>,
): Promise<StoredQuestion[]> {
  const large = wanted.filter(({ bytes }) => bytes > LONGEST_COPY).map(({ id }) => id);
  const found = new Map<string, StoredQuestion>();
  for (const row of large.length > 0 ? await rowsWithoutRequest(reader, large) : []) {
    const question = fromRow({ ...row, request: "null" });
    const { brief, answers, comments, withdrawal, execution } = question.progress;
    // What has been written since may repeat a sensitive value too.
    const needsContent = brief?.sensitive && (answers || comments || withdrawal || execution);
    if (brief && !needsContent) found.set(row.id, { ...question, asked: brief });
  }
  const whole = await loadQuestions(
    reader,
    wanted.filter(({ id }) => !found.has(id)),
  );
  for (const question of whole) found.set(question.id, question);
  return wanted.flatMap(({ id }) => found.get(id) ?? []);
}
