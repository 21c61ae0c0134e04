import { refusalOf } from "../../agents/approval.js";
import { isHandraiseError, messageOf } from "../../base/errors.js";
import { roundingIn } from "../../base/exact-json.js";
import { isRecord } from "../../base/options.js";
import { type SpanOptions, traced } from "../../base/tracing.js";
import type { Execution, Question } from "../../questions/types.js";
import { digestOf } from "../asking.js";
import { isApproved } from "../call-question.js";
import { explainExecution } from "../run-once.js";
import { Approvals, type GatewayHub, isAutomatic } from "./approvals.js";
import { ApprovedCalls, UNKNOWN_OUTCOME } from "./approved-calls.js";
import type { GatewaySettings } from "./options.js";
import {
  type Exchange,
  fieldsOf,
  type Handler,
  invalidParams,
  isModern,
  type Message,
  metaOf,
  NO_SUCH_METHOD,
  type Reply,
  toolError,
} from "./protocol.js";
import { isOurTask, TASKS_EXTENSION, Tasks, takesTasks } from "./tasks.js";
import { findTool } from "./tools.js";

const PROGRESS_EVERY_MS = 5000;
/** Progress must rise, and the server's own follows ours, so ours stays below any that it is likely to send. */
const PROGRESS_STEP = 1e-6;
/** Even with no time to wait, there is time to spend an approval. */
const SHORTEST_CLAIM_MS = 1000;

/** Some servers read names without regard to case, and would take these for what the gate never saw. */
export function resemblesCall(method: string): boolean {
  return fold(method) === "TOOLS/CALL";
}

function fold(name: string): string {
  return name.trim().normalize("NFKC").toUpperCase();
}

