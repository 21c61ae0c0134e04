import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { isRecord, type Mapping } from "../../base/options.js";
import { type Document, describePath, mapScalars, type Path, pathKey, valueAt } from "../../documents/document.js";
import { compileExpression, type Declarations, type Expression, type Scope } from "../../expressions/expression.js";
import { asText, compileTemplate, type Render, unwrapExpression } from "../../expressions/template.js";
import { NOW, REVIEWS } from "../../expressions/translate.js";
import { internalsOf } from "../../flows/step-services.js";
import type { Feedback, StepContext } from "../../runs/step-context.js";
import type { PythonReply, PythonRequest } from "../code/python.js";
import type { FlowLoader } from "./flow-loader.js";

/** Inside `each`, the context also carries the item. */
export type ActionContext = StepContext & { readonly item?: unknown };
export type ActionFunction = (context: ActionContext) => Promise<unknown>;

/** What the steps of one flow have in common. */
export interface FlowInfo {
  readonly steps: readonly string[];
  readonly agentSteps: readonly string[];
  /** The steps whose gate has outcomes. */
  readonly gates: readonly string[];
  readonly decimals: Set<string>;
  readonly hasTypedState: boolean;
}

const FEEDBACK_KEYS = [
  ...["output", "feedback", "outcome", "status", "timestamp", "step", "metadata"],
  ...["by", "source", "data", "edited", "attachments", "questionId", "method_name"],
];

/** Compiles the expressions of one action or gate, and gives them their values when it runs. */
export class StepCompiler {
  readonly #declarations: Declarations;

  constructor(
    readonly loader: FlowLoader,
    readonly info: FlowInfo,
    readonly extra: { readonly roots?: readonly string[]; readonly outputs?: readonly string[] } = {},
  ) {
    const ours = loader.isCrewAi ? [] : ["input"];
    this.#declarations = {
      roots: ["state", "outputs", ...ours, "last_feedback", "feedback_history", ...(extra.roots ?? [])],
      keys: { outputs: [...info.steps, ...(extra.outputs ?? [])], last_feedback: FEEDBACK_KEYS },
      used: new Set(),
      decimals: info.decimals,
      hasAgents: info.agentSteps.length > 0,
      gates: info.gates.filter((step) => !extra.outputs?.includes(step)),
      hasClock: true,
    };
  }

  /** A compiler whose expressions can also read these variables, and these keys of `outputs`. */
  with(roots: readonly string[], outputs: readonly string[] = []): StepCompiler {
    return new StepCompiler(this.loader, this.info, {
      roots: [...(this.extra.roots ?? []), ...roots],
      outputs: [...(this.extra.outputs ?? []), ...outputs],
    });
  }

  /** A compiler for another file of the same flow. */
  within(document: Document): StepCompiler {
    return new StepCompiler(this.loader.within(document), this.info, this.extra);
  }

  expression(path: Path, text: string): Expression | undefined {
    return this.#compile(path, () => compileExpression(unwrapExpression(text), this.#declarations));
  }

  /** Fills in `${...}` in the text at any depth of `value`. */
  template<T>(path: Path, value: T): Render<T> {
    const renderers = new Map<string, Render | undefined>();
    mapScalars(value, (text, at) => {
      if (typeof text !== "string" || !text.includes("${")) return;
      renderers.set(
        pathKey(at),
        this.#compile([...path, ...at], () => compileTemplate(text, this.#declarations)),
      );
    });
    const fill = (scope: Scope, scalar: unknown, at: Path): unknown => {
      const render = typeof scalar === "string" ? renderers.get(pathKey(at)) : undefined;
      return render ? render(scope) : scalar;
    };
    return (scope) => mapScalars(value, (scalar, at) => fill(scope, scalar, at)) as T;
  }

  /** A template whose result is always text. */
  text(path: Path, text: string): Render<string> {
    const render = this.template<unknown>(path, text);
    return (scope) => asText(render(scope));
  }

  /**
   * A template of question options. An expression with an empty result fails, since an empty `to` would mean anybody.
   */
  options<T extends object>(path: Path, options: T): Render<T> {
    const render = this.template(path, options);
    return (scope) => {
      const filled = render(scope);
      mapScalars(options, (written, at) => {
        if (written === null || (valueAt(filled, at) ?? "") !== "") return;
        throw new HandraiseError(
          "expression_failed",
          `"${describePath(at)}: ${written}" gave nothing, so nobody was asked.`,
        );
      });
      return filled;
    };
  }

  async scope(context: ActionContext, more: Mapping = {}): Promise<Scope> {
    const { state, outputs, input, item, lastFeedback } = context;
    const { used } = this.#declarations;
    const history = used.has("feedback_history") || used.has(REVIEWS) ? await context.feedbackHistory() : [];
    const hidden = {
      [REVIEWS]: used.has(REVIEWS) && this.#reviewsIn(history),
      [NOW]: used.has(NOW) && new Date(internalsOf(context).services.foundation.clock.now()),
    };
    return { state, outputs, input, item, last_feedback: lastFeedback, feedback_history: history, ...hidden, ...more };
  }

  /** The latest review of each gate. Outside a CrewAI file, a draft's own field of the same name comes first. */
  #reviewsIn(history: readonly Feedback[]): Mapping {
    const own = ({ output }: Feedback): Mapping => (!this.loader.isCrewAi && isRecord(output) ? output : {});
    return Object.fromEntries(history.map((review) => [review.step, { ...review, ...own(review) }]));
  }

  /** Runs Python with a view of the run, and applies the changes that it made to the state. */
  async python(context: ActionContext, request: PythonRequest): Promise<PythonReply> {
    const { state, outputs, input = null, item = null, lastFeedback = null } = context;
    const flow = {
      ...{ name: context.flow, flow_id: context.runId, idempotency_key: context.idempotencyKey },
      ...{ state, outputs: { ...outputs }, input, item },
      last_human_feedback: lastFeedback,
      human_feedback_history: await context.feedbackHistory(),
    };
    const { hasTypedState: typedState, agentSteps, gates } = this.info;
    const reply = await this.loader.python.run({ ...request, flow, typedState, agentSteps, gates }, context.signal);
    applyChanges(state, reply);
    return reply;
  }

  #compile<T>(path: Path, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!isHandraiseError(error)) throw error;
      return this.loader.report(path, error.message);
    }
  }
}

export function applyChanges(state: Mapping, { changed = {}, removed = [] }: PythonReply): void {
  for (const [key, value] of Object.entries(changed)) if (key !== "__proto__") state[key] = value;
  for (const key of removed) delete state[key];
}
