import { messageOf } from "../../base/errors.js";
import { toText } from "../../base/values.js";
import type { Models } from "../../models/models.js";
import { recorded } from "../../models/on-record.js";
import type { Model, ModelRef } from "../../models/types.js";
import type { Lifecycle } from "../../questions/lifecycle.js";
import type { Notes } from "../../questions/notes.js";
import { prepareQuestion, type QuestionRequest } from "../../questions/prepare.js";
import { toMaskedRecord } from "../../questions/stored-question.js";
import type { PreReview, Question } from "../../questions/types.js";
import type { Foundation } from "../../store/foundation.js";
import type { LessonExtractor } from "./extractor.js";
import type { LessonRow } from "./lesson-table.js";
import { DEFAULT_RECALL_LIMIT } from "./lessons.js";
import type { Recall } from "./recall.js";
import { revise } from "./revise.js";
import type { LessonSettings } from "./types.js";

interface GateStep {
  runId: string;
  flow: string;
  step: string;
  signal: AbortSignal;
}

/** What models and lessons add to a gate. In each method, `ref` is the gate's own model, if it has one. */
export class GateLearning {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly recall: Recall,
    private readonly models: Models,
    private readonly extractor: LessonExtractor,
    private readonly settings: LessonSettings,
  ) {}

  /** Notes the model on the question, and with `learn` applies lessons to its content. */
  async revise(given: QuestionRequest, gate: GateStep, ref: ModelRef | undefined): Promise<QuestionRequest> {
    const model = this.models.toStored(ref, `${gate.flow}/${gate.step}`);
    const request = model === undefined ? given : { ...given, model };
    if (!request.learn) return request;
    const lessons: Notes["lessons"] = {
      ...(request.learn !== true && request.learn.strict && { inStep: true }),
      ...(this.settings.requireAcceptance && { requireAcceptance: true }),
    };
    return this.preReview({ ...request, notes: { ...request.notes, lessons } }, this.models.find(ref), gate);
  }

  /** Draws lessons at once, for a gate that learns strictly. */
  async distil({ id }: Question, _gate: GateStep, ref: ModelRef | undefined): Promise<void> {
    const question = await this.lifecycle.load(id);
    if (question.asked.notes?.lessons?.inStep) await this.extractor.learnNow(question, ref);
  }

  /** The request, with its content revised by the lessons of its kind and a note of what was done. */
  private async preReview(
    request: QuestionRequest,
    model: Model | undefined,
    { runId, step, signal }: GateStep,
  ): Promise<QuestionRequest> {
    const { foundation, recall } = this;
    const { question } = await prepareQuestion(request, { runId }, foundation);
    const { kind, learn, content } = question.asked;
    if (kind === undefined || learn === undefined || content === undefined) return request;
    const query = toText(toMaskedRecord(question).content);
    const search = { kinds: [kind], source: learn.source, query, limit: DEFAULT_RECALL_LIMIT };
    const rules = model ? await recall.find({ ...search, form: "rule" }) : [];
    if (!model || rules.length === 0) {
      const notes = await recall.find(search);
      return notes.length === 0 ? request : { ...request, preReview: { status: "notes", lessons: cite(notes) } };
    }
    try {
      const audited = recorded(model, foundation.audit, { purpose: "revise", runId, step });
      const revision = await revise(audited, question, rules, signal);
      const notes = { ...request.notes, lessons: { ...request.notes?.lessons, checked: rules.map(({ id }) => id) } };
      if (!revision) return { ...request, notes, preReview: { status: "unchanged", lessons: cite(rules) } };
      const preReview: PreReview = { status: "revised", original: content, lessons: cite(revision.applied) };
      return { ...request, notes, content: revision.content, preReview };
    } catch (error) {
      signal.throwIfAborted();
      await foundation.audit.record({ type: "lesson.failed", runId, data: { step, error: messageOf(error) } });
      if (learn.strict) throw error;
      return { ...request, preReview: { status: "failed", lessons: cite(rules), error: messageOf(error) } };
    }
  }
}

function cite(rows: readonly LessonRow[]): PreReview["lessons"] {
  return rows.map(({ id, text }) => ({ id, text }));
}
