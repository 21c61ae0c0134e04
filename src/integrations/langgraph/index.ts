import { HandraiseError } from "../../base/errors.js";
import { checkName, refuseUnknownKeys } from "../../base/options.js";
import type { AskingHub } from "../asking.js";
import { checkGraphQuestions, type GraphQuestions } from "./interrupts.js";
import {
  breakpointsRefused,
  type Graph,
  type Setting,
  Thread,
  type ThreadConfig,
  type ThreadResult,
} from "./thread.js";
import { ThreadLog } from "./thread-log.js";

export type { HumanAnswer } from "../human-answer.js";
export type { ToolQuestion } from "../tool-questions.js";
export { askHuman } from "./ask-human.js";
export type { ThreadResult } from "./thread.js";

interface GraphOptions extends GraphQuestions {
  /** Tells this graph's threads from those of others in the same checkpointer, and begins its questions' kinds. */
  name: string;
}

export interface ReviewedGraph<Input, Values> {
  /** Starts a thread, or its next turn. */
  invoke(input: Input, config: ThreadConfig): Promise<ThreadResult<Values>>;
  /** Continues a thread as far as its answers allow. Any process may call it, at any time, and more than once. */
  resume(config: ThreadConfig): Promise<ThreadResult<Values>>;
  /** Resumes each unfinished thread in turn, without waiting for people. A failure stops only its own thread. */
  resumeAll(
    config?: Omit<ThreadConfig, "wait">,
  ): Promise<Array<ThreadResult<Values> | { thread: string; status: "failed"; error: unknown }>>;
}

/** What tells of static breakpoints. An agent from `createAgent` has them on its `graph`. */
interface Breakpoints {
  graph?: Breakpoints;
  interruptBefore?: string | readonly string[];
  interruptAfter?: string | readonly string[];
  getSubgraphs?(namespace: undefined, recurse: true): Iterable<[string, Breakpoints]>;
}

/**
 * Turns a graph's interrupts into questions, and resumes each thread once.
 *
 * @example
 * const reviewed = withQuestions(hub, graph, { name: "article" });
 * const { status, values } = await reviewed.invoke({ topic: "tides" }, { configurable: { thread_id: "t1" } });
 */
export function withQuestions<Given extends Graph>(
  hub: AskingHub,
  graph: Given,
  options: GraphOptions,
): ReviewedGraph<Parameters<Given["invoke"]>[0], Awaited<ReturnType<Given["invoke"]>>> {
  refuseUnknownKeys(options, ["name", "ask", "perTool", "perNode"], "withQuestions()", "invalid_config");
  const name = checkName(options.name, "name", "invalid_config");
  checkGraphQuestions(options);
  const saver = graph?.checkpointer;
  if (typeof saver !== "object") {
    throw new HandraiseError("invalid_config", "A graph needs a checkpointer to pause. Use compile({ checkpointer }).");
  }
  refuseBreakpoints(graph as Breakpoints);
  const setting: Setting = { hub, graph: graph as Graph<unknown>, saver, name, questions: options };
  type Values = Awaited<ReturnType<Given["invoke"]>>;
  const resume = async (config: ThreadConfig): Promise<ThreadResult<Values>> =>
    new Thread<Values>(setting, config).resume();
  return {
    invoke: async (input, config) =>
      input == null ? resume(config) : new Thread<Values>(setting, config).start(input),
    resume,
    async resumeAll(config = {}) {
      const results = [];
      for (const thread of await ThreadLog.unfinished(saver, name)) {
        const configurable = { ...config.configurable, thread_id: thread };
        const failed = (error: unknown): { thread: string; status: "failed"; error: unknown } => ({
          thread,
          status: "failed",
          error,
        });
        results.push(await resume({ ...config, configurable, wait: false }).catch(failed));
      }
      return results;
    },
  };
}

function refuseBreakpoints(given: Breakpoints): void {
  const top = given.graph ?? given;
  const graphs = [top, ...[...(top.getSubgraphs?.(undefined, true) ?? [])].map(([, subgraph]) => subgraph)];
  if (graphs.some((graph) => graph.interruptBefore?.length || graph.interruptAfter?.length)) throw breakpointsRefused();
}
