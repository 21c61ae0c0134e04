import { setMaxListeners } from "node:events";
import {
  AGENT_REPLY_TASK,
  type AgentReplyJob,
  ReplyToReviewer,
  scheduleAgentReply,
} from "../agents/reply-to-reviewer.js";
import { HandraiseError } from "../base/errors.js";
import { randomIds } from "../base/ids.js";
import { resolveLimits } from "../base/limits.js";
import { stderrLogger } from "../base/logger.js";
import { refuseUnknownKeys } from "../base/options.js";
import type { ChannelService } from "../channels/channel-service.js";
import { installChannels } from "../channels/install.js";
import { publishRunEnded } from "../channels/run-events.js";
import { programOf } from "../flows/flow.js";
import type { StepServices } from "../flows/step-services.js";
import { restoreFlows } from "../formats/load.js";
import { Autopilot } from "../learning/autopilot/autopilot.js";
import { DISTIL_TASK, LessonExtractor, scheduleLearning } from "../learning/lessons/extractor.js";
import { GateLearning } from "../learning/lessons/gate-learning.js";
import { Lessons } from "../learning/lessons/lessons.js";
import { Recall } from "../learning/lessons/recall.js";
import { Models } from "../models/models.js";
import { installPeople } from "../people/install.js";
import { QuestionModels } from "../questions/question-models.js";
import { Questions } from "../questions/questions.js";
import { toMaskedRecord } from "../questions/stored-question.js";
import { Emitter } from "../runs/emitter.js";
import { Engine, runTask } from "../runs/engine.js";
import { Programs } from "../runs/programs.js";
import type { RunServices } from "../runs/run-host.js";
import { lockRunAhead } from "../runs/run-table.js";
import { Runs } from "../runs/runs.js";
import { AuditLog } from "../store/audit-log.js";
import type { Store } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { Jobs } from "../store/jobs.js";
import type { Hub, HubOptions } from "./types.js";

/** What stands behind a hub's public face, for the server, the command line and operations. */
export interface HubParts {
  readonly foundation: Foundation;
  readonly questions: Questions;
  readonly runs: Runs;
  readonly engine: Engine;
  readonly programs: Programs;
  readonly services: StepServices;
  readonly channels: ChannelService;
  /** Aborts `foundation.closed`. */
  readonly closing: AbortController;
}

/** Registered, because a server may be handed a hub from another copy of this package. */
export const PARTS: unique symbol = Symbol.for("handraise.hub-parts");

const OPTIONS: ReadonlyArray<keyof HubOptions> = [
  "store",
  "flows",
  "channels",
  "model",
  "embedder",
  "lessons",
  "routing",
  "publicUrl",
  "clock",
  "limits",
  "logger",
  "jobs",
  "concurrency",
  "restoreFlows",
  "allowCode",
];

export function partsOf(hub: Hub): HubParts {
  const parts = (hub as Partial<Record<typeof PARTS, HubParts>>)?.[PARTS];
  if (!parts) throw new HandraiseError("invalid_input", "That is not a hub. Pass what `await open()` gives.");
  return parts;
}

export function checkHubOptions(options: HubOptions): void {
  refuseUnknownKeys(options, OPTIONS, "open()", "invalid_config");
  const { jobs = "all", concurrency = 1, flows = [], channels = [] } = options;
  const refuse = (message: string): never => {
    throw new HandraiseError("invalid_config", message);
  };
  if (!["all", "caused", "none"].includes(jobs)) refuse('jobs must be "all", "caused" or "none".');
  if (!Number.isInteger(concurrency) || concurrency < 1) refuse("concurrency must be a whole number, 1 or more.");
  if (!Array.isArray(flows) || !Array.isArray(channels)) refuse("flows and channels must be lists.");
}

/** Wires the services to each other. Nothing runs until the jobs and the engine are started. */
export async function assemble(store: Store, options: HubOptions): Promise<HubParts> {
  const { logger: log = stderrLogger, jobs: mode = "all", concurrency = 100 } = options;
  const limits = resolveLimits(options.limits);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const foundation: Foundation = {
    store,
    clock: store.clock,
    jobs: new Jobs(store, log, mode, concurrency),
    audit: new AuditLog(store),
    limits,
    log,
    newId: randomIds(),
    closed: closing.signal,
  };
  const questions = new Questions(foundation);
  const { jobs } = foundation;
  const { lifecycle, handling, outbox } = questions;
  const { seams } = lifecycle;
  const models = new Models({ model: options.model, embedder: options.embedder });
  const emitter = new Emitter(log);
  const programs = new Programs(store, {
    load: (source) => restoreFlows(source, { limits }),
    restore: options.restoreFlows ?? true,
    allowCode: options.allowCode === true,
    onFlow(name, program) {
      for (const channel of program?.channels ?? []) outbox.add(channel);
      jobs.handle<string>(runTask(name), (id) => engine.runJob(id));
    },
  });
  const engine: Engine = new Engine(foundation, programs, emitter, () => forRuns);
  const runs = new Runs(foundation, engine, programs, lifecycle);
  const questionModels = new QuestionModels(
    foundation,
    models,
    async (question) => (await programs.stepOf(question))?.review?.model,
  );
  const { lessons: lessonSettings = {} } = options;
  refuseUnknownKeys(lessonSettings, ["requireAcceptance"], "lessons", "invalid_config");
  const recall = new Recall(foundation, models.embedder);
  const extractor = new LessonExtractor(foundation, lifecycle, recall, models, questionModels, lessonSettings);
  const autopilot = new Autopilot(foundation, models.embedder);
  const agentReplies = new ReplyToReviewer(foundation, lifecycle, handling, models, programs);
  const people = installPeople(questions, options.routing, async (roster, name) =>
    (await import("../people/import/read-roster.js")).readRoster(roster, name),
  );
  const services: StepServices = {
    foundation,
    models,
    questions,
    people,
    lessons: new Lessons(foundation, recall),
    gateLearning: new GateLearning(foundation, lifecycle, recall, models, extractor, lessonSettings),
    learnFrom: (id, model) => extractor.learnNowOrLater(id, model),
  };
  const forRuns: RunServices = {
    lifecycle,
    forSteps: services,
    onRunEnded: (tx, row) => publishRunEnded(tx, outbox, row),
  };
  seams.modelReading = (question) => questionModels.replyReader(question);
  seams.autopilot = (question) => autopilot.consider(question);
  seams.readAhead.unshift((tx, { runId }) => runId !== null && lockRunAhead(tx, runId));
  seams.observers.push(
    (tx, change) => engine.observe(tx, change),
    (tx, change) => scheduleLearning(tx, jobs, change),
    (tx, change) => autopilot.observe(tx, change),
    (tx, change) => scheduleAgentReply(tx, jobs, change),
    (tx, { type, question }) => {
      if (type !== "asked" && type !== "settled") return;
      tx.afterCommit(() => emitter.emit(`question.${type}`, () => ({ question: toMaskedRecord(question) })));
    },
  );
  jobs.handle<string>(DISTIL_TASK, (id) => extractor.learnInBackground(id));
  jobs.handle<AgentReplyJob>(AGENT_REPLY_TASK, (job) => agentReplies.runJob(job));
  const channels = await installChannels(foundation, questions, options);
  for (const flow of options.flows ?? []) programs.add(programOf(flow));
  return { foundation, questions, runs, engine, programs, services, channels, closing };
}
