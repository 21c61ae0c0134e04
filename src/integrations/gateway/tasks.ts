import { setTimeout as sleep } from "node:timers/promises";
import { RELATED_TASK_META_KEY } from "@modelcontextprotocol/server";
import { refusalOf } from "../../agents/approval.js";
import { endsWithin } from "../../base/clock.js";
import { isHandraiseError } from "../../base/errors.js";
import { toPlainJson } from "../../base/values.js";
import type { Execution, Question } from "../../questions/types.js";
import { digestOf } from "../asking.js";
import { isApproved } from "../call-question.js";
import { explainExecution } from "../run-once.js";
import type { Approvals, GatewayHub } from "./approvals.js";
import type { ApprovedCalls } from "./approved-calls.js";
import {
  capabilitiesOf,
  type Exchange,
  type Fields,
  fieldsOf,
  type Handler,
  invalidParams,
  isModern,
  type Message,
  type Reply,
  replyTo,
  requestLike,
  resultOf,
  toolError,
  unattended,
  without,
} from "./protocol.js";
import { findTool } from "./tools.js";

export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";
const PREFIX = "handraise-";
const POLL_MS = 2000;
/** A poll that starts a call waits this long for it, to save another poll. */
const QUICK_MS = 1000;

export function takesTasks(request: Message): boolean {
  if (!isModern(request)) return request.params?.task !== undefined;
  return TASKS_EXTENSION in fieldsOf(capabilitiesOf(request).extensions);
}

export function isOurTask({ method, params }: Message): boolean {
  return method.startsWith("tasks/") && String(params?.taskId).startsWith(PREFIX);
}

interface Running {
  call: Message;
  stop: AbortController;
  round: Promise<unknown>;
  /** The server's result, while it needs input. */
  needs?: Fields;
  responses?: Fields;
}

type State = { status: "working" | "cancelled" | "input_required"; more?: Fields } | { status: "ended"; reply: Reply };

/** A task is a view of a question, so it outlives the process. The first poll after an approval makes the call. */
export class Tasks {
  private readonly running = new Map<string, Running>();

  constructor(
    private readonly hub: GatewayHub,
    private readonly approvals: Approvals,
    private readonly calls: ApprovedCalls,
  ) {}

  create(request: Message, question: Question): Reply {
    const task = describe(request, question, "working");
    return { result: isModern(request) ? { resultType: "task", ...task } : { task } };
  }

  async handle(request: Message, exchange: Exchange, upstream: Handler): Promise<Reply> {
    const { method, params = {} } = request;
    const question = await this.find(String(params.taskId).slice(PREFIX.length));
    if (!question) return invalidParams("Task not found");
    const { id } = question;
    if (method === "tasks/cancel") await this.cancel(question);
    if (method === "tasks/update") this.update(id, fieldsOf(params.inputResponses));
    const mayStart = method === "tasks/get" || method === "tasks/result";
    let state = await this.stateOf(id, request, mayStart ? upstream : undefined, exchange);
    while (method === "tasks/result" && state.status === "working") {
      await sleep(QUICK_MS / 2, undefined, { signal: exchange.signal });
      state = await this.stateOf(id, request, upstream, exchange);
    }
    const own = state.status === "ended" ? serversTaskIn(state.reply) : undefined;
    if (own !== undefined) {
      const reply = await upstream({ ...request, params: { ...params, taskId: own } }, exchange);
      return "taskId" in resultOf(reply) ? { result: { ...resultOf(reply), taskId: params.taskId } } : reply;
    }
    if (method === "tasks/result") {
      if (state.status !== "ended") return invalidParams("The task was cancelled.");
      const _meta = { ...fieldsOf(resultOf(state.reply)._meta), [RELATED_TASK_META_KEY]: { taskId: params.taskId } };
      return "error" in state.reply ? state.reply : { result: { ...state.reply.result, _meta } };
    }
    if (isModern(request) && method !== "tasks/get") return replyTo(request, {});
    if (state.status !== "ended")
      return replyTo(request, { ...describe(request, question, state.status), ...state.more });
    const task = describe(request, question, "error" in state.reply ? "failed" : "completed");
    return replyTo(request, isModern(request) ? { ...task, ...state.reply } : task);
  }

  async drained(): Promise<void> {
    await Promise.allSettled([...this.running.values()].map(({ round }) => round));
  }

  private async find(id: string): Promise<Question | undefined> {
    const question = await this.hub.questions.get(id).catch((error) => {
      if (!isHandraiseError(error) || !/^(not_found|ambiguous_id|invalid_input)$/.test(error.code)) throw error;
    });
    return question?.id === id && this.approvals.isOurs(question) ? question : undefined;
  }

