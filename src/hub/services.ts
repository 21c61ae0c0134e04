import {
  AGENT_REPLY_TASK,
  type AgentReplyJob,
  ReplyToReviewer,
  scheduleAgentReply,
} from "../agents/reply-to-reviewer.js";
import { publishRunEnded } from "../channels/run-events.js";
import { AttemptRecorder } from "../delivery/attempt-recorder.js";
import { Dispatcher } from "../delivery/dispatcher.js";
import { Outbox } from "../delivery/outbox.js";
import { Sender } from "../delivery/sender.js";
import type { StepServices } from "../flows/step-services.js";
import { Autopilot } from "../learning/autopilot/autopilot.js";
import { AutopilotControls } from "../learning/autopilot/controls.js";
import type { AutopilotApi } from "../learning/autopilot/types.js";
import { DISTIL_TASK, LessonExtractor, scheduleLearning } from "../learning/lessons/extractor.js";
import { GateLearning } from "../learning/lessons/gate-learning.js";
import { Lessons } from "../learning/lessons/lessons.js";
import { Recall } from "../learning/lessons/recall.js";
import { directoryOf, recipientsIn } from "../people/directory.js";
import { PeopleService } from "../people/people.js";
import { raiseAlert } from "../people/policies/alerts.js";
import { FOLLOW_UP_TASK, runFollowUpJob } from "../people/policies/follow-ups.js";
import { Pacing } from "../people/policies/pacing.js";
import { RELEASE_TASK, release } from "../people/policies/release.js";
import { RosterTable } from "../people/roster-table.js";
import { COVER_TASK, cover } from "../people/routing/cover.js";
import { Router } from "../people/routing/router.js";
import { checkRouting } from "../people/settings.js";
import { addAnswers, LiveHistory } from "../people/track-record.js";
import type { People } from "../people/types.js";
import { Answering } from "../questions/answering.js";
import type { QuestionObserver } from "../questions/change.js";
import type { Directory } from "../questions/directory.js";
import { EXECUTION_TASK, Executions } from "../questions/executions.js";
import { Handling } from "../questions/handling.js";
import { EXPIRE_TASK, Lifecycle } from "../questions/lifecycle.js";
import { QuestionModels } from "../questions/question-models.js";
import { Questions } from "../questions/questions.js";
import { INDEX_TASK, SearchIndex } from "../questions/search/search-index.js";
import { observeWait, reportWait, WAIT_SPAN_TASK } from "../questions/spans.js";
import { Grants } from "../rules/grants/grants.js";
import { Oversight } from "../rules/oversight/oversight.js";
import { OversightRecorder } from "../rules/oversight/recorder.js";
import { saveReview } from "../rules/oversight/review.js";
import { Rules } from "../rules/rules.js";
import { StoredPolicy } from "../rules/stored-policy.js";
import { Emitter } from "../runs/emitter.js";
import { Engine } from "../runs/engine.js";
import { PausedFlows, RESUME_FLOW_TASK } from "../runs/paused-flows.js";
import type { RunServices } from "../runs/run-host.js";
import { lockRunAhead } from "../runs/run-table.js";
import { Runs } from "../runs/runs.js";
import type { Foundation } from "../store/foundation.js";
import type { JobHandler } from "../store/jobs.js";
import type { Runtime } from "./runtime.js";
import type { HubOptions } from "./types.js";

/** What each tenant has of its own. */
export interface Services {
  readonly foundation: Foundation;
  readonly emitter: Emitter;
  readonly engine: Engine;
  readonly autopilot: AutopilotApi;
  readonly directory: Directory;
  readonly outbox: Outbox;
  readonly lifecycle: Lifecycle;
  readonly questions: Questions;
  readonly answering: Answering;
  readonly handling: Handling;
  readonly executions: Executions;
  readonly people: People;
  readonly dispatcher: Dispatcher;
  readonly rules: Rules;
  readonly grants: Grants;
  readonly oversight: Oversight;
  readonly lessons: Lessons;
  readonly runs: Runs;
  readonly pausedFlows: PausedFlows;
  readonly forRuns: RunServices;
  /** The jobs that every hub does, by the name of their task. `parts.ts` adds one for each flow and channel. */
  readonly jobHandlers: Readonly<Record<string, JobHandler<never>>>;
}

/**
 * Builds each service from those above it. All their reads and writes go through `foundation`. Building them makes no
 * query, starts no timer and registers nothing, so it is cheap and there is nothing to close. A named tenant's
 * are dropped when it is idle and built again, so they keep in memory only what can be read again from the store.
 */
