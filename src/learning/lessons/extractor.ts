import { DAY_MS } from "../../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import { toText } from "../../base/values.js";
import type { Models } from "../../models/models.js";
import { recorded } from "../../models/on-record.js";
import type { Model, ModelRef } from "../../models/types.js";
import type { QuestionChange } from "../../questions/change.js";
import { idsOf, type Lifecycle } from "../../questions/lifecycle.js";
import type { QuestionModels } from "../../questions/question-models.js";
import { inTraceOf } from "../../questions/spans.js";
import { type StoredQuestion, toMaskedRecord, toRecord } from "../../questions/stored-question.js";
import { hasEvent } from "../../store/audit-log.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import type { Jobs, NewJob } from "../../store/jobs.js";
import { QUESTION_ERASED } from "../../store/proof/event-table.js";
import { distil } from "./distil.js";
import { feedbackOf, type ReviewerFeedback } from "./feedback.js";
import { loadDrawnFrom } from "./lesson-table.js";
import { type ChangeOrigin, LessonWriter, type NewLesson } from "./lesson-writer.js";
import { LONGEST_LESSON } from "./lessons.js";
import type { Recall } from "./recall.js";
import type { LessonSettings } from "./types.js";
import { recordUses } from "./use-table.js";

const KNOWN_SHOWN = 20;
const SOONEST_RETRY_MS = 60_000;
const RETRY_FOR_MS = 7 * DAY_MS;

export const DISTIL_TASK = "distil";

/** Counts the lessons that a question used, plans the job that draws new ones, and refuses `learn` without a kind. */
export function scheduleLearning(tx: Transaction, jobs: Jobs, change: QuestionChange): void {
  const { type, question } = change;
  const { learn, kind, notes } = question.asked;
  if (!learn) return;
  if (kind === undefined) {
    throw new HandraiseError("invalid_question", 'learn needs a kind to file the lessons under, such as "refund".');
  }
  recordUses(tx, change);
  if (type !== "settled" || notes?.lessons?.inStep || !feedbackOf(toRecord(question))) return;
  jobs.enqueue(tx, distilJob(question));
}

function distilJob({ id }: StoredQuestion): NewJob {
  return { task: DISTIL_TASK, key: `${DISTIL_TASK}:${id}`, payload: id };
}