  private async stateOf(id: string, poll: Message, upstream: Handler | undefined, exchange: Exchange): Promise<State> {
    const ended = (text: string): State => ({ status: "ended", reply: toolError(poll, text) });
    if ((await this.hub.questions.get(id)).status === "open") return { status: "working" };
    // Only this gives the arguments and the result without their masks.
    const question = await this.hub.waitFor(id);
    const { execution } = question;
    if (question.status === "withdrawn") return { status: "cancelled" };
    if (!isApproved(question)) return ended(`The call did not run. ${refusalOf(question)}`);
    if (!execution && upstream) {
      const tool = await findTool(upstream, poll, String(question.metadata.tool), exchange.signal);
      if (digestOf(tool) !== question.metadata.grantScope) {
        return ended("The call did not run, because the tool changed after it was put to a person. Call it again.");
      }
      await endsWithin(this.start(question, tool, poll, exchange, upstream), QUICK_MS);
      return this.stateOf(id, poll, undefined, exchange);
    }
    if (execution && execution.status !== "running") {
      this.running.delete(id);
      if (execution.status === "unknown") this.approvals.told.add(id);
      return execution.result === NOT_STARTED
        ? { status: "cancelled" }
        : { status: "ended", reply: replyOf(poll, execution) };
    }
    const needs = this.running.get(id)?.needs;
    return needs ? { status: "input_required", more: { inputRequests: needs.inputRequests } } : { status: "working" };
  }

  private start(
    question: Question,
    tool: Fields,
    poll: Message,
    exchange: Exchange,
    upstream: Handler,
  ): Promise<unknown> {
    const known = this.running.get(question.id);
    if (known) return known.round;
    const asTask = !isModern(poll) && fieldsOf(tool.execution).taskSupport === "required";
    const params = {
      name: question.metadata.tool,
      arguments: toPlainJson(question.content),
      ...(asTask && { task: {} }),
    };
    const call = requestLike(poll, "tools/call", params);
    const running: Running = { call, stop: new AbortController(), round: Promise.resolve() };
    this.running.set(question.id, running);
    const background = { ...unattended(running.stop.signal), request: exchange.request };
    return this.follow(
      question.id,
      running,
      this.calls.run({ question, request: call, tool, upstream, isTask: true }, background),
    );
  }

  private follow(id: string, running: Running, round: Promise<Reply | Execution>): Promise<unknown> {
    running.round = round.then(
      (reply) => {
        const result = "status" in reply ? {} : resultOf(reply);
        if (result.resultType !== "input_required") return void this.running.delete(id);
        running.needs = result;
        running.responses = {};
        this.update(id, {});
      },
      // The approval was not spent, so the next poll tries again.
      () => this.running.delete(id),
    );
    return running.round;
  }

  /** The call goes on once all that the server asked for has come. */
  private update(id: string, responses: Fields): void {
    const running = this.running.get(id);
    if (!running?.needs) return;
    const { requestState, inputRequests } = running.needs;
    running.responses = { ...running.responses, ...responses };
    running.needs.inputRequests = without(fieldsOf(inputRequests), ...Object.keys(responses));
    if (Object.keys(fieldsOf(running.needs.inputRequests)).length > 0) return;
    running.needs = undefined;
    const params = { ...running.call.params, requestState, inputResponses: running.responses };
    void this.follow(id, running, this.calls.resume({ ...running.call, params }, unattended(running.stop.signal)));
  }

  /** An approval that came first is used up, so that nothing can run on it later. */
  private async cancel({ id }: Question): Promise<void> {
    this.running.get(id)?.stop.abort();
    await this.hub.withdraw(id, { by: "gateway", reason: "The client cancelled its task." }).catch(async (error) => {
      if (!isHandraiseError(error, "already_settled")) throw error;
      if (!isApproved(await this.hub.questions.get(id))) return;
      const { claim } = await this.hub.questions.spend(id);
      if (claim) await this.hub.questions.report(id, { claim, status: "failed", result: NOT_STARTED });
    });
  }
}

const NOT_STARTED = "The client cancelled its task, and the call was never sent.";

function describe(request: Message, question: Question, status: string): Fields {
  const { id, createdAt, settledAt, execution } = question;
  return {
    taskId: PREFIX + id,
    status,
    ...(question.status === "open" && status === "working" && { statusMessage: "Waiting for a person's approval." }),
    createdAt,
    lastUpdatedAt: execution?.endedAt ?? settledAt ?? createdAt,
    ...(isModern(request) ? { ttlMs: null, pollIntervalMs: POLL_MS } : { ttl: null, pollInterval: POLL_MS }),
  };
}

function replyOf(poll: Message, execution: Execution): Reply {
  const { result } = execution;
  if (typeof result !== "object" || result === null) return toolError(poll, explainExecution(execution));
  return "error" in result && !("content" in result) ? (result as Reply) : replyTo(poll, fieldsOf(result));
}

/** The server may answer the approved call with a task of its own, which ours then stands for. */
function serversTaskIn(reply: Reply): unknown {
  const result = resultOf(reply);
  return result.resultType === "task" ? result.taskId : fieldsOf(result.task).taskId;
}
