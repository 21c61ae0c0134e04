import { isoTime } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import { checkCount } from "../base/fixed-limits.js";
import { checkTextSize, type Limits } from "../base/limits.js";
import { checkName } from "../base/options.js";
import { onlyPassesOn } from "../replies/built-in-reader.js";
import type { NewEvent } from "../store/audit-log.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Directory, Identities } from "./directory.js";
import { addDoubt, suspendedVoters, suspendOnCorrection } from "./doubts.js";
import { type Act, checkEligible, explainObstacle, needsSeveral, obstacleTo } from "./eligibility.js";
import { idsOf, type Lifecycle } from "./lifecycle.js";
import { saveProgress } from "./question-table.js";
import {
  assigneesOf,
  countedAnswers,
  type StoredQuestion,
  toMaskedRecord,
  toRecord,
  versionOf,
} from "./stored-question.js";
import type { Assignment, Comment, Question } from "./types.js";

const MOST_COMMENTS = 200;

export interface Actor {
  by: string;
  /** For an admin: acts on a question that is assigned to, or claimed by, someone else. */
  override?: boolean;
}

export interface HandOver extends Actor {
  to: string;
  /** With `override`: whose place is given away, where several people have the question. */
  from?: string;
  note?: string;
}

/** An act in progress. The question is open and locked, and `by` is the person's id. */
interface Acting {
  tx: Transaction;
  question: StoredQuestion;
  by: string;
  identities: Identities;
  /** Puts the act on record. */
  record(type: string, data?: NewEvent["data"]): void;
}

/** What people do with a question short of answering it. */
export class Handling {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly directory: Directory,
  ) {}

  claim(id: string, actor: Actor): Promise<Question> {
    return this.act(id, actor.by, "claim", async ({ tx, question, by, record }) => {
      record("question.claimed");
      question.progress.claimedBy = by;
      saveProgress(tx, question);
    });
  }

  release(id: string, actor: Actor): Promise<Question> {
    return this.act(id, actor.by, actor.override ? "override" : "release", async ({ tx, question, record }) => {
      record("question.released");
      question.progress.claimedBy = undefined;
      saveProgress(tx, question);
    });
  }

  async decline(id: string, actor: Actor & { note?: string }): Promise<Question> {
    await this.directory.prepare(await this.lifecycle.load(id));
    return this.act(id, actor.by, actor.override ? "override" : "decline", (acting) => {
      acting.record("question.declined");
      return this.passOn(acting, actor, [acting.by]);
    });
  }

  handOver(id: string, handOver: HandOver): Promise<Question> {
    const { override = false } = handOver;
    return this.act(id, handOver.by, override ? "override" : "handOver", async (acting) => {
      const { tx, question, by, identities } = acting;
      const to = identities.resolve(checkName(handOver.to, "to", "invalid_input"));
      if (to === by && !override)
        throw new HandraiseError("invalid_input", `${to} has this question already. Name someone else.`);
      await this.directory.checkKnown(tx, to);
      const act = override ? "beAssigned" : "standIn";
      const obstacle = obstacleTo(act, question, to, identities);
      if (obstacle) {
        const code = obstacle === "deactivated" ? "invalid_input" : "forbidden";
        throw new HandraiseError(code, explainObstacle(obstacle, act, question, to));
      }
      const from = giversOf(acting, handOver, to);
      acting.record("question.handed_over", { to, from, override });
      // Where several must agree and anyone may, one person's hand-over cannot shut out the rest.
      if (question.asked.to === undefined && !needsSeveral(question.asked)) question.progress.handedOver = true;
      await this.passOn(acting, handOver, from, to);
    });
  }

  /** A reviewer asks back, or with `role: "asker"` the asker replies. Neither decides anything. */
  comment(
    id: string,
    { by, text, role = "reviewer" }: { by: string; text: string; role?: Comment["role"] },
    { repeatsReply = false } = {},
  ): Promise<Question> {
    return this.act(id, by, role === "asker" ? "asAsker" : "see", async (acting) => {
      const { tx, question, by, identities, record } = acting;
      const earlier = suspendedVoters(question);
      checkRoomForComment(question, text, this.foundation.limits);
      record("question.commented");
      this.addComment(question, { by, role, text });
      // A reply that asks back is also posted as a comment, perhaps after its author has voted again.
      if (role === "reviewer" && !repeatsReply) addDoubt(question, by, text, "read", identities);
      suspendOnCorrection(question);
      const suspended = suspendedVoters(question).filter((person) => !earlier.includes(person));
      if (suspended.length > 0) record("question.votes_suspended", { people: suspended });
      saveProgress(tx, question);
      await this.lifecycle.tell(tx, { type: "commented", question, suspended });
    });
  }

  /** The question without its masks. Each look is on record. */
  async reveal(id: string, actor: Actor): Promise<Question> {
    const { foundation, directory } = this;
    const identities = await directory.identities(foundation.store);
    const by = identities.resolve(checkName(actor.by, "by", "invalid_input"));
    const question = await this.lifecycle.load(id);
    checkEligible(actor.override ? "override" : "see", question, by, identities);
    await foundation.audit.record({ type: "question.revealed", ...idsOf(question), actor: by });
    return toRecord(question);
  }

  /** Takes the question from `givers`, who are not chosen again, and gives it to `to` or to whoever is next. */
  private async passOn(
    { tx, question, by, identities }: Acting,
    { note, override }: Actor & { note?: string },
    givers: readonly string[],
    to?: string,
  ): Promise<void> {
    const { progress } = question;
    const { assignments = [], passedBy = [], claimedBy } = progress;
    if (note) this.addComment(question, { by, role: "reviewer", text: note });
    if (note && !onlyPassesOn(note)) addDoubt(question, by, note, "read", identities);
    if (override || identities.resolve(claimedBy ?? "") === by) progress.claimedBy = undefined;
    const isGiven = ({ person }: Assignment): boolean => givers.includes(identities.resolve(person));
    const kept = assignments.filter((held) => !isGiven(held) && identities.resolve(held.person) !== to);
    const [standsInFor, ...otherAbsentees] = assignments.filter(isGiven).flatMap((held) => held.standsInFor ?? []);
    const at = isoTime(this.foundation.clock.now());
    if (to !== undefined) kept.push({ person: to, at, reasons: [`Handed over by ${by}.`], standsInFor });
    progress.passedBy = [...new Set([...passedBy, by, ...givers, ...otherAbsentees])];
    await this.lifecycle.reassign(tx, question, await this.directory.assign(tx, question, kept), by);
  }

  private addComment(question: StoredQuestion, { by, role, text }: Omit<Comment, "at">): void {
    const { limits, clock } = this.foundation;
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

  /** An asker is a program, whose name is not looked up among people. */
  private async act(
    id: string,
    name: string,
    act: Act | "asAsker",
    change: (acting: Acting) => Promise<void>,
  ): Promise<Question> {
    const { foundation, directory } = this;
    checkName(name, "by", "invalid_input");
    const known = await this.lifecycle.load(id);
    const atDoor = await directory.identities(foundation.store);
    const by = act === "asAsker" ? name : atDoor.resolve(name);
    // Checked before anything is said about the question, and again under the lock.
    if (act !== "asAsker" && act !== "override") checkEligible("see", known, by, atDoor);
    const changed = await this.lifecycle.whileOpen(known, async (tx, question) => {
      const identities = await directory.identities(tx);
      if (act !== "asAsker") checkEligible(act, question, by, identities);
      const record: Acting["record"] = (type, data) =>
        foundation.audit.append(tx, { type, ...idsOf(question), actor: by, data });
      await change({ tx, question, by, identities, record });
    });
    return toMaskedRecord(changed);
  }
}

