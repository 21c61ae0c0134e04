import { setTimeout as sleep } from "node:timers/promises";
import {
  type BaseCheckpointSaver,
  Command,
  type LangGraphRunnableConfig,
  type StateSnapshot,
} from "@langchain/langgraph";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { checkName } from "../../base/options.js";
import type { JsonSchema } from "../../base/schemas.js";
import type { Question } from "../../questions/types.js";
import { type AskingHub, longestWait, settle, type Waiting } from "../asking.js";
import { type ApprovedCall, spendingOnce } from "./approved-calls.js";
import { checkLending, LENT_SAVER } from "./guarded-saver.js";
import { consultOn, type GraphQuestions } from "./interrupts.js";
import { type Entry, ThreadLog } from "./thread-log.js";

const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 1000;
/** Faults that no answer can mend. */
const DEAD_ENDS = ["loop_limit", "question_expired", "question_withdrawn"] as const;

/** A compiled graph, an entrypoint, or an agent from LangChain's `createAgent`. */
export interface Graph<Input = never> {
  checkpointer?: BaseCheckpointSaver | boolean | undefined;
  invoke(input: Input, config: never): Promise<unknown>;
  getState(config: never): Promise<StateSnapshot>;
}

export interface ThreadConfig extends Partial<LangGraphRunnableConfig>, Pick<Waiting, "wait"> {}

export interface ThreadResult<Values> {
  thread: string;
  /** `running`: another caller has the thread, and will take it to its next pause. */
  status: "completed" | "waiting" | "running";
  /** The graph's state. */
  values: Values;
  /** The open ones. */
  questions: Question[];
}

export interface Setting {
  hub: AskingHub;
  graph: Graph<unknown>;
  saver: BaseCheckpointSaver;
  name: string;
  questions: GraphQuestions;
}

/** One caller's attempt to move a thread on. The thread is held only while the graph runs, never while people think. */
export class Thread<Values> {
  private readonly log: ThreadLog;
  private readonly config: Partial<LangGraphRunnableConfig>;
  private readonly waiting: Waiting;

  constructor(
    private readonly setting: Setting,
    { wait, ...config }: ThreadConfig = {},
  ) {
    const thread = checkName(config.configurable?.thread_id, "configurable.thread_id", "invalid_config");
    if ("interruptBefore" in config || "interruptAfter" in config) throw breakpointsRefused();
    if (config.configurable?.checkpoint_id !== undefined) {
      const message = "Resuming from an earlier checkpoint would use its answers again. Leave checkpoint_id out.";
      throw new HandraiseError("invalid_config", message);
    }
    this.log = new ThreadLog(setting.saver, setting.name, thread);
    this.config = config;
    this.waiting = { wait, signal: config.signal };
    longestWait(this.waiting);
  }

  async start(input: unknown): Promise<ThreadResult<Values>> {
    const { entry, state } = await this.look();
    const mayStart = !this.log.isBusy(entry) && (state.tasks.length === 0 || entry.state === "failed");
    if (mayStart && (await this.run(entry, input))) return this.resume();
    throw new HandraiseError(
      "wrong_status",
      `The thread "${this.log.thread}" is unfinished, and new input would discard its questions. Resume it first.`,
    );
  }

  async resume(): Promise<ThreadResult<Values>> {
    for (;;) {
      const { entry, state } = await this.lookOnceFree();
      const result = (status: ThreadResult<Values>["status"], questions: Question[] = []): ThreadResult<Values> => ({
        thread: this.log.thread,
        status,
        values: state.values,
        questions,
      });
      if (this.log.isBusy(entry)) return result("running");
      if (state.createdAt === undefined) await this.refuseUnknown(entry);
      // After a crash or a failure the checkpoint may list interrupts that were already answered, and LangGraph would
      // give an answer that is sent twice to the node's next interrupt. Running on without one brings it up to date.
      const failedWithoutUs = entry.number === 0 && state.tasks.some(({ error }) => error);
      if (entry.state !== "rest" || failedWithoutUs) {
        await this.run(entry, null);
        continue;
      }
      if (state.tasks.length === 0) return result("completed");
      if (entry.number === 0) await this.log.mark(false);
      const answers = await this.consult(state).catch(async (error: unknown) => {
        // On record as a failure, so that the thread takes a new message.
        if (DEAD_ENDS.some((code) => isHandraiseError(error, code)))
          await this.log.hold(entry, () => Promise.reject(error));
        throw error;
      });
      if (Array.isArray(answers)) return result("waiting", answers);
      await this.run(entry, answers.command, answers.approved);
    }
  }

