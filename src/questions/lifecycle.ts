import { isoTime } from "../base/clock.js";
import { HandraiseError, isHandraiseError, isStoreFault } from "../base/errors.js";
import { encodeRecord, type Json } from "../base/values.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { saveAttachments } from "./attachments.js";
import { briefCopyOf } from "./brief.js";
import type { QuestionChange, QuestionObserver } from "./change.js";
import { automaticDecider, deciderOf } from "./decider.js";
import { digestOfRequest, digestOfSettlement } from "./digests.js";
import type { Directory } from "./directory.js";
import { expiryApproves, isExpiryContested } from "./doubts.js";
import { needsPerson } from "./eligibility.js";
import type { Judgement, NewDecision, Policy } from "./policy.js";
import {
  type Origin,
  type PreparedQuestion,
  prepareQuestion,
  type QuestionRequest,
  refuseDifferent,
} from "./prepare.js";
import {
  insertQuestion,
  loadByKey,
  loadOverdue,
  loadQuestion,
  lockQuestion,
  saveAssignees,
  saveProgress,
  summaryOf,
} from "./question-table.js";
import { beginTrace } from "./spans.js";
import { type Asked, assigneesOf, asWritten, type StoredQuestion, toMaskedRecord } from "./stored-question.js";
import { addSubjects } from "./subjects.js";
import type { Assignment } from "./types.js";

export const EXPIRE_TASK = "expire";
const EXPIRED_PER_COMMIT = 200;

/** `written` is the question as its asker wrote it, and `question` as it will be stored. */
export type ReadyQuestion = PreparedQuestion & Judgement & { written: StoredQuestion; brief?: Asked };

/** Starts, without waiting, the reads that a transaction on this question will make. It changes only the speed. */
export type Prefetch = (tx: Transaction, question: StoredQuestion) => void;

export interface LifecycleParts {
  readonly directory: Directory;
  readonly policy: Policy;
  /** Consulted before a question with `autopilot` is stored. It may add to `question.asked.notes`. */
  readonly autopilot: { consider(question: StoredQuestion): Promise<{ outcome: string; evidence: Json } | undefined> };
  readonly outbox: {
    isUndelivered(reader: Reader, question: StoredQuestion): Promise<boolean>;
    whyUnheard(reader: Reader, question: StoredQuestion): Promise<string | undefined>;
  };
  /** Called in this order on every change. */
  readonly observers: readonly QuestionObserver[];
}

/** Every change to a question goes through here: stored, settled once, on record, and observed. */
export class Lifecycle {
  constructor(
    private readonly foundation: Foundation,
    private readonly parts: LifecycleParts,
  ) {}

  /** The job of a deadline. Loading the question expires it, if it is due. */
  async runExpiryJob(id: string): Promise<{ againAt: number } | undefined> {
    const found = await this.find(id);
    const question = found && (await this.current(found));
    return question?.status === "open" && question.deadlineAt !== null ? { againAt: question.deadlineAt } : undefined;
  }

  /** All of asking that may take time, and so must come before the transaction. */
  async prepare(request: QuestionRequest, origin: Origin): Promise<ReadyQuestion> {
    return this.judge(await prepareQuestion(request, origin, this.foundation));
  }

  /** Rules come first, then grants (in `insert`, since a use is spent), then autopilot. */
  private async judge({ question: written, files, isLarge }: PreparedQuestion): Promise<ReadyQuestion> {
    const { policy, directory, autopilot } = this.parts;
    const judged = await policy.judge({ ...written, asked: { ...written.asked } });
    const { revision, question, decision, mayGrant, mayAutopilot } = judged;
    const ready: ReadyQuestion = { written, files, isLarge, revision, question, decision, mayGrant, mayAutopilot };
    const { asked } = question;
    if (asked.quorum?.excludeRequester && asked.requester !== undefined) {
      asked.requester = await directory.identify(asked.requester);
    }
    // A deadline cannot sign in. This is after the rules, which may have set either option.
    if (asked.signedInWithin !== undefined && expiryApproves(question)) delete asked.onExpiry;
    if (isLarge) ready.brief = await briefCopyOf(question);
    if (decision) return ready;
    if (asked.to !== undefined) await directory.prepare(question);
    const choice = asked.autopilot && mayAutopilot && !needsPerson(asked) && (await autopilot.consider(question));
    return choice ? { ...ready, decision: { ...choice, source: "autopilot" } } : ready;
  }

