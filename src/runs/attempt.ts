import { parseDuration } from "../base/duration.js";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import type { OpenSpan } from "../base/tracing.js";
import { decodeValue, encodeValue } from "../base/values.js";
import type { ReadyQuestion } from "../questions/lifecycle.js";
import { scrub } from "../questions/masks.js";
import { refuseUnknownFields } from "../questions/prepare.js";
import { secretsOfRun } from "../questions/run-secrets.js";
import { toRecord } from "../questions/stored-question.js";
import type { Firing } from "./head.js";
import { loadReviews, loadUpTo } from "./journal.js";
import { JournalledCalls, originOf } from "./journalled-calls.js";
import { type LazyFields, withLazyFields } from "./lazy-fields.js";
import type { StepDefinition, StepReview } from "./program.js";
import type { RunHandle } from "./run-host.js";
import { startStepSpan } from "./spans.js";
import type { StateChanges } from "./state-changes.js";
import { StateCopy } from "./state-copy.js";
import { type Feedback, INTERNALS, type StepContext, type StepInternals } from "./step-context.js";
import { failingOnStrayErrors } from "./stray-errors.js";
import { Suspension } from "./suspension.js";
import { View } from "./view.js";

/** One try at the current phase of a firing. It ends once: by a result, an error, a timeout, a wait, or being dropped. */
export class StepAttempt {
  private readonly suspension: Suspension;
  private readonly cleanUps: Array<() => unknown> = [];
  /** Encoded, for the state keys that the flow has gained since the run began. */
  private readonly defaults = new Map<string, string>();
  private calls: JournalledCalls | undefined;
  private aborter: AbortController | undefined;
  private abortReason: unknown;
  private state: StateCopy | undefined;
  private span: OpenSpan | undefined;

  /** `ended` is called once the result has been applied to the run's progress. */
  constructor(
    private readonly run: RunHandle,
    private readonly firing: Firing,
    private readonly ended: () => void,
  ) {
    this.suspension = new Suspension(run.host.foundation.clock, (waits) =>
      this.end(() => run.progress.wait(firing, waits)),
    );
  }

  start(): void {
    const { progress, row, host } = this.run;
    this.span = startStepSpan(row, progress.head, this.firing, host.foundation.store.tenant);
    const performed = this.span ? this.span.around(() => this.perform()) : this.perform();
    performed.catch(async (thrown: unknown) => {
      if (!this.suspension.isOver) this.span?.fail(thrown);
      const error = await this.suspension.busy(() => this.withoutSecrets(thrown));
      this.end(() => progress.retryOrFail(this.firing, error));
    });
  }

  onEnded(id: string): void {
    this.suspension.onEnded(id);
  }

  /** This process no longer holds the run. Whatever the step still does is ignored. */
  drop(reason: HandraiseError): void {
    if (this.suspension.isOver) return;
    this.leave();
    this.abort(reason);
  }

  private async perform(): Promise<void> {
    const { firing, run } = this;
    const { progress, host } = run;
    const step = progress.program.step(firing.step);
    if (!step || (firing.phase === "draft" && !step.review)) throw missing(progress.program.name, firing);
    if (firing.phase === "done") return this.end(() => progress.finish(firing));
    const stored = progress.snapshotOf(firing) ?? (await this.rebuildSnapshot());
    const snapshot = progress.program.stateGaps ? await this.withDefaults(stored) : stored;
    if (this.suspension.isOver) return;
    const context = this.contextOn(snapshot);
    if (firing.phase === "body") return this.performBody(step, context, snapshot);
    if (firing.phase === "draft" && step.review) {
      const { review } = step;
      const ready = await this.suspension.retrying(() =>
        this.prepareQuestion(review, firing.output ?? "null", context),
      );
      return this.end(() => progress.ask(firing, ready));
    }
    const question = await this.suspension.retrying(() => host.services().lifecycle.load(firing.question ?? ""));
    if (question.status !== "decided") return this.end(() => progress.finish(firing));
    const record = toRecord(question);
    await step.review?.beforeListeners?.(record, context);
    const asksAgain = await step.review?.reviewsEdit?.(record, context);
    this.end(() => (asksAgain ? progress.redraft(firing, record.decision?.edited) : progress.finish(firing)));
  }