  /** The command that resumes the thread, or the questions that are still open. */
  private async consult({
    tasks,
    values,
  }: StateSnapshot): Promise<{ command: Command; approved: ApprovedCall[] } | Question[]> {
    const { hub, name, questions } = this.setting;
    const pauses = tasks.flatMap((task) =>
      task.interrupts.map(({ id, value, ...rest }) => {
        const place = { framework: "langgraph", conversation: this.log.thread, identity: [name, id, value] };
        const responseSchema = (rest as { response_schema?: JsonSchema }).response_schema;
        return { id, ...consultOn(hub, name, { place, node: task.name, value, responseSchema, values }, questions) };
      }),
    );
    if (pauses.length === 0 || pauses.some(({ id }) => id === undefined)) throw breakpointsRefused();
    const works = pauses.flatMap((pause) => pause.works);
    const settled = await settle(hub, works, this.waiting);
    if (settled.open) return settled.open;
    const resume: Record<string, unknown> = {};
    const approved: ApprovedCall[] = [];
    for (const { id, works, resumeWith, approvedIn } of pauses) {
      const results = settled.results.splice(0, works.length);
      resume[id as string] = await resumeWith(results);
      approved.push(...(approvedIn?.(results) ?? []));
    }
    return { command: new Command({ resume }), approved };
  }

  /** False where someone else has had the thread since `seen`, and so has used the answers. */
  private async run(seen: Entry, input: unknown, approved: ApprovedCall[] = []): Promise<boolean> {
    await checkLending(this.setting.saver, (lent) => this.state({ [LENT_SAVER]: lent }));
    return this.log.hold(seen, async (lost) => {
      const calls = input === null ? await this.log.approvedCalls() : approved;
      await this.log.mark(false, calls);
      const spending = calls.length > 0 && { callbacks: spendingOnce(this.setting.hub, calls, this.config.callbacks) };
      const signal = this.config.signal ? AbortSignal.any([this.config.signal, lost]) : lost;
      const configurable = { ...this.config.configurable, [LENT_SAVER]: this.log.fenced() };
      // By default LangGraph starts a step before the last one is stored, and a crash then repeats both.
      await this.setting.graph.invoke(input, {
        ...this.config,
        ...spending,
        configurable,
        signal,
        durability: "sync",
      } as never);
      if ((await this.state()).tasks.length === 0) await this.log.mark(true);
    });
  }

  private state(more?: object): Promise<StateSnapshot> {
    return this.setting.graph.getState({ configurable: { ...this.config.configurable, ...more } } as never);
  }

  /** The state, and the log's entry that was the last both before and after it was read. */
  private async look(): Promise<{ entry: Entry; state: StateSnapshot }> {
    for (let entry = await this.log.last(); ; ) {
      const state = await this.state();
      const after = await this.log.last();
      if (after.number === entry.number) return { entry, state };
      entry = after;
    }
  }

  private async lookOnceFree(): Promise<{ entry: Entry; state: StateSnapshot }> {
    const end = Date.now() + (longestWait(this.waiting) ?? Number.POSITIVE_INFINITY);
    for (let pause = FIRST_PAUSE_MS; Date.now() < end; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      if (this.waiting.signal?.aborted) {
        throw new HandraiseError("aborted", `The wait for the thread "${this.log.thread}" was aborted.`);
      }
      if (this.log.isBusy(await this.log.last())) await sleep(pause);
      else {
        const seen = await this.look();
        if (!this.log.isBusy(seen.entry)) return seen;
      }
    }
    return this.look();
  }

  /** A process may have died between taking a new thread and storing its input. */
  private async refuseUnknown(entry: Entry): Promise<never> {
    if (entry.state !== "rest") await this.log.hold(entry, () => this.log.mark(true));
    throw new HandraiseError("not_found", `There is no thread "${this.log.thread}". Start it with invoke.`);
  }
}

export function breakpointsRefused(): HandraiseError {
  return new HandraiseError(
    "unsupported",
    "The graph stops without an interrupt, as with interruptBefore or interruptAfter. Such a stop cannot carry a " +
      "refusal, and recovery would pass it unasked. Call askHuman() or interrupt() in the node instead.",
  );
}