/** Who loses the question by a hand-over. */
function giversOf({ question, by, identities }: Acting, { from, override }: HandOver, to: string): string[] {
  const holders = assigneesOf(question).map((name) => identities.resolve(name));
  const voters = countedAnswers(question).map((vote) => identities.resolve(vote.by));
  const waiting = holders.filter((person) => person !== to && !voters.includes(person));
  const giver = from === undefined ? undefined : identities.resolve(checkName(from, "from", "invalid_input"));
  if (!override) {
    if ((giver ?? by) === by) return [by];
    throw new HandraiseError("forbidden", "Only an admin can give away someone else's place. Leave from out.");
  }
  if (giver !== undefined) {
    if (waiting.includes(giver)) return [giver];
    throw new HandraiseError("invalid_input", `${giver} has no place to give away on question ${question.id}.`);
  }
  if (holders.includes(by) && by !== to) return [by];
  if (!needsSeveral(question.asked)) return waiting;
  // Under a quorum the others are still needed, so a place is taken only where it is clear which.
  if (question.progress.alert !== undefined || holders.includes(to)) return [];
  const claimant = identities.resolve(question.progress.claimedBy ?? "");
  return waiting.includes(claimant) ? [claimant] : waiting.length === 1 ? waiting : [];
}

/** Every change of a question rewrites all its comments, so there is a limit to them. An answer is taken all the same. */
function checkRoomForComment({ progress: { comments = [] } }: StoredQuestion, text: string, limits: Limits): void {
  checkCount(comments.length + 1, "The list of this question's comments");
  checkTextSize(
    comments.map((comment) => comment.text).join("") + text,
    "The text of all its comments",
    "content",
    limits,
  );
}
