import { isoTime } from "../base/clock.js";
import { parseDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { checkCount, MOST } from "../base/fixed-limits.js";
import type { OpenSpan } from "../base/tracing.js";
import { decodeValue, encodeRecord } from "../base/values.js";
import type { ReadyQuestion } from "../questions/lifecycle.js";
import type { Question } from "../questions/types.js";
import type { Foundation } from "../store/foundation.js";
import type { Emitter } from "./emitter.js";
import { type Firing, type Head, toRunError, type Waits } from "./head.js";
import type { JournalEntry } from "./journal.js";
import type { Plan, Program } from "./program.js";
import type { RunRow } from "./run-table.js";
import { entriesFor, type StateChanges } from "./state-changes.js";
import type { Feedback } from "./step-context.js";
import { ROUTED, type View } from "./view.js";

/** A run with checked inputs and its first steps planned, not stored yet. */
export interface NewRun {
  row: RunRow;
  program: Program;
  entries: JournalEntry[];
  view: View;
  /** Ended once the run is stored. */
  span?: OpenSpan;
}

/** What the next commit must write, besides the head. */
export interface PendingWrites {
  entries: JournalEntry[];
  questions: ReadyQuestion[];
  children: NewRun[];
  /** Questions that their step no longer waits for. */
  abandoned: string[];
}

type NewEntry = Pick<JournalEntry, "type"> & Partial<Pick<JournalEntry, "name" | "data">>;

/** A run in memory: applies what its steps did to its head and view, and collects the writes. It does no I/O. */
export class RunProgress {
  writes: PendingWrites = noWrites();
  /** The encoded output that the scheduler last gave. */
  output: string | null = null;
  private readonly snapshots = new Map<number, View>();

  constructor(
    readonly runId: string,
    readonly program: Program,
    readonly head: Head,
    public view: View,
    private readonly tools: { foundation: Foundation; emitter: Emitter },
  ) {}

  takeWrites(): PendingWrites {
    const { writes } = this;
    this.writes = noWrites();
    this.head.live = this.view.live();
    return writes;
  }

  /** Undefined when it has to be rebuilt from the journal. */
  snapshotOf(firing: Firing): View | undefined {
    return firing.asOf === this.view.seq ? this.view : this.snapshots.get(firing.id);
  }

  begin(changes: StateChanges): void {
    this.writeState(undefined, changes, this.view);
    this.follow(this.program.scheduler.begin(this.view.state()));
  }

  recordCall(firing: Firing, name: string, data: string): void {
    const entry = this.append(firing, { type: "call", name, data });
    firing.firstCall ??= entry.seq;
  }

  /** The step's code has returned. This throws, changing nothing, if its state changes conflict. */
  finishBody(firing: Firing, output: string, changes: StateChanges, snapshot: View, isGate: boolean): void {
    this.writeState(firing, changes, snapshot);
    firing.input = undefined;
    firing.output = output;
    if (isGate) {
      this.append(firing, { type: "drafted" });
      this.enter(firing, "draft");
      return;
    }
    this.view = this.view.with([this.append(firing, { type: "completed", data: output })]);
    this.finish(firing);
  }

  ask(firing: Firing, ready: ReadyQuestion): void {
    const { id } = ready.question;
    this.writes.questions.push(ready);
    this.head.asked = [...this.head.asked.filter(([step]) => step !== firing.step), [firing.step, id]];
    // The question now holds the only copy of the draft.
    firing.output = undefined;
    firing.question = id;
    this.enter(firing, "review");
    this.wait(firing, { on: [id] });
  }

  /** A gate's question has been settled. */
  review(firing: Firing, question: Question): void {
    const feedback = toFeedback(firing.step, question);
    firing.waits = undefined;
    firing.feedback = encodeRecord(feedback);
    if (question.status === "decided") {
      const name = question.outcomes.length > 0 ? ROUTED : null;
      this.view = this.view.with([this.append(firing, { type: "reviewed", name, data: firing.feedback })]);
    }
    const step = this.program.step(firing.step);
    const hasWork = step?.review?.beforeListeners || (feedback.edited && step?.review?.reviewsEdit);
    if (!step || (question.status === "decided" && hasWork)) this.enter(firing, "settle");
    else this.finish(firing);
  }

  /** The gate asks anew, about a person's edit. */
  redraft(firing: Firing, edited: unknown): void {
    firing.output = encodeRecord(edited);
    firing.feedback = undefined;
    this.enter(firing, "draft");
  }

  /** Hands a finished step to the scheduler. */
  finish(firing: Firing): void {
    const feedback = firing.feedback === undefined ? undefined : decodeValue<Feedback>(firing.feedback);
    const output = feedback ? feedback.output : decodeValue(firing.output ?? "null");
    if (firing.phase !== "done") this.tools.emitter.emit("step.completed", () => ({ ...this.about(firing), output }));
    firing.phase = "done";
    try {
      const { step, tag } = firing;
      this.follow(this.program.scheduler.advance(this.head.cursor, { step, tag, output, feedback }));
      this.head.firings = this.head.firings.filter((other) => other !== firing);
      this.snapshots.delete(firing.id);
    } catch (error) {
      this.fail(firing, error);
    }
  }

  wait(firing: Firing, waits: Waits): void {
    firing.waits = waits;
    this.tools.emitter.emit("step.waiting", () => this.about(firing));
    try {
      const plan = this.program.scheduler.paused?.(this.head.cursor, firing.step, firing.tag);
      if (plan) this.follow(plan);
    } catch (error) {
      this.fail(firing, error);
    }
  }

  /** Tries again later if the step's policy allows, and otherwise fails the run. */
  retryOrFail(firing: Firing, cause: unknown): void {
    const { attempts = 1, backoff = "1s", maxBackoff = "5m" } = this.program.step(firing.step)?.retry ?? {};
    const error = toRunError(cause, firing.step);
    if (firing.attempt >= attempts || error.code === "key_conflict") {
      this.fail(firing, cause);
      return;
    }
    const growing = parseDuration(backoff, "backoff") * 2 ** Math.min(firing.attempt - 1, 40);
    const until = this.tools.foundation.clock.now() + Math.min(growing, parseDuration(maxBackoff, "maxBackoff"));
    this.append(firing, { type: "retrying", data: JSON.stringify(error) });
    firing.attempt++;
    firing.waits = { on: [], until, backoff: true };
    const { attempt } = firing;
    this.tools.emitter.emit("step.retrying", () => ({ ...this.about(firing), error, attempt, at: isoTime(until) }));
  }

  fail(firing: Firing, cause: unknown): void {
    const error = toRunError(cause, firing.step);
    this.append(firing, { type: "failed", data: JSON.stringify(error) });
    firing.failed = error.code;
    this.head.error ??= error;
    this.tools.emitter.emit("step.failed", () => ({ ...this.about(firing), error }));
  }

  about({ step }: Firing): { runId: string; flow: string; step: string } {
    return { runId: this.runId, flow: this.program.name, step };
  }

  private enter(firing: Firing, phase: Firing["phase"]): void {
    firing.phase = phase;
    firing.attempt = 1;
    firing.asOf = this.view.seq;
    this.snapshots.set(firing.id, this.view);
  }

  private follow({ cursor, start, output }: Plan<unknown, unknown>): void {
    const { head } = this;
    // A step that has just finished is still among the firings.
    if (start.length > 1)
      checkCount(head.firings.length + start.length - 1, "The list of steps under way", MOST.stepsAtOnce);
    const inputs = start.map(({ input }) => (input === undefined ? undefined : encodeRecord(input)));
    const isLast = start.length === 0 && head.firings.length <= 1;
    this.output = isLast && output !== undefined ? encodeRecord(output) : null;
    head.cursor = cursor;
    for (const [index, { step, tag }] of start.entries()) {
      const id = head.nextFiring++;
      head.firings.push({ id, step, tag, phase: "body", attempt: 1, asOf: this.view.seq, input: inputs[index] });
      this.snapshots.set(id, this.view);
    }
  }

  private writeState(firing: Firing | undefined, changes: StateChanges, snapshot: View): void {
    if (changes.size === 0) return;
    const views = { snapshot, current: this.view };
    const entries = entriesFor(changes, views, this.program.reducers ?? {}, this.tools.foundation.limits);
    this.view = this.view.with(entries.map((entry) => this.append(firing, entry)));
  }

  private append(firing: Firing | undefined, { type, name = null, data = null }: NewEntry): JournalEntry {
    const at = this.tools.foundation.clock.now();
    const entry = {
      seq: this.head.nextSeq++,
      at,
      type,
      firing: firing?.id ?? null,
      step: firing?.step ?? null,
      name,
      data,
    };
    this.writes.entries.push(entry);
    return entry;
  }
}

function noWrites(): PendingWrites {
  return { entries: [], questions: [], children: [], abandoned: [] };
}

function toFeedback(step: string, question: Question): Feedback {
  const { decision, status } = question;
  if (status === "open") throw new HandraiseError("internal", `Question ${question.id} is still open.`);
  return {
    output: decision?.edited ?? question.content,
    feedback: decision?.text ?? "",
    outcome: decision?.outcome ?? null,
    status,
    timestamp: question.settledAt ?? question.createdAt,
    step,
    metadata: question.metadata,
    by: decision?.by ?? null,
    source: decision?.source ?? null,
    data: decision?.data ?? null,
    edited: decision?.edited != null,
    attachments: decision?.answers.flatMap(({ attachments }) => attachments) ?? [],
    questionId: question.id,
  };
}

/** Makes a failed run's steps due again. A gate whose question was never decided asks anew; nothing else is redone. */
export function clearFailure(head: Head): void {
  head.error = undefined;
  for (const firing of head.firings) {
    if (firing.failed === undefined) continue;
    if (firing.failed === "state_conflict") firing.asOf = Math.max(0, ...head.live);
    const feedback = firing.feedback === undefined ? undefined : decodeValue<Feedback>(firing.feedback);
    if (feedback && feedback.status !== "decided") {
      Object.assign(firing, { phase: "draft", output: encodeRecord(feedback.output), feedback: undefined });
    }
    firing.failed = undefined;
    firing.attempt = 1;
  }
}
