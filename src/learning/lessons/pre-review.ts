import { messageOf } from "../../base/errors.js";
import { toText } from "../../base/values.js";
import { recorded } from "../../models/on-record.js";
import type { Model } from "../../models/types.js";
import { prepareQuestion, type QuestionRequest } from "../../questions/prepare.js";
import { toMaskedRecord } from "../../questions/stored-question.js";
import type { PreReview } from "../../questions/types.js";
import type { StepContext } from "../../runs/step-context.js";
import type { Foundation } from "../../store/foundation.js";
import type { LessonRow } from "./lesson-table.js";
import { RECALLED } from "./lessons.js";
import type { Recall } from "./recall.js";
import { revise } from "./revise.js";

/** The request, with its content revised by the lessons of its kind and a note of what was done. */
export async function preReview(
  foundation: Foundation,
  recall: Recall,
  request: QuestionRequest,
  model: Model | undefined,
  { runId, step, signal }: Pick<StepContext, "runId" | "step" | "signal">,
): Promise<QuestionRequest> {
  const { question } = await prepareQuestion(request, { runId }, foundation);
  const { kind, learn, content } = question.asked;
  if (kind === undefined || learn === undefined || content === undefined) return request;
  const query = toText(toMaskedRecord(question).content);
  const search = { kinds: [kind], source: learn.source, query, limit: RECALLED };
  const rules = model ? await recall.find({ ...search, form: "rule" }) : [];
  if (!model || rules.length === 0) {
    const notes = await recall.find(search);
    return notes.length === 0 ? request : { ...request, preReview: { status: "notes", lessons: cite(notes) } };
  }
  try {
    const onRecord = recorded(model, foundation.audit, { purpose: "revise", runId, step });
    const revision = await revise(onRecord, question, rules, signal);
    if (!revision) return { ...request, preReview: { status: "unchanged", lessons: cite(rules) } };
    const lessons = cite(revision.applied);
    return { ...request, content: revision.content, preReview: { status: "revised", original: content, lessons } };
  } catch (error) {
    signal.throwIfAborted();
    await foundation.audit.record({ type: "lesson.failed", runId, data: { step, error: messageOf(error) } });
    if (learn.strict) throw error;
    return { ...request, preReview: { status: "failed", lessons: cite(rules), error: messageOf(error) } };
  }
}

function cite(rows: readonly LessonRow[]): PreReview["lessons"] {
  return rows.map(({ id, text }) => ({ id, text }));
}
