import { randomUUID } from "node:crypto";
import { isoTime } from "../base/clock.js";
import { type Duration, parseDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { refuseUnknownKeys } from "../base/options.js";
import { encodeValue, toPlainJson } from "../base/values.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { describeExecution } from "./briefing.js";
import { digestOfExecution } from "./digests.js";
import { idsOf, type Lifecycle } from "./lifecycle.js";
import { saveProgress } from "./question-table.js";
import { meaningOf } from "./quorum.js";
import { type StoredQuestion, toMaskedRecord } from "./stored-question.js";
import type { Execution } from "./types.js";

export const EXECUTION_TASK = "execution";
/** How long a call may go without a report before its outcome counts as unknown. */
export const EXECUTION_LEASE_MS = 30_000;
export const REPORTED_STATUSES = ["running", "succeeded", "failed", "unknown"] as const;

export interface SpendOptions {
  /** The approval lapses, for good, if it is older than this. Default: it never does. */
  within?: Duration;
}

export interface Spending {
  /** Only the first caller gets one, and only they may act. It is null for all others. */
  claim: string | null;
  execution: Execution;
}

export interface ExecutionReport {
  claim: string;
  /** Send `running` at least every 30 seconds during a long call. */
  status: (typeof REPORTED_STATUSES)[number];
  /** What the call gave, or why it failed. It is kept as plain JSON, and the approver can see it. */
  result?: unknown;
}

/** Spends each approval once, and records what came of it. A claim is never given twice, whatever becomes of it. */
export class Executions {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    /** Called inside the transaction in which a call fails, or is given up for lack of a report. */
    private readonly onFailed: (tx: Transaction, question: StoredQuestion, reason: string) => Promise<void>,
  ) {}

  /** Not masked, since a caller who lost the claim goes on with the winner's result. */
  async spend(id: string, options: SpendOptions = {}, by: string | null = null): Promise<Spending> {
    refuseUnknownKeys(options, ["within"], "The options", "invalid_input");
    const within = options.within === undefined ? Infinity : parseDuration(options.within, "within");
    const known = await this.lifecycle.load(id);
    refuseUnapproved(known);
    return this.foundation.store.transaction(async (tx) => {
      const question = await this.lock(tx, known);
      if (question.progress.execution) return { claim: null, execution: question.progress.execution };
      if (question.progress.erasedAt) {
        throw new HandraiseError(
          "wrong_status",
          `Question ${question.id} was erased, with what it approved. Ask anew.`,
        );
      }
      const now = this.foundation.clock.now();
      const blank = { by, startedAt: null, endedAt: null, result: null };
      if (now - (question.settledAt as number) > within) {
        const execution = this.save(tx, question, "lapsed", { ...blank, status: "lapsed", endedAt: isoTime(now) });
        return { claim: null, execution };
      }
      const claim = randomUUID();
      const until = now + EXECUTION_LEASE_MS;
      question.progress.executionLease = { claimHash: sha256(claim, "base64url"), until };
      this.foundation.jobs.enqueue(tx, {
        task: EXECUTION_TASK,
        key: jobKey(question),
        payload: question.id,
        runAt: until,
      });
      return {
        claim,
        execution: this.save(tx, question, "spent", { ...blank, status: "running", startedAt: isoTime(now) }),
      };
    });
  }

  /** The first `succeeded` or `failed` stands. It may come after the outcome was given up as unknown. */
  async report(id: string, report: ExecutionReport): Promise<Execution> {
    refuseUnknownKeys(report, ["claim", "status", "result"], "The report", "invalid_input");
    const { claim, status, result = null } = report;
    if (!REPORTED_STATUSES.includes(status)) {
      throw new HandraiseError("invalid_input", `status must be one of ${REPORTED_STATUSES.join(", ")}.`);
    }
    const { store, clock, limits } = this.foundation;
    encodeValue(result, "The result", limits);
    const known = await this.lifecycle.load(id);
    return store.transaction(async (tx) => {
      const question = await this.lifecycle.lock(tx, known);
      const { execution, executionLease: lease } = question.progress;
      if (!execution || typeof claim !== "string" || lease?.claimHash !== sha256(claim, "base64url")) {
        throw new HandraiseError("forbidden", `That is not the claim with which question ${question.id} was spent.`);
      }
      if (execution.status === "succeeded" || execution.status === "failed") return execution;
      if (status === "running") {
        lease.until = clock.now() + EXECUTION_LEASE_MS;
        saveProgress(tx, question);
        return execution;
      }
      tx.dequeue(jobKey(question));
      const kept = question.progress.erasedAt ? null : toPlainJson(result);
      const ending = { status, endedAt: isoTime(clock.now()), result: kept };
      const ended = this.save(tx, question, "executed", { ...execution, ...ending });
      if (status === "failed") await this.tellOfFailure(tx, question);
      return ended;
    });
  }

  /** The job of a lease, so that the record says "unknown" after a crash even if nobody comes back to it. */
  async runLeaseJob(id: string): Promise<{ againAt: number } | undefined> {
    const known = await this.lifecycle.find(id);
    if (!known) return undefined;
    const { execution, executionLease } = (await this.foundation.store.transaction((tx) => this.lock(tx, known)))
      .progress;
    return execution?.status === "running" && executionLease ? { againAt: executionLease.until } : undefined;
  }

  /** Locks a question, and first gives up on its call if the lease has run out. */
  private async lock(tx: Transaction, known: StoredQuestion): Promise<StoredQuestion> {
    const question = await this.lifecycle.lock(tx, known);
    const { execution, executionLease } = question.progress;
    if (execution?.status === "running" && executionLease && executionLease.until <= this.foundation.clock.now()) {
      this.save(tx, question, "executed", { ...execution, status: "unknown" });
      await this.tellOfFailure(tx, question);
    }
    return question;
  }

  private tellOfFailure(tx: Transaction, question: StoredQuestion): Promise<void> {
    return this.onFailed(tx, question, describeExecution(toMaskedRecord(question).execution as Execution));
  }

  private save(
    tx: Transaction,
    question: StoredQuestion,
    event: "spent" | "executed" | "lapsed",
    execution: Execution,
  ): Execution {
    question.progress.execution = execution;
    saveProgress(tx, question);
    const data = event === "executed" ? { status: execution.status } : undefined;
    const record = digestOfExecution(question);
    this.foundation.audit.append(tx, {
      type: `question.${event}`,
      ...idsOf(question),
      actor: execution.by,
      data,
      record,
    });
    return execution;
  }
}

function refuseUnapproved(question: StoredQuestion): void {
  const { decision } = question.progress;
  if (decision && meaningOf(question, decision.outcome) === "approve") return;
  const state = decision ? "was decided without an approval" : `is ${question.status}`;
  throw new HandraiseError("wrong_status", `Question ${question.id} ${state}, so there is no approval to spend.`);
}

function jobKey({ id }: StoredQuestion): string {
  return `${EXECUTION_TASK}:${id}`;
}