export function createServices(foundation: Foundation, runtime: Runtime, options: HubOptions): Services {
  const { jobs } = foundation;
  const { models, listeners, registry, channelStates, watch, programs, heldRuns } = runtime;
  const emitter = new Emitter(foundation.log, listeners, foundation.store.tenant);
  const engine = new Engine(foundation, heldRuns, programs, emitter, () => forRuns);

  // What the lifecycle of a question consults and informs.
  const roster = new RosterTable(foundation.store);
  const findRecipient = recipientsIn(roster);
  const outbox = new Outbox(foundation, registry, findRecipient);
  const routing = { foundation, outbox, roster, history: new LiveHistory(), settings: checkRouting(options.routing) };
  const router = new Router(routing);
  const pacing = new Pacing(routing);
  const directory = directoryOf(roster, router);
  const autopilot = new Autopilot(foundation, models.embedder);
  const policy = new StoredPolicy(foundation, directory);
  const recorder = new OversightRecorder(foundation, (tx, alert) =>
    raiseAlert(tx, foundation, outbox, { code: "rule_disputed", ...alert }),
  );

  // Questions.
  const searchIndex = new SearchIndex(foundation);
  const observers: QuestionObserver[] = [
    (tx, { type, question }) => (type === "settled" ? addAnswers(tx, question) : undefined),
    // Before the outbox, because it decides who is told now and who later.
    (tx, change) => pacing.observe(tx, change),
    (tx, change) => watch.observe(tx, change),
    (tx, change) => outbox.observe(tx, change),
    (tx, change) => engine.observe(tx, change),
    (tx, change) => scheduleLearning(tx, jobs, change),
    (tx, change) => autopilot.observe(tx, change),
    (tx, change) => recorder.observe(tx, change),
    (tx, change) => scheduleAgentReply(tx, jobs, change),
    (tx, change) => searchIndex.observe(tx, change),
    (tx, change) => observeWait(tx, foundation, change),
    (tx, change) => emitter.observe(tx, change),
  ];
  const lifecycle = new Lifecycle(foundation, { directory, policy, autopilot, outbox, observers });
  const questions = new Questions(foundation, lifecycle, watch, directory, searchIndex);
  const questionModels = new QuestionModels(
    foundation,
    models,
    async (question) => (await programs.stepOf(foundation.store, question))?.review?.model,
  );
  const answering = new Answering(foundation, lifecycle, directory, policy, questionModels, (tx, question) => {
    // On PostgreSQL, these reads then share the round trip of the question's lock.
    if (question.runId !== null) lockRunAhead(tx, question.runId);
    roster.readAhead(tx);
    outbox.readAhead(tx, question);
  });
  const executions = new Executions(foundation, lifecycle, (tx, one, reason) => outbox.failedAfter(tx, [one], reason));
  const handling = new Handling(foundation, lifecycle, directory);

  // People, and the messages to them.
  const peopleContext = { ...routing, router, lifecycle };
  const people = new PeopleService(peopleContext, (tx, question, review) =>
    saveReview(tx, { recorder, autopilot }, question, review),
  );
  const sender = new Sender(foundation, lifecycle, answering, watch, findRecipient);
  const dispatcher = new Dispatcher(foundation, sender, new AttemptRecorder(foundation, registry), channelStates);

  // What admins and approvers see of rules and grants.
  const rules = new Rules(foundation, directory, policy);
  const oversight = new Oversight(foundation, { directory, policy, recorder, autopilot });
  const grants = new Grants(foundation, directory, oversight);

  // Lessons.
  const { lessons: lessonSettings = {} } = options;
  const recall = new Recall(foundation, models.embedder);
  const lessons = new Lessons(foundation, recall);
  const extractor = new LessonExtractor(foundation, lifecycle, recall, models, questionModels, lessonSettings);
  const gateLearning = new GateLearning(foundation, lifecycle, recall, models, extractor, lessonSettings);

  // Runs, and the agents in them.
  const learnFrom: StepServices["learnFrom"] = (id, model) => extractor.learnNowOrLater(id, model);
  const forSteps: StepServices = { foundation, models, questions, people, lessons, gateLearning, learnFrom };
  const pausedFlows = new PausedFlows(foundation, (tx, row) => engine.wake(tx, row));
  const forRuns: RunServices = {
    lifecycle,
    pausedFlows,
    forSteps,
    onRunEnded: (tx, row) => publishRunEnded(tx, outbox, row),
  };
  const runs = new Runs(foundation, engine, programs, lifecycle);
  const agentReplies = new ReplyToReviewer(foundation, lifecycle, handling, models, programs);

  const jobHandlers: Services["jobHandlers"] = {
    [EXPIRE_TASK]: (id: string) => lifecycle.runExpiryJob(id),
    [EXECUTION_TASK]: (id: string) => executions.runLeaseJob(id),
    [INDEX_TASK]: () => searchIndex.runJob(),
    [WAIT_SPAN_TASK]: async (id: string) => reportWait(await lifecycle.find(id), foundation.store.tenant),
    [RELEASE_TASK]: (person: string) => release(peopleContext, person),
    [COVER_TASK]: (person: string) => cover(peopleContext, person).then(() => undefined),
    [FOLLOW_UP_TASK]: (id: string) => runFollowUpJob(peopleContext, id),
    [RESUME_FLOW_TASK]: (flow: string) => pausedFlows.wakeHeldRuns(flow).then(() => undefined),
    [DISTIL_TASK]: (id: string) => extractor.learnInBackground(id),
    [AGENT_REPLY_TASK]: (job: AgentReplyJob) => agentReplies.runJob(job),
  };
  return {
    foundation,
    emitter,
    engine,
    autopilot: new AutopilotControls(foundation),
    directory,
    outbox,
    lifecycle,
    questions,
    answering,
    handling,
    executions,
    people,
    dispatcher,
    rules,
    grants,
    oversight,
    lessons,
    runs,
    pausedFlows,
    forRuns,
    jobHandlers,
  };
}