  private async withDefaults(stored: View): Promise<View> {
    const { progress, host } = this.run;
    const gaps = await progress.program.stateGaps?.(stored);
    for (const [key, value] of Object.entries(gaps?.filled ?? {})) {
      this.defaults.set(key, encodeValue(value, `The default of the state key "${key}"`, host.foundation.limits));
    }
    return stored.withDefaults(this.defaults);
  }

  /** Defaults are stored with the step's own changes, since one may be made up afresh each time, as an id is. */
  private withUnwrittenDefaults(changes: StateChanges, snapshot: View): StateChanges {
    if (this.defaults.size === 0) return changes;
    const { slots } = this.run.progress.view;
    const unwritten = [...this.defaults].filter(([key]) => (slots.get(key)?.seqs.at(-1) ?? 0) <= snapshot.seq);
    return new Map([...unwritten, ...changes]);
  }

  /** An error's message goes to logs and the run's record, and may repeat a sensitive value that the step was given. */
  private async withoutSecrets(error: unknown): Promise<unknown> {
    const { host, row } = this.run;
    const secrets = await secretsOfRun(host.foundation.store, row.root_id).catch(() => []);
    if (secrets.length === 0) return error;
    return new HandraiseError(isHandraiseError(error) ? error.code : "step_failed", scrub(messageOf(error), secrets));
  }

  private async reportStray(error: unknown): Promise<void> {
    const { host, row } = this.run;
    if (!this.suspension.isOver) this.abort(error);
    const message = `The step "${this.firing.step}" of run ${row.id} left an error that nothing caught. Is an await missing? ${messageOf(await this.withoutSecrets(error))}`;
    host.foundation.log.error({ runId: row.id, flow: row.flow }, message);
  }

  private async rebuildSnapshot(): Promise<View> {
    const { run, firing } = this;
    const entries = await this.suspension.retrying(() => loadUpTo(run.host.foundation.store, run.row.id, firing.asOf));
    await run.confirmLease();
    return View.empty.with(entries);
  }

  private async performBody(step: StepDefinition, context: StepContext, snapshot: View): Promise<void> {
    const { firing } = this;
    const { progress, host } = this.run;
    const { limits } = host.foundation;
    host.emitter.emit("step.started", () => ({ ...progress.about(firing), attempt: firing.attempt }));
    const cancelTimeout =
      step.timeout === undefined ? undefined : this.limitTime(parseDuration(step.timeout, "timeout"));
    const value = await failingOnStrayErrors(
      () => step.run(context),
      (error) => void this.reportStray(error),
    );
    cancelTimeout?.();
    if (this.suspension.isOver) return;
    try {
      const output = encodeValue(value ?? null, `The output of "${firing.step}"`, limits);
      const changes = this.state?.changes(limits) ?? new Map<string, string>();
      const { review } = step;
      // Preparing the question now saves a commit. If it fails, the draft phase tries again and reports the error.
      const isQuick = review && !review.slow;
      const ready = isQuick ? await this.prepareQuestion(review, output, context).catch(() => undefined) : undefined;
      this.end(() => {
        progress.finishBody(
          firing,
          output,
          this.withUnwrittenDefaults(changes, snapshot),
          snapshot,
          review !== undefined,
        );
        progress.writes.abandoned.push(...(this.calls?.unsettled ?? []));
        if (ready) progress.ask(firing, ready);
      });
    } catch (error) {
      // The step's work is done, so running it again would not help.
      this.span?.fail(error);
      this.end(() => progress.fail(firing, error));
    }
  }

  private async prepareQuestion(review: StepReview, output: string, context: StepContext): Promise<ReadyQuestion> {
    const { run, firing } = this;
    const previousId = run.progress.head.asked.find(([step]) => step === firing.step)?.[1];
    const request = await review.question(decodeValue(output), context);
    return run.host.services().lifecycle.prepare(request, { ...originOf(run, firing), previousId });
  }