  /**
   * Runs a transaction that inserts these questions. If another process has changed the rules since they were judged,
   * it fails, and is run again once they have been judged anew.
   */
  async storing<T>(questions: readonly ReadyQuestion[], work: (tx: Transaction) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await this.foundation.store.transaction(work);
      } catch (error) {
        // Then it may have been committed.
        if (questions.length === 0 || isHandraiseError(error, "store_unavailable")) throw error;
        const { revision } = await this.parts.policy.refresh().catch(() => ({ revision: 0 }));
        const stale = questions.filter((ready) => ready.revision < revision);
        if (stale.length === 0) throw error;
        for (const ready of stale) Object.assign(ready, await this.judge({ ...ready, question: ready.written }));
      }
    }
  }

  async ask(request: QuestionRequest, origin: Origin): Promise<StoredQuestion> {
    const ready = await this.prepare(request, origin);
    return this.current(await this.storing([ready], (tx) => this.insert(tx, ready)));
  }

  /** Stores a question, or gives the one that already has its key. Call it within `storing`. */
  async insert(tx: Transaction, ready: ReadyQuestion): Promise<StoredQuestion> {
    const { audit, jobs } = this.foundation;
    const [question, span] = beginTrace(
      { ...ready.question, progress: ready.brief ? { brief: ready.brief } : {} },
      tx.tenant,
    );
    this.parts.policy.confirm(tx, ready.revision);
    const { subjects } = question.asked;
    const request = encodeRecord(question.asked);
    if (!(await insertQuestion(tx, question, request))) {
      const earlier = await loadByKey(tx, question);
      if (!earlier) throw new HandraiseError("key_conflict", "The question with this key was just removed. Ask again.");
      await this.checkSame(tx, earlier, question, "Use a new key for a new question.");
      addSubjects(tx, subjects, { holder_id: earlier.id, root_id: earlier.rootId });
      return earlier;
    }
    if (span) tx.afterCommit(() => span.end());
    saveAttachments(tx, question.id, ready.files);
    addSubjects(tx, subjects, { holder_id: question.id, root_id: question.rootId });
    const record = digestOfRequest(
      question,
      request,
      ready.files.map(({ data }) => data),
    );
    // A caller's name is proven by its credential, and the requester's is only its word.
    audit.append(tx, {
      type: "question.asked",
      ...idsOf(question),
      actor: question.owner ?? question.asked.requester,
      record,
    });
    const mayGrant = question.asked.grants && ready.mayGrant && !needsPerson(question.asked);
    const decision = (mayGrant && (await this.parts.policy.useGrant(tx, question))) || ready.decision;
    if (decision) {
      await this.decide(tx, question, decision);
      return question;
    }
    if (question.deadlineAt !== null) {
      jobs.enqueue(tx, {
        task: EXPIRE_TASK,
        key: expiryKey(question),
        payload: question.id,
        runAt: question.deadlineAt,
      });
    }
    if (question.asked.to !== undefined)
      this.setAssignments(tx, question, await this.parts.directory.assign(tx, question, []), null);
    await this.tell(tx, { type: "asked", question });
    return question;
  }

  /** Throws `key_conflict` unless an answer to the `earlier` question can stand for the `later` one. */
  async checkSame(reader: Reader, earlier: StoredQuestion, later: StoredQuestion, advice: string): Promise<void> {
    // As their askers wrote them, so that a change of the rules makes no difference.
    refuseDifferent(asWritten(earlier), asWritten(later), await this.parts.directory.identities(reader), advice);
  }

  /** Reads a question, and first expires it if its deadline has passed. */
  async load(idOrPrefix: string): Promise<StoredQuestion> {
    return this.toRead(await loadQuestion(this.foundation.store, idOrPrefix));
  }

  /** As `load`, for a job whose question may have been pruned. */
  find(id: string): Promise<StoredQuestion | undefined> {
    return this.load(id).catch((error: unknown) => {
      if (isHandraiseError(error, "not_found")) return undefined;
      throw error;
    });
  }

  async current(question: StoredQuestion): Promise<StoredQuestion> {
    if (!this.isOverdue(question)) return question;
    return this.foundation.store.transaction((tx) => this.lock(tx, question));
  }

  /** As `current`, but a store that cannot be written leaves it as it is stored, so that reads still work. */
  async toRead(question: StoredQuestion): Promise<StoredQuestion> {
    try {
      return await this.current(question);
    } catch (error) {
      if (isStoreFault(error)) return question;
      throw error;
    }
  }

  async expireOverdue(): Promise<void> {
    const { store, clock } = this.foundation;
    for (;;) {
      const overdue = await loadOverdue(store, clock.now(), EXPIRED_PER_COMMIT);
      const expired = await Promise.all(overdue.map((question) => this.toRead(question)));
      if (expired.every(({ status }) => status === "open")) return;
    }
  }

  /** Locks a question, and first expires it if its deadline has passed. */
  async lock(tx: Transaction, known: StoredQuestion): Promise<StoredQuestion> {
    const question = await lockQuestion(tx, known);
    if (!this.isOverdue(question)) return question;
    const { onExpiry } = question.asked;
    const reason = expiryApproves(question) ? await this.whyNotSilence(tx, question) : undefined;
    if (onExpiry === undefined || reason) await this.settle(tx, question, "expired", null, reason);
    else await this.decide(tx, question, { outcome: onExpiry, source: "default" });
    return question;
  }

  /** A deadline approves only on the silence of someone who was told, and would have been heard. */
  private async whyNotSilence(tx: Transaction, question: StoredQuestion): Promise<string | undefined> {
    if (isExpiryContested(question, await this.parts.directory.identities(tx)))
      return "Someone replied in time and did not agree to the default, or the asker corrected the question.";
    const unheard = await this.parts.outbox.whyUnheard(tx, question);
    if (unheard) return unheard;
    const { tellings, answers = [] } = question.progress;
    if (answers.length > 0) return undefined;
    const isUntold = tellings?.every(({ at }) => at === null) || (await this.parts.outbox.isUndelivered(tx, question));
    return isUntold ? "Nobody was told of the question in time." : undefined;
  }

  /** Changes a question that is still open. Otherwise it throws `already_settled`, after committing any expiry. */
  async whileOpen(
    known: StoredQuestion,
    change: (tx: Transaction, question: StoredQuestion) => Promise<void>,
    prefetch?: Prefetch,
  ): Promise<StoredQuestion> {
    const { question, wasOpen } = await this.foundation.store.transaction(async (tx) => {
      prefetch?.(tx, known);
      const question = await this.lock(tx, known);
      const wasOpen = question.status === "open";
      if (wasOpen) await change(tx, question);
      return { question, wasOpen };
    });
    if (!wasOpen) throw alreadySettled(question);
    return question;
  }

  async decide(tx: Transaction, question: StoredQuestion, decision: NewDecision): Promise<void> {
    const at = isoTime(this.foundation.clock.now());
    const blank = { outcome: null, text: null, data: null, edited: null, by: null, channel: null };
    question.progress.decision = { ...blank, ...decision, at };
    await this.settle(tx, question, "decided", decision.by ?? null);
  }

  async withdraw(tx: Transaction, question: StoredQuestion, by: string | null, reason: string | null): Promise<void> {
    question.progress.withdrawal = { by, reason };
    await this.settle(tx, question, "withdrawn", by);
  }

  /** Replaces who has a question that is open and locked. */
  async reassign(
    tx: Transaction,
    question: StoredQuestion,
    assignments: Assignment[],
    actor: string | null,
  ): Promise<void> {
    this.setAssignments(tx, question, assignments, actor);
    await this.tell(tx, { type: "assigned", question });
  }

  async tell(tx: Transaction, change: QuestionChange): Promise<void> {
    for (const observer of this.parts.observers) {
      const working = observer(tx, change);
      if (working) await working;
    }
  }

  private async settle(
    tx: Transaction,
    question: StoredQuestion,
    status: "decided" | "expired" | "withdrawn",
    actor: string | null,
    reason?: string,
  ): Promise<void> {
    question.status = status;
    question.settledAt = this.foundation.clock.now();
    saveProgress(tx, question);
    const record = digestOfSettlement(question, summaryOf(question));
    if (question.deadlineAt !== null) tx.dequeue(expiryKey(question));
    const { decision } = question.progress;
    const data = decision
      ? { outcome: decision.outcome, source: decision.source, channel: decision.channel, ...deciderOf(decision) }
      : reason === undefined
        ? undefined
        : { reason };
    this.foundation.audit.append(tx, { type: `question.${status}`, ...idsOf(question), actor, data, record });
    await this.tell(tx, { type: "settled", question });
  }

  /** The change that is told next saves the progress, once it says who is told when. */
  private setAssignments(
    tx: Transaction,
    question: StoredQuestion,
    assignments: Assignment[],
    actor: string | null,
  ): void {
    const { progress } = question;
    const hadAny = progress.assignments !== undefined;
    progress.assignments = assignments;
    if (question.asked.to !== undefined && !assigneesOf(question).includes(progress.claimedBy ?? "")) {
      progress.claimedBy = undefined;
    }
    saveAssignees(tx, question, hadAny);
    const data = { assignments: assignments.map(({ person, reasons }) => ({ person, reasons })) };
    this.foundation.audit.append(tx, { type: "question.assigned", ...idsOf(question), actor, data });
  }

  isOverdue({ status, deadlineAt }: StoredQuestion): boolean {
    return status === "open" && deadlineAt !== null && deadlineAt <= this.foundation.clock.now();
  }
}

export function idsOf({ id, runId }: StoredQuestion): { questionId: string; runId: string | null } {
  return { questionId: id, runId };
}

function expiryKey({ id }: StoredQuestion): string {
  return `${EXPIRE_TASK}:${id}`;
}

/** Tells the loser of a race what won. */
export function alreadySettled(stored: StoredQuestion): HandraiseError {
  const question = toMaskedRecord(stored);
  const { decision, withdrawal } = question;
  const byWhom = (by: string | null | undefined): string => (by ? ` by ${by}` : "");
  const how = decision
    ? `was already decided${decision.outcome === null ? "" : ` as "${decision.outcome}"`}${byWhom(automaticDecider(decision) ?? decision.by)}`
    : withdrawal
      ? `was withdrawn${byWhom(withdrawal.by)}${withdrawal.reason ? ` (${withdrawal.reason})` : ""}`
      : "expired";
  const message = `Question ${question.id} ${how} at ${question.settledAt}, so this did not count.`;
  return new HandraiseError("already_settled", message, { details: { question } });
}
