import { AsyncLocalStorage } from "node:async_hooks";
import { type Duration, parseDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { checkCount, MOST } from "../base/fixed-limits.js";
import { didYouMean } from "../base/suggest.js";
import { copyValue, decodeValue, encodeRecord, encodeValue } from "../base/values.js";
import { type Origin, prepareQuestion, type QuestionRequest } from "../questions/prepare.js";
import { questionsOfRoots } from "../questions/question-queries.js";
import { toRecord } from "../questions/stored-question.js";
import type { Question } from "../questions/types.js";
import type { Firing } from "./head.js";
import { loadCalls } from "./journal.js";
import { planRun } from "./new-run.js";
import type { Program } from "./program.js";
import { digest } from "./programs.js";
import type { RunHandle } from "./run-host.js";
import { loadRun } from "./run-table.js";
import { type CallScope, forever, newScope, type Suspension } from "./suspension.js";
import type { RunError } from "./types.js";

/** Which `once` the running code is inside. `calls` identifies the attempt, so that other steps ignore the entry. */
const enclosing = new AsyncLocalStorage<{ calls: JournalledCalls; scope: CallScope }>();

const ASK = /^(\w+\/)?ask"/;

type OpenQuestion = { id: string; status: "open" };

export function originOf({ row, progress }: RunHandle, { step }: Firing): Origin {
  return { runId: row.id, rootId: row.root_id, owner: row.owner, step, subjects: progress.head.subjects };
}

/** The calls of one attempt whose results are stored, and matched on replay by name and occurrence. */
export class JournalledCalls {
  /** The questions of this firing that have not been seen settled. */
  readonly unsettled = new Set<string>();
  private readonly top: CallScope;
  private asks = 0;
  private openIds: Promise<Set<string>> | undefined;
  private recorded: Promise<Map<string | null, string | null>> | undefined;

  constructor(
    private readonly run: RunHandle,
    private readonly firing: Firing,
    private readonly suspension: Suspension,
    private readonly idempotencyKey: string,
  ) {
    this.top = newScope(firing.phase === "body" ? "" : `${firing.phase}/`);
  }

  async once<T>(name: string, work: (call: { idempotencyKey: string }) => T | Promise<T>): Promise<T> {
    if (typeof name !== "string" || typeof work !== "function") {
      throw new HandraiseError("invalid_input", 'once takes a name and a function: once("charge", () => charge()).');
    }
    const { path, scope } = this.nextCall("once", name);
    const stored = await this.suspension.busy(async () => {
      const found = await this.replay(path);
      if (found === undefined) await this.run.confirmLease();
      return found;
    });
    if (stored !== undefined) return decodeValue<T>(stored);
    const inner = newScope(`${digest(path)}/`, scope);
    const idempotencyKey = `${this.idempotencyKey}-${digest(path).slice(0, 16)}`;
    const value = await this.suspension.within(inner, () =>
      enclosing.run({ calls: this, scope: inner }, () => work({ idempotencyKey })),
    );
    return this.suspension.busy(async () => {
      const data = encodeValue(value, `The result of once("${name}")`, this.run.host.foundation.limits);
      await this.record(path, data);
      // A copy, so that the first run sees exactly what a replay will.
      return decodeValue<T>(data);
    });
  }

  async sleep(duration: Duration): Promise<void> {
    const { clock } = this.run.host.foundation;
    const milliseconds = parseDuration(duration, "The time to sleep");
    const { path, scope } = this.nextCall("sleep", "");
    const until = await this.suspension.busy(async () => {
      const stored = await this.replay(path);
      if (stored !== undefined) return Number(stored);
      const time = clock.now() + milliseconds;
      await this.record(path, String(time));
      return time;
    });
    if (until > clock.now()) await this.suspension.wait(scope, { until });
  }

  async ask(request: QuestionRequest, name = ""): Promise<Question> {
    const { lifecycle } = this.run.host.services();
    const { path, scope } = this.nextCall("ask", name);
    const number = ++this.asks;
    let question = await this.suspension.busy(async (): Promise<Question | OpenQuestion> => {
      const id = await this.replay(path);
      if (id !== undefined) return this.askedBefore(id, request);
      checkCount(number, `The list of questions that the step "${this.firing.step}" has asked`, MOST.questionsOfStep);
      const ready = await lifecycle.prepare(request, originOf(this.run, this.firing));
      await this.record(path, ready.question.id, () => {
        this.unsettled.add(ready.question.id);
        this.run.progress.writes.questions.push(ready);
      });
      return { id: ready.question.id, status: "open" };
    });
    while (isOpen(question)) {
      const { id } = question;
      await this.suspension.wait(scope, { on: id });
      question = toRecord(await this.suspension.busy(() => lifecycle.load(id)));
    }
    this.unsettled.delete(question.id);
    return question;
  }

  /**
   * Throws `key_conflict` unless the stored question is the one requested. After each answer a step is replayed past all
   * its earlier questions, so this process remembers what it found, and does not load and compare each one every time.
   */
  private async askedBefore(id: string, request: QuestionRequest): Promise<Question | OpenQuestion> {
    const { services, foundation, replayedAsks } = this.run.host;
    const encoded = encodedIfPlain(request);
    const known = replayedAsks.get(id);
    if (known && known.request === encoded) {
      if (known.record) return copyValue(known.record);
      this.openIds ??= this.suspension.retrying(() => this.loadOpenIds());
      if ((await this.openIds).has(id)) return { id, status: "open" };
    }
    const { lifecycle } = services();
    const earlier = await lifecycle.load(id);
    const advice =
      "A step runs again from its top after waiting, so wrap what can vary (a model, the time, a random value) in once().";
    const { question: later } = await prepareQuestion(request, originOf(this.run, this.firing), foundation);
    await lifecycle.checkSame(foundation.store, earlier, later, advice);
    const question = toRecord(earlier);
    if (encoded !== undefined) {
      const record = isOpen(question) ? undefined : copyValue(question);
      replayedAsks.put(id, { request: encoded, record }, encoded.length + (record ? encodeRecord(record).length : 0));
    }
    return question;
  }

  /** A question that is settled after this read reaches the attempt as mail. */
  private async loadOpenIds(): Promise<Set<string>> {
    const rows = await questionsOfRoots(this.run.host.foundation.store, [this.run.row.root_id]);
    return new Set(rows.filter(({ status }) => status === "open").map(({ id }) => id));
  }

  async runFlow(flow: string | { readonly name: string }, inputs: Record<string, unknown> = {}): Promise<unknown> {
    const { host, row, progress } = this.run;
    const program = childNamed(progress.program, typeof flow === "string" ? flow : flow?.name);
    const { path, scope } = this.nextCall("flow", program.name);
    const id = await this.suspension.busy(async () => {
      const stored = await this.replay(path);
      if (stored !== undefined) return stored;
      const { root_id, owner, source_hash, allow_code } = row;
      const child = await planRun(
        program,
        inputs,
        { parent_id: row.id, root_id, owner, source_hash, allow_code, subjects: progress.head.subjects },
        host,
      );
      await this.record(path, child.row.id, () => progress.writes.children.push(child));
      return child.row.id;
    });
    for (;;) {
      const child = await this.suspension.busy(() => loadRun(host.foundation.store, id));
      if (child.status === "completed") return decodeValue(child.output ?? "null");
      if (child.status === "failed" || child.status === "cancelled") {
        const reason = child.error ? `failed: ${(JSON.parse(child.error) as RunError).message}` : "was cancelled.";
        throw new HandraiseError("step_failed", `The child run ${id} of "${program.name}" ${reason}`, {
          details: { runId: id },
        });
      }
      await this.suspension.wait(scope, { on: id });
    }
  }

  /** Names a call. It must run before anything is awaited, so that parallel calls are numbered in the order they were made. */
  private nextCall(type: string, name: string): { path: string; scope: CallScope } {
    const inside = enclosing.getStore();
    const scope = inside?.calls === this ? inside.scope : this.top;
    const key = `${type}${JSON.stringify(name)}`;
    const occurrence = (scope.counts.get(key) ?? 0) + 1;
    scope.counts.set(key, occurrence);
    return { path: `${scope.prefix}${key}${occurrence}`, scope };
  }

  private async replay(path: string): Promise<string | undefined> {
    this.recorded ??= this.suspension.retrying(() => this.loadRecorded());
    return (await this.recorded).get(path) ?? undefined;
  }

  private async loadRecorded(): Promise<Map<string | null, string | null>> {
    const { id, firstCall } = this.firing;
    if (firstCall === undefined) return new Map();
    const entries = await loadCalls(this.run.host.foundation.store, this.run.row.id, id, firstCall);
    for (const { name, data } of entries) if (data && ASK.test(name ?? "")) this.unsettled.add(data);
    return new Map(entries.map(({ name, data }) => [name, data]));
  }

  private async record(path: string, data: string, alongside?: () => void): Promise<void> {
    if (this.suspension.isOver) return forever();
    this.run.progress.recordCall(this.firing, path, data);
    alongside?.();
    await this.run.persist();
  }
}

function isOpen(question: Question | OpenQuestion): question is OpenQuestion {
  return question.status === "open";
}

/** Undefined for a request that holds more than data, such as a zod schema. */
function encodedIfPlain(request: QuestionRequest): string | undefined {
  try {
    return encodeRecord(request);
  } catch {
    return undefined;
  }
}

function childNamed(parent: Program, name: string): Program {
  const children = parent.children ?? [];
  const child = children.find((program) => program.name === name);
  if (child) return child;
  const hint = didYouMean(
    String(name),
    children.map((program) => program.name),
  );
  const advice = hint || " List it there, so that any process that has the parent can continue it.";
  throw new HandraiseError(
    "invalid_flow",
    `"${name}" is not among the children of the flow "${parent.name}".${advice}`,
  );
}