/** MCP carries the caller's trace in `_meta`. Without it, that of the HTTP request applies. */
function spanOf({ params = {} }: Message): SpanOptions {
  const { traceparent, tracestate } = fieldsOf(params._meta);
  const tool = String(params.name).slice(0, 128);
  const state = typeof tracestate === "string" ? tracestate : undefined;
  return {
    name: `tools/call ${tool}`,
    parent: typeof traceparent === "string" ? { traceparent, tracestate: state } : undefined,
    attributes: { "mcp.method.name": "tools/call", "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool },
  };
}

/** Puts one caller's tool calls to the rules and to people, and passes on every other request. */
export class Gate {
  private readonly approvals: Approvals;
  private readonly calls: ApprovedCalls;
  private readonly tasks: Tasks;

  constructor(
    private readonly hub: GatewayHub,
    readonly settings: GatewaySettings,
  ) {
    this.approvals = new Approvals(hub, settings);
    this.calls = new ApprovedCalls(hub, this.approvals, settings.useWithin);
    this.tasks = new Tasks(hub, this.approvals, this.calls);
  }

  async handle(request: Message, exchange: Exchange, upstream: Handler): Promise<Reply> {
    const { method } = request;
    if (method === "tools/call")
      return traced(
        () => spanOf(request),
        () => this.call(request, exchange, upstream),
      );
    if (resemblesCall(method)) return NO_SUCH_METHOD;
    if (isOurTask(request)) return this.tasks.handle(request, exchange, upstream);
    const reply = await upstream(request, exchange);
    if (method !== "server/discover" || "error" in reply) return reply;
    const capabilities = fieldsOf(reply.result.capabilities);
    const extensions = { [TASKS_EXTENSION]: {}, ...fieldsOf(capabilities.extensions) };
    return { result: { ...reply.result, capabilities: { ...capabilities, extensions } } };
  }

  /** Call it once the upstream is closed. It records the calls that were cut off. */
  async close(): Promise<void> {
    await this.tasks.drained();
    await this.calls.close();
  }

  private async call(request: Message, exchange: Exchange, upstream: Handler): Promise<Reply> {
    const { params = {} } = request;
    const { name, requestState } = params;
    const args = params.arguments ?? {};
    const others = Object.keys(params).filter((key) => key !== "name" && key !== "arguments");
    if (typeof name !== "string" || !isRecord(args) || others.some((key) => /^(NAME|ARGUMENTS)$/.test(fold(key)))) {
      return invalidParams('A tool call needs one "name", as text, and its "arguments" as one object.');
    }
    if (requestState !== undefined) return this.calls.resume(request, exchange);
    const loss = roundingIn(args);
    if (loss) return toolError(request, `The call did not run. ${loss}`);
    try {
      return await this.decide(request, name, args, exchange, upstream);
    } catch (error) {
      if (!isHandraiseError(error)) throw error;
      return toolError(request, `The call did not run, because no approval could be had. ${messageOf(error)}`);
    }
  }

  private async decide(
    request: Message,
    name: string,
    args: Record<string, unknown>,
    exchange: Exchange,
    upstream: Handler,
  ): Promise<Reply> {
    const until = Date.now() + this.settings.maxWait;
    const progress = new HeldProgress(request, exchange);
    for (;;) {
      const tool = await findTool(upstream, request, name, exchange.signal);
      let question = await this.approvals.questionFor({ name, args, tool });
      // A legacy client that asks for a task can read no other result.
      const needsTask = isModern(request) ? question.status === "open" : !isApproved(question);
      if (needsTask && takesTasks(request)) return this.tasks.create(request, question);
      if (question.status === "open") {
        question = await progress.during(this.waitFor(question, until, exchange.signal));
        if (question.status === "open") return toolError(request, pendingText(question));
        const now = isApproved(question) ? await findTool(upstream, request, name, exchange.signal) : tool;
        if (digestOf(now) !== digestOf(tool)) continue;
      }
      if (!isApproved(question)) return toolError(request, `The call did not run. ${refusalOf(question)}`);
      if (isAutomatic(question) && this.approvals.running.has(question.id)) continue;

      const late = AbortSignal.timeout(Math.max(until - Date.now(), SHORTEST_CLAIM_MS));
      const ran = await this.calls
        .run({ question, request, tool, upstream }, progress.exchange, AbortSignal.any([late, exchange.signal]))
        .catch((error): Reply => {
          if (isHandraiseError(error, "aborted")) return toolError(request, UNKNOWN_OUTCOME);
          throw error;
        });
      if (!("status" in ran)) return ran;
      const text = this.explainSpent(question, ran);
      if (text) return toolError(request, text);
    }
  }

  /** Undefined where this call is owed a question of its own. */
  private explainSpent(question: Question, execution: Execution): string | undefined {
    if (execution.status === "unknown") this.approvals.told.add(question.id);
    else if (execution.status === "lapsed" || isAutomatic(question)) return undefined;
    return explainExecution(execution);
  }

  private async waitFor(question: Question, until: number, signal: AbortSignal): Promise<Question> {
    try {
      return await this.hub.waitFor(question.id, { timeout: Math.max(until - Date.now(), 0), signal });
    } catch (error) {
      if (!isHandraiseError(error, "timeout")) throw error;
      return question;
    }
  }
}

function pendingText({ id }: Question): string {
  return (
    `The call has not run: it is pending, and still waiting for a person's approval (question ${id}). ` +
    "Make exactly the same call again to go on waiting. Nobody is asked twice, and it runs once it is approved."
  );
}

/** Tells a client that asked for progress that its call is being held. */
class HeldProgress {
  /** The exchange for the call itself. It leaves out progress that is not above ours. */
  readonly exchange: Exchange;
  private progress = 0;

  constructor(
    private readonly request: Message,
    private readonly client: Exchange,
  ) {
    const isBehind = ({ method, params }: Message): boolean =>
      method === "notifications/progress" && this.progress > 0 && Number(params?.progress) <= this.progress;
    this.exchange = { ...client, notify: (message) => isBehind(message) || client.notify(message) };
  }

  async during<T>(wait: Promise<T>): Promise<T> {
    const { progressToken } = metaOf(this.request);
    if (progressToken === undefined) return wait;
    const tell = (): void => {
      this.progress += PROGRESS_STEP;
      const params = { progressToken, progress: this.progress, message: "Waiting for a person's approval." };
      this.client.notify({ method: "notifications/progress", params });
    };
    tell();
    const timer = setInterval(tell, PROGRESS_EVERY_MS);
    return wait.finally(() => clearInterval(timer));
  }
}