  private limitTime(milliseconds: number): () => void {
    const { firing } = this;
    const { clock } = this.run.host.foundation;
    const cancel = clock.at(clock.now() + milliseconds, () => {
      const error = new HandraiseError(
        "timeout",
        `The step "${firing.step}" did not finish within ${milliseconds} ms.`,
      );
      this.span?.fail(error);
      this.end(() => this.run.progress.retryOrFail(firing, error));
      this.abort(error);
    });
    this.cleanUps.push(cancel);
    return cancel;
  }

  private end(apply: () => void): void {
    if (this.suspension.isOver) return;
    this.leave();
    try {
      apply();
    } catch (error) {
      this.run.progress.fail(this.firing, error);
    }
    this.ended();
  }

  private leave(): void {
    this.suspension.end();
    this.span?.end();
    for (const cleanUp of this.cleanUps.splice(0).reverse()) void this.runCleanUp(cleanUp);
  }

  private async runCleanUp(cleanUp: () => unknown): Promise<void> {
    try {
      await cleanUp();
    } catch (error) {
      const message = `Cleaning up after the step "${this.firing.step}" failed: ${messageOf(error)}`;
      if (!isHandraiseError(error, "closed")) this.run.host.foundation.log.warn({ runId: this.run.row.id }, message);
    }
  }

  private abort(reason: unknown): void {
    this.abortReason = reason;
    this.aborter?.abort(reason);
  }

  private contextOn(snapshot: View): StepContext {
    const { run, firing, suspension } = this;
    const idempotencyKey = `${run.row.id}-${firing.id}`;
    const calls = new JournalledCalls(run, firing, suspension, idempotencyKey);
    this.calls = calls;
    const internals: StepInternals = {
      services: run.host.services().forSteps,
      ask: (request, name) => calls.ask(request, name),
    };
    let outputs: Record<string, unknown> | undefined;
    const lazy: LazyFields = {
      state: () => {
        this.state ??= new StateCopy(snapshot);
        return this.state.values;
      },
      outputs: () => {
        outputs ??= snapshot.outputs();
        return outputs;
      },
      lastFeedback: () => snapshot.lastFeedback(),
      signal: () => {
        this.aborter ??= new AbortController();
        if (this.abortReason) this.aborter.abort(this.abortReason);
        return this.aborter.signal;
      },
    };
    const context: Omit<StepContext, keyof LazyFields> & { [INTERNALS]: StepInternals } = {
      runId: run.row.id,
      tenant: run.host.foundation.store.tenant,
      flow: run.progress.program.name,
      step: firing.step,
      input: firing.input === undefined ? undefined : decodeValue(firing.input),
      idempotencyKey,
      attempt: firing.attempt,
      feedbackHistory: () =>
        suspension.busy(async () => {
          await run.persist();
          const entries = await loadReviews(run.host.foundation.store, run.row.id, snapshot.seq);
          return entries.map(({ data }) => decodeValue<Feedback>(data ?? "null"));
        }),
      once: (name, work) => calls.once(name, work),
      sleep: (duration) => calls.sleep(duration),
      askAndWait: (async ({ name, ...question }) => {
        refuseUnknownFields(question);
        // A key only names the call here: a question of a run is never shared with another.
        const { key, ...rest } = question as typeof question & { key?: string };
        return calls.ask(rest, name ?? key);
      }) as StepContext["askAndWait"],
      runFlow: ((flow, inputs) => calls.runFlow(flow, inputs)) as StepContext["runFlow"],
      onLeave: (cleanUp) => {
        if (suspension.isOver) void this.runCleanUp(cleanUp);
        else this.cleanUps.push(cleanUp);
      },
      [INTERNALS]: internals,
    };
    return withLazyFields(context, lazy);
  }
}

function missing(flow: string, { step, phase }: Firing): HandraiseError {
  const what = phase === "body" ? "step" : "gate";
  const message = `The flow "${flow}" no longer has the ${what} "${step}". Restore it and retry the run; its answers are kept.`;
  return new HandraiseError("step_missing", message);
}
