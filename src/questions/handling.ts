import { isoTime } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import { checkTextSize } from "../base/limits.js";
import { checkName } from "../base/options.js";
import type { Transaction } from "../store/contract.js";
import { addDoubt } from "./doubts.js";
import { checkEligible, checkUnclaimed } from "./eligibility.js";
import { idsOf, type Lifecycle } from "./lifecycle.js";
import { saveProgress } from "./question-table.js";
import { isBarredRequester } from "./quorum.js";
import { countedAnswers, type StoredQuestion, toMaskedRecord, toRecord, versionOf } from "./stored-question.js";
import type { Comment, Question } from "./types.js";

const MOST_COMMENTS = 200;

export interface Actor {
  by: string;
  /** For an admin: acts on a question that is assigned to, or claimed by, someone else. */
  override?: boolean;
}

/** What people do with a question short of answering it. */
export class Handling {
  constructor(private readonly lifecycle: Lifecycle) {}

  claim(id: string, actor: Actor): Promise<Question> {
    return this.act(id, { by: actor.by }, "question.claimed", async (tx, question) => {
      refuseRequester(question, actor.by, "claim it");
      checkUnclaimed(question, actor.by);
      question.progress.claimedBy = actor.by;
      saveProgress(tx, question);
    });
  }

  release(id: string, actor: Actor): Promise<Question> {
    return this.act(id, actor, "question.released", async (tx, question) => {
      if (!actor.override) checkUnclaimed(question, actor.by);
      question.progress.claimedBy = undefined;
      saveProgress(tx, question);
    });
  }

  async decline(id: string, actor: Actor & { note?: string }): Promise<Question> {
    await this.lifecycle.seams.directory?.prepare(await this.lifecycle.load(id));
    return this.act(id, actor, "question.declined", (tx, question) => this.passOn(tx, question, actor));
  }

  handOver(id: string, actor: Actor & { to: string; note?: string }): Promise<Question> {
    return this.act(id, actor, "question.handed_over", async (tx, question) => {
      const to = checkName(actor.to, "to", "invalid_input");
      if (to === actor.by && !actor.override)
        throw new HandraiseError("invalid_input", `${to} has this question already. Name someone else.`);
      if (!actor.override) refuseRequester(question, actor.by, "choose who approves it");
      const bar = await this.lifecycle.seams.directory?.refuseAsAssignee(tx, to);
      if (bar) throw new HandraiseError("invalid_input", bar);
      await this.passOn(tx, question, actor, to);
    });
  }

  /** A reviewer asks back, or with `role: "asker"` the asker replies. Neither decides anything. */
  comment(
    id: string,
    { by, text, role = "reviewer" }: { by: string; text: string; role?: Comment["role"] },
  ): Promise<Question> {
    return this.act(id, { by, override: role === "asker" }, "question.commented", async (tx, question) => {
      this.addComment(question, { by, role, text });
      // A reply that asks back is also posted as a comment, perhaps after its author has voted again.
      const wasReply = question.progress.answers?.some((answer) => answer.by === by && answer.text === text);
      if (role === "reviewer" && !wasReply) addDoubt(question, by, text, "read");
      saveProgress(tx, question);
      await this.lifecycle.tell(tx, { type: "commented", question });
    });
  }

  /** The question without its masks. Each look is on record. */
  async reveal(id: string, actor: Actor): Promise<Question> {
    const { foundation, seams } = this.lifecycle;
    const by = checkName(actor.by, "by", "invalid_input");
    const question = await this.lifecycle.load(id);
    if (!actor.override) await checkEligible(foundation.store, seams.directory, question, by);
    await foundation.audit.record({ type: "question.revealed", ...idsOf(question), actor: by });
    return toRecord(question);
  }

  private async passOn(
    tx: Transaction,
    question: StoredQuestion,
    actor: Actor & { note?: string },
    to?: string,
  ): Promise<void> {
    const { by, note, override } = actor;
    if (!override && countedAnswers(question).some((answer) => answer.by === by)) {
      // Otherwise one assignee could vote, pass the seat on, and have it vote again.
      throw new HandraiseError(
        "forbidden",
        `${by} has already answered question ${question.id}, and cannot pass it on.`,
      );
    }
    if (!override && to !== undefined) checkUnclaimed(question, by);
    if (note) this.addComment(question, { by, role: "reviewer", text: note });
    if (override || question.progress.claimedBy === by) question.progress.claimedBy = undefined;
    const others = (question.progress.assignments ?? []).filter(({ person }) => person !== by && person !== to);
    const at = isoTime(this.lifecycle.foundation.clock.now());
    const seat = question.progress.assignments?.find(({ person }) => person === by)?.standsInFor;
    const kept =
      to === undefined
        ? others
        : [...others, { person: to, at, reasons: [`Handed over by ${by}.`], standsInFor: seat }];
    question.progress.passedBy = [...new Set([...(question.progress.passedBy ?? []), by])];
    const { directory } = this.lifecycle.seams;
    const mayNeedMore = directory && question.asked.to !== undefined;
    await this.lifecycle.reassign(tx, question, mayNeedMore ? await directory.assign(tx, question, kept) : kept, by);
  }

  private addComment(question: StoredQuestion, { by, role, text }: Omit<Comment, "at">): void {
    const { limits, clock } = this.lifecycle.foundation;
    if (typeof text !== "string" || text.trim() === "")
      throw new HandraiseError("invalid_input", "The comment is blank.");
    if (role !== "reviewer" && role !== "asker")
      throw new HandraiseError("invalid_input", "role must be reviewer or asker.");
    checkTextSize(text, "The comment", "reply", limits);
    const comments = question.progress.comments ?? [];
    if (comments.length >= MOST_COMMENTS) {
      throw new HandraiseError(
        "too_large",
        `A question holds at most ${MOST_COMMENTS} comments. Answer it, or ask anew.`,
      );
    }
    question.progress.comments = [
      ...comments,
      { by, role, text, at: isoTime(clock.now()), version: versionOf(question) + 1 },
    ];
  }

  private async act(
    id: string,
    actor: Actor,
    type: string,
    change: (tx: Transaction, question: StoredQuestion) => Promise<void>,
  ): Promise<Question> {
    const { foundation, seams } = this.lifecycle;
    const by = checkName(actor.by, "by", "invalid_input");
    const known = await this.lifecycle.load(id);
    if (!actor.override) await checkEligible(foundation.store, undefined, known, by);
    const changed = await this.lifecycle.whileOpen(known, async (tx, question) => {
      if (!actor.override) await checkEligible(tx, seams.directory, question, by);
      foundation.audit.append(tx, { type, ...idsOf(question), actor: by });
      await change(tx, question);
    });
    return toMaskedRecord(changed);
  }
}

function refuseRequester(question: StoredQuestion, by: string, what: string): void {
  if (!isBarredRequester(question, by)) return;
  throw new HandraiseError("forbidden", `${by} requested question ${question.id}, and so cannot ${what}.`);
}
