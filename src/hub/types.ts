import type { Clock } from "../base/clock.js";
import type { Duration } from "../base/duration.js";
import type { Limits } from "../base/limits.js";
import type { Logger } from "../base/logger.js";
import type { WaitOptions } from "../base/waiting.js";
import type { Channels } from "../channels/channel-service.js";
import type { ChannelOptions } from "../channels/options.js";
import type { DeliveryRecord } from "../delivery/outbox.js";
import type { EraseRequest, Erasure } from "../erasure/types.js";
import type { Flow } from "../flows/flow.js";
import type { AutopilotApi } from "../learning/autopilot/types.js";
import type { Lessons } from "../learning/lessons/lessons.js";
import type { LessonSettings } from "../learning/lessons/types.js";
import type { ModelApprovals } from "../models/read-reply.js";
import type { EmbedderRef, ModelRef } from "../models/types.js";
import type { People, RoutingSettings } from "../people/types.js";
import type { AttachmentFile } from "../questions/attachments.js";
import type { ExecutionReport, Spending, SpendOptions } from "../questions/executions.js";
import type { Actor } from "../questions/handling.js";
import type {
  AnswerInput,
  AnswerResult,
  Comment,
  Execution,
  Question,
  QuestionFilter,
  QuestionInput,
} from "../questions/types.js";
import type { Reading } from "../replies/built-in-reader.js";
import type { GrantsApi, OversightApi, RulesApi } from "../rules/types.js";
import type { FlowsApi } from "../runs/paused-flows.js";
import type { HistoryEntry, HubEvents, Run, RunFilter, StartOptions } from "../runs/types.js";
import type { ReadStats } from "../stats/types.js";
import type { JobMode } from "../store/jobs.js";
import type { Page } from "../store/paging.js";
import type { AuditApi } from "./audit.js";

export interface HubOptions extends ChannelOptions {
  /** A file, a `postgres://` address or `":memory:"`. Default: `HANDRAISE_STORE`, else `.handraise/handraise.db`. */
  store?: string;
  /** The flows whose runs this hub continues. `start` adds its flow. */
  flows?: ReadonlyArray<Flow<unknown>>;
  model?: ModelRef;
  /** With `confirm`, a person has to confirm an approval that only a model sees in their reply. Default: `accept`. */
  modelApprovals?: ModelApprovals;
  embedder?: EmbedderRef;
  lessons?: LessonSettings;
  routing?: RoutingSettings;
  clock?: Clock;
  limits?: Partial<Limits>;
  /** Default: warnings and errors go to standard error. */
  logger?: Logger;
  /** Which background work this hub does. Default: `all`. */
  jobs?: JobMode;
  /** How many jobs it takes at once for each flow, each channel and each kind of timer. Default 100. */
  concurrency?: number;
  /** Whether it continues runs of flow files that are not in `flows`, by loading them. Default true. */
  restoreFlows?: boolean;
  /** Permits the inline scripts of such files, for runs that were started without that permission. */
  allowCode?: boolean;
}

export interface QuestionsApi {
  /** Here and everywhere, the start of an id will do. Sensitive fields are masked. */
  get(id: string): Promise<Question>;
  list(filter?: QuestionFilter): Promise<Page<Question>>;
  history(id: string): Promise<HistoryEntry[]>;
  deliveries(id: string): Promise<DeliveryRecord[]>;
  /** How a reply would be read. Nothing is kept. */
  preview(id: string, text: string): Promise<Reading>;
  /** The question without its masks, for someone who may answer it. Each look is on record. */
  reveal(id: string, actor: Actor): Promise<Question>;
  claim(id: string, actor: Actor): Promise<Question>;
  release(id: string, actor: Actor): Promise<Question>;
  decline(id: string, actor: Actor & { note?: string }): Promise<Question>;
  handOver(id: string, actor: Actor & { to: string; from?: string; note?: string }): Promise<Question>;
  /** Asks back, or with `role: "asker"` replies, without deciding. */
  comment(id: string, comment: { by: string; text: string; role?: Comment["role"] }): Promise<Question>;
  /** Claims the right to act on an approval. Of all callers, in any process, only the first gets a `claim`. */
  spend(id: string, options?: SpendOptions): Promise<Spending>;
  /** Records what came of the call that a claim allowed. */
  report(id: string, report: ExecutionReport): Promise<Execution>;
  attachment(attachmentId: string): Promise<AttachmentFile>;
}