/** Turns the feedback on a settled question into lessons. Doing so twice for one question changes nothing. */
export class LessonExtractor {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly recall: Recall,
    private readonly models: Models,
    private readonly questionModels: QuestionModels,
    private readonly settings: LessonSettings,
  ) {}

  /** With the model `ref`, or else the question's own. Throws where the model fails. */
  async learnNow(question: StoredQuestion, ref: ModelRef | undefined): Promise<void> {
    await this.learn(question, ref == null ? await this.questionModels.modelOf(question) : this.models.find(ref));
  }

  /** Leaves to a job what cannot be done now. */
  async learnNowOrLater(id: string, ref: ModelRef | undefined): Promise<void> {
    const { store, jobs } = this.foundation;
    const question = await this.lifecycle.load(id);
    await this.learnNow(question, ref).catch(() =>
      store.transaction(async (tx) => jobs.enqueue(tx, distilJob(question))),
    );
  }

  /** The job. While the model is failing or unavailable, it keeps the reviewer's words and says when to try again. */
  async learnInBackground(id: string): Promise<{ againAt: number } | undefined> {
    const { clock, audit, log } = this.foundation;
    const question = await this.lifecycle.find(id);
    if (!question || question.progress.erasedAt) return undefined;
    const model = await this.questionModels.modelOf(question);
    try {
      await this.learn(question, model);
      if (model || question.asked.model === undefined) return undefined;
    } catch (error) {
      if (!isHandraiseError(error, "model_failed") && !isHandraiseError(error, "invalid_config")) throw error;
      log.warn({ questionId: question.id }, `No lesson was drawn from question ${question.id} yet: ${error.message}`);
      await audit.record({ type: "lesson.failed", ...idsOf(question), data: { error: messageOf(error) } });
      await this.learn(question, undefined);
    }
    const age = clock.now() - (question.settledAt ?? 0);
    return age > RETRY_FOR_MS ? undefined : { againAt: clock.now() + Math.max(SOONEST_RETRY_MS, age) };
  }

  private async learn(question: StoredQuestion, model: Model | undefined): Promise<void> {
    const feedback = feedbackOf(toMaskedRecord(question));
    if (!feedback) return;
    await inTraceOf(question, () =>
      model ? this.drawRules(question, feedback, model) : this.keepAsNotes(question, feedback),
    );
  }

  private async drawRules(question: StoredQuestion, feedback: ReviewerFeedback, model: Model): Promise<void> {
    const { store, audit, closed } = this.foundation;
    if ((await loadDrawnFrom(store, question.id)).some(({ form }) => form === "rule")) return;
    const scope = this.scopeOf(question);
    const masked = toMaskedRecord(question);
    const said = [...feedback.comments.map(({ text }) => text), ...feedback.unclear];
    const query = said.length > 0 ? said.join("\n") : toText(masked.decision?.edited);
    const search = { kinds: [scope.kind], source: scope.source, form: "rule" as const, withProposed: true };
    const known = await this.recall.find({ ...search, query, limit: KNOWN_SHOWN });
    const audited = recorded(model, audit, { purpose: "distil", ...idsOf(question) });
    const drawn = await distil(audited, masked, feedback, known, closed);
    // An edit can teach what none of its words say, such as "be brief", so a person gets to judge such a rule.
    const rules = drawn.filter(({ isGrounded }) => isGrounded || feedback.edited !== undefined);
    if (drawn.length > 0 && rules.length === 0) {
      const error = `The model ${model.name} drew no rule that the feedback bears out.`;
      await audit.record({ type: "lesson.failed", ...idsOf(question), data: { error } });
      return this.keepAsNotes(question, feedback);
    }
    await this.store(question, feedback, async (writer) => {
      const earlier = await loadDrawnFrom(writer.tx, question.id);
      if (earlier.some(({ form }) => form === "rule")) return;
      let first: string | undefined;
      for (const { text, repeats, contradicts, isGrounded } of rules) {
        // Feedback on one kind of question does not overturn a lesson that other kinds rely on.
        const replaces = contradicts.filter(({ kind }) => kind === scope.kind).map(({ id }) => id);
        const status = isGrounded ? scope.status : "proposed";
        const id = await writer.addOrMerge({ ...scope, status, text, form: "rule", repeats: repeats?.id, replaces });
        first ??= id;
      }
      for (const note of earlier.filter(({ status }) => status !== "retired")) {
        writer.setStatus(note.id, "superseded", "lesson.superseded", first ?? null);
      }
    });
  }

  private async keepAsNotes(question: StoredQuestion, feedback: ReviewerFeedback): Promise<void> {
    if (feedback.comments.length === 0) return;
    await this.store(question, feedback, async (writer) => {
      if ((await loadDrawnFrom(writer.tx, question.id)).length > 0) return;
      for (const { by, text: words } of feedback.comments) {
        const text = printable(words.length > LONGEST_LESSON ? `${words.slice(0, LONGEST_LESSON - 1)}…` : words).trim();
        await writer.addOrMerge({ ...this.scopeOf(question), text, form: "note", replaces: [] }, by);
      }
    });
  }

  /** The question may have been erased while a model read it. */
  private store(
    question: StoredQuestion,
    feedback: ReviewerFeedback,
    work: (writer: LessonWriter) => Promise<void>,
  ): Promise<void> {
    return LessonWriter.change(this.foundation, originOf(question, feedback), async (writer) => {
      if (!(await hasEvent(writer.tx, question.id, QUESTION_ERASED))) await work(writer);
    });
  }

  private scopeOf(question: StoredQuestion): Pick<NewLesson, "kind" | "status"> & { source: string } {
    const { kind, learn } = question.asked as Required<StoredQuestion["asked"]>;
    const isProposal = this.settings.requireAcceptance || question.asked.notes?.lessons?.requireAcceptance;
    return { kind, source: learn.source, status: isProposal ? "proposed" : "active" };
  }
}

function originOf(question: StoredQuestion, { comments }: ReviewerFeedback): ChangeOrigin {
  const by = comments[0]?.by ?? question.progress.decision?.by ?? null;
  return { ...idsOf(question), by, at: question.settledAt ?? question.createdAt };
}
