import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { refuseUnknownKeys } from "../../base/options.js";
import type { Json } from "../../base/values.js";
import type { GateLearning } from "../../flows/gates.js";
import type { ModelRef } from "../../models/types.js";
import type { QuestionRequest } from "../../questions/prepare.js";
import type { QuestionObserver } from "../../questions/seams.js";
import { type StoredQuestion, toRecord } from "../../questions/stored-question.js";
import type { Question } from "../../questions/types.js";
import type { StepContext } from "../../runs/step-context.js";
import type { StepServices } from "../../runs/step-services.js";
import type { Jobs, NewJob } from "../../store/jobs.js";
import { feedbackOf } from "./feedback.js";
import { Learner, type LearningNotes, learningNotes } from "./learner.js";
import { Lessons } from "./lessons.js";
import { preReview } from "./pre-review.js";
import { Recall } from "./recall.js";
import type { LessonSettings } from "./types.js";

declare module "../../runs/step-services.js" {
  interface StepServices {
    readonly lessons: Lessons;
    /** Draws lessons from a question asked with `inStep`: now if it can, else in the background. */
    learnFrom(questionId: string, model?: ModelRef): Promise<void>;
  }
}

const TASK = "distil";

/** Needs `installModels` to have run. */
export function installLessons(services: StepServices, settings: LessonSettings = {}): Lessons {
  refuseUnknownKeys(settings, ["requireAcceptance"], "lessons", "invalid_config");
  const { foundation, models, modelOfQuestion } = services;
  const { lifecycle } = services.questions;
  const recall = new Recall(foundation, models.embedder);
  const learner = new Learner(foundation, recall, modelOfQuestion, settings);
  lifecycle.seams.observers.push(observer(foundation.jobs));
  foundation.jobs.handle<string>(TASK, async (id) => {
    const question = await lifecycle.load(id).catch((error: unknown) => {
      if (!isHandraiseError(error, "not_found")) throw error;
    });
    return question ? learner.learnInBackground(question) : undefined;
  });

  const learnNow = async (question: StoredQuestion, ref: ModelRef | undefined): Promise<void> =>
    learner.learn(question, ref == null ? await modelOfQuestion(question) : models.find(ref));
  const learnFrom: StepServices["learnFrom"] = async (id, ref) => {
    const question = await lifecycle.load(id);
    await learnNow(question, ref).catch(() =>
      foundation.store.transaction(async (tx) => foundation.jobs.enqueue(tx, distilJob(question))),
    );
  };
  const gateLearning: GateLearning = {
    async revise(given: QuestionRequest, step: StepContext, ref: unknown): Promise<QuestionRequest> {
      const model = models.toStored(ref as ModelRef | undefined, `${step.flow}/${step.step}`) as Json | undefined;
      const request = model === undefined ? given : { ...given, model };
      if (!request.learn) return request;
      const notes: LearningNotes = {
        ...(request.learn !== true && request.learn.strict && { inStep: true }),
        ...(settings.requireAcceptance && { requireAcceptance: true }),
      };
      const noted = { ...request, notes: { ...request.notes, lessons: notes } };
      return preReview(foundation, recall, noted, models.find(ref as ModelRef | undefined), step);
    },
    async distil({ id }: Question, _step: StepContext, ref: unknown): Promise<void> {
      const question = await lifecycle.load(id);
      if (learningNotes(question).inStep) await learnNow(question, ref as ModelRef | undefined);
    },
  };
  const lessons = new Lessons(foundation, recall);
  Object.assign(services, { lessons, learnFrom, gateLearning });
  return lessons;
}

function observer(jobs: Jobs): QuestionObserver {
  return (tx, { type, question }) => {
    if (!question.asked.learn) return;
    if (question.asked.kind === undefined) {
      throw new HandraiseError("invalid_question", 'learn needs a kind to file the lessons under, such as "refund".');
    }
    if (type !== "settled" || learningNotes(question).inStep || !feedbackOf(toRecord(question))) return;
    jobs.enqueue(tx, distilJob(question));
  };
}

function distilJob({ id }: StoredQuestion): NewJob {
  return { task: TASK, key: `${TASK}:${id}`, payload: id };
}