export interface RunsApi {
  get(id: string): Promise<Run>;
  /** Newest first. */
  list(filter?: RunFilter): Promise<Page<Run>>;
  state(id: string): Promise<Record<string, unknown>>;
  /** One timeline of the run, its questions and its children. */
  history(id: string): Promise<HistoryEntry[]>;
  /** Resolves when the run next waits or has ended, whichever process is executing it. */
  wait(id: string, options?: WaitOptions): Promise<Run>;
  /** As `wait`, but fails with `flow_unavailable` where the run needs a flow that this process lacks. */
  resume(id: string): Promise<Run>;
  /** Runs a failed step again. Nothing that has finished is redone, and no answer is asked for twice. */
  retry(id: string, options?: { by?: string; wait?: boolean }): Promise<Run>;
  /** Aborts its steps, cancels its children and withdraws its questions. */
  cancel(id: string, options?: { by?: string; reason?: string }): Promise<Run>;
}

/** What a hub and a client of a server have in common. */
export interface HubApi {
  /** Returns at once. The same `key` gives the same question. */
  ask<const Name extends string = string>(question: QuestionInput<Name>): Promise<Question<Name>>;
  /** Resolves once the answer is on disk. A run then continues in the background. */
  answer(id: string, answer: AnswerInput): Promise<AnswerResult>;
  /** Resolves with the question when it is decided, has expired or is withdrawn. */
  waitFor(id: string, options?: WaitOptions): Promise<Question>;
  withdraw(id: string, options?: { by?: string; reason?: string }): Promise<Question>;
  /** Resolves when the run first waits, or ends. A failed run is returned, not thrown. */
  start(flow: string, inputs?: Record<string, unknown>, options?: StartOptions): Promise<Run>;
  /** Removes the data of a subject, question or run wherever it went, and keeps who decided what and when. */
  erase(request: EraseRequest): Promise<Erasure>;
  readonly questions: QuestionsApi;
  readonly runs: RunsApi;
  readonly rules: RulesApi;
  readonly grants: GrantsApi;
  readonly oversight: OversightApi;
  readonly flows: FlowsApi;
  readonly audit: AuditApi;
  close(): Promise<void>;
}

export interface Hub extends HubApi {
  /** Resolves when the run first waits, or ends. A failed run is returned, not thrown. */
  start<Inputs = Record<string, unknown>>(
    flow: Flow<Inputs> | string,
    inputs?: NoInfer<Inputs>,
    options?: StartOptions,
  ): Promise<Run>;
  readonly lessons: Lessons;
  readonly people: People;
  readonly autopilot: AutopilotApi;
  readonly stats: ReadStats;
  readonly channels: Channels;
  /**
   * The same interface for one tenant alone, which has its own people, questions, runs, rules and all else. A tenant
   * needs no creating, and its `close` does nothing. The hub that `open` gives is the default tenant's.
   */
  tenant(name: string): Hub;
  /** Listens to this process's own work. Returns the function that stops listening. */
  on<Type extends keyof HubEvents>(type: Type, listener: (event: HubEvents[Type]) => unknown): () => void;
  /** Resolves when this hub has no background work that is due. */
  idle(): Promise<void>;
  /** Finishes the work under way, for at most `timeout` (default 10 s). What is left continues in another process. */
  close(options?: { timeout?: Duration }): Promise<void>;
}
