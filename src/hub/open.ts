import { parseDuration } from "../base/duration.js";
import { programOf } from "../flows/flow.js";
import { AutopilotControls } from "../learning/autopilot/controls.js";
import { loadAttachment } from "../questions/attachments.js";
import { fromEvent } from "../runs/run-records.js";
import type { HistoryEntry } from "../runs/types.js";
import { openStore } from "../store/open-store.js";
import { checkHubOptions } from "./options.js";
import { assemble, type HubParts, PARTS } from "./parts.js";
import { shutDown, whenIdle } from "./shutdown.js";
import type { Hub, HubOptions, QuestionsApi, RunsApi } from "./types.js";

export const DEFAULT_STORE = ".handraise/handraise.db";

/**
 * Opens a store, creating or migrating it as needed, and begins to do its background work.
 *
 * @example
 * const hub = await open({ store: "reviews.db" });
 * const question = await hub.ask({ message: "Refund this order?", outcomes: ["approved", "rejected"] });
 * const { decision } = await hub.waitFor(question.id);
 * await hub.close();
 */
export async function open(options: HubOptions = {}): Promise<Hub> {
  checkHubOptions(options);
  const store = await openStore(options.store ?? (process.env.HANDRAISE_STORE || DEFAULT_STORE), options.clock);
  try {
    const parts = await assemble(store, options);
    await parts.engine.start();
    parts.foundation.jobs.start();
    if (parts.foundation.jobs.mode === "all") parts.health.watch();
    return hubOf(parts);
  } catch (error) {
    await store.close();
    throw error;
  }
}

function hubOf(parts: HubParts): Hub {
  const { foundation, lifecycle, questions, answering, runs, people, emitter } = parts;
  let closed: Promise<void> | undefined;
  const hub: Hub = {
    ask: ((question) => questions.ask(question)) as Hub["ask"],
    answer: (id, answer) => answering.answer(id, answer),
    waitFor: (id, limits) => questions.waitFor(id, limits),
    withdraw: (id, options) => questions.withdraw(id, options),
    start: async (flow, inputs, options) =>
      runs.start(typeof flow === "string" ? flow : programOf(flow), inputs as Record<string, unknown>, options),
    questions: questionsApi(parts),
    runs: runsApi(parts),
    flows: parts.pausedFlows,
    rules: parts.rules,
    grants: parts.grants,
    oversight: parts.oversight,
    lessons: parts.lessons,
    people,
    autopilot: new AutopilotControls(foundation),
    stats: async (query) => (await import("../stats/read-stats.js")).readStats(foundation, lifecycle, people, query),
    channels: parts.channels,
    audit: { list: (filter) => foundation.audit.list(filter) },
    on: (type, listener) => emitter.on(type, listener),
    idle: () => whenIdle(parts),
    close: async ({ timeout = "10s" } = {}) => {
      closed ??= shutDown(parts, parseDuration(timeout, "timeout"));
      await closed;
    },
  };
  return Object.defineProperty(hub, PARTS, { value: parts });
}

function questionsApi({
  foundation,
  lifecycle,
  questions,
  answering,
  handling,
  executions,
  outbox,
}: HubParts): QuestionsApi {
  return {
    get: (id) => questions.get(id),
    list: (filter) => questions.list(filter),
    history: async (id) => {
      const history: HistoryEntry[] = [];
      const questionId = (await lifecycle.load(id)).id;
      for await (const event of foundation.audit.all({ questionId })) history.push(fromEvent(event));
      return history;
    },
    deliveries: async (id) => outbox.list((await lifecycle.load(id)).id),
    preview: (id, text) => answering.preview(id, text),
    reveal: (id, actor) => handling.reveal(id, actor),
    claim: (id, actor) => handling.claim(id, actor),
    release: (id, actor) => handling.release(id, actor),
    decline: (id, actor) => handling.decline(id, actor),
    handOver: (id, actor) => handling.handOver(id, actor),
    comment: (id, comment) => handling.comment(id, comment),
    spend: (id, options) => executions.spend(id, options),
    report: (id, report) => executions.report(id, report),
    attachment: (id) => loadAttachment(foundation.store, id),
  };
}

function runsApi({ runs }: HubParts): RunsApi {
  return {
    get: (id) => runs.get(id),
    list: (filter) => runs.list(filter),
    state: (id) => runs.state(id),
    history: (id) => runs.history(id),
    wait: (id, limits) => runs.wait(id, limits),
    resume: (id) => runs.resume(id),
    retry: (id, options) => runs.retry(id, options),
    cancel: (id, options) => runs.cancel(id, options),
  };
}
