import { sha256 } from "../base/hash.js";
import { agreesWith, type Reading, type ReplyContext, readWithoutModel } from "../replies/built-in-reader.js";
import { soundsAgainst } from "../replies/objections.js";
import { holdsBack } from "../replies/outcomes.js";
import type { Identities } from "./directory.js";
import { isObjection } from "./quorum.js";
import { countedAnswers, type Doubt, type StoredQuestion } from "./stored-question.js";
import type { Answer, Comment } from "./types.js";

const MOST_DOUBTS_EACH = 20;

const OVERTAKEN: Reading = {
  outcome: null,
  by: "none",
  reason: "You wrote again before this reply was read, so it did not count.",
};

export function replyContextOf({ asked }: StoredQuestion): ReplyContext {
  return { outcomes: asked.choices, message: asked.message, defaultOutcome: asked.defaultOutcome };
}

/**
 * Takes note of words that gave no vote, or none yet. Unless they are thanks or agree with their author's vote, that vote
 * is suspended, and this gives true. Like each change here, it needs the question to be locked, and then saved.
 */
export function addDoubt(
  question: StoredQuestion,
  by: string,
  text: string,
  state: "read" | "unread",
  identities: Identities,
): boolean {
  const vote = countedAnswers(question).find((other) => identities.mayBeSame(other.by, by));
  const context = replyContextOf(question);
  const meant = vote ? vote.outcome : readWithoutModel(text, context).outcome;
  const isHarmless = agreesWith(text, context, isObjection(question, meant) ? null : meant);
  // An objection stands: to suspend it would bring an approval nearer.
  if (vote && !isHarmless && !isObjection(question, vote.outcome)) vote.counted = false;

  const doubts = doubtsOf(question, by);
  const id = idOf(text);
  const earlier = doubts.find(({ unread }) => unread === id);
  const needsNoAnswer = state === "read" && isHarmless && vote !== undefined;
  const doubt: Doubt = { by, ...(state === "unread" && { unread: id }), ...(isHarmless && { isHarmless }) };
  doubts.splice(earlier ? doubts.indexOf(earlier) : doubts.length, 1, ...(needsNoAnswer ? [] : [doubt]));
  setDoubts(question, by, doubts);
  return vote?.counted === false;
}

/** Suspends the votes that would let the work go ahead, if the asker's latest comment changes what they were given for. */
export function suspendOnCorrection(question: StoredQuestion): void {
  const latest = question.progress.comments?.at(-1);
  if (!latest || !isCorrection(question, latest)) return;
  for (const vote of countedAnswers(question)) vote.counted = isObjection(question, vote.outcome);
}

/** Anything but thanks that the asker says unprompted, and a reply to a reviewer that sounds like a correction. */
function isCorrection(question: StoredQuestion, comment: Comment): boolean {
  const { comments = [] } = question.progress;
  if (comment.role !== "asker" || agreesWith(comment.text, replyContextOf(question), null)) return false;
  return comments[comments.indexOf(comment) - 1]?.role !== "reviewer" || soundsAgainst(comment.text);
}

/**
 * Store format 1 kept people's words without weighing them, and gave them no version. This suspends the votes of that time
 * which a doubt or a correction followed.
 */
function weighOldWords(question: StoredQuestion, identities: Identities): void {
  const { answers = [], comments = [] } = question.progress;
  for (const vote of countedAnswers(question)) {
    if (vote.version !== undefined || isObjection(question, vote.outcome)) continue;
    const later = [...answers.slice(answers.indexOf(vote) + 1), ...comments.filter(({ at }) => at >= vote.at)];
    vote.counted = !later.some((said) => {
      if (said.version !== undefined) return false;
      if ("role" in said && said.role === "asker") return isCorrection(question, said);
      const isTheirs = identities.mayBeSame(said.by, vote.by);
      return isTheirs && !agreesWith(said.text ?? "", replyContextOf(question), vote.outcome);
    });
  }
}

/** Sets an answer against what else its author has written. `wasKept` says that it was noted as unread. */
export function weigh(question: StoredQuestion, answer: Answer, wasKept: boolean, identities: Identities): void {
  const { by, text, reading } = answer;
  weighOldWords(question, identities);
  if (reading && isOvertaken(question, answer, wasKept)) {
    Object.assign(answer, { outcome: null, counted: false, reading: OVERTAKEN });
    // Now that it is read, the same words sent again are a new reply.
    setDoubts(
      question,
      by,
      doubtsOf(question, by).filter(({ unread }) => unread !== idOf(text ?? "")),
    );
  } else if (answer.counted) {
    // A vote settles all that its author wrote before it.
    setDoubts(question, by, (reading && doubtsAfter(question, answer)) ?? []);
  } else if (reading) {
    addDoubt(question, by, text ?? "", "read", identities);
    answer.reading = withStanding(question, by, reading, identities);
  }
}

/** Whether the author had second thoughts while this reply waited to be read. */
function isOvertaken(question: StoredQuestion, answer: Answer, wasKept: boolean): boolean {
  const later = doubtsAfter(question, answer);
  // Only a later vote removes the note.
  if (!later) return wasKept;
  return !isObjection(question, answer.outcome) && later.some(({ isHarmless }) => !isHarmless);
}

/** Adds to the reading of an unclear reply what became of its author's vote. */
export function withStanding(question: StoredQuestion, by: string, reading: Reading, identities: Identities): Reading {
  const vote = question.progress.answers?.findLast(
    (answer) => identities.mayBeSame(answer.by, by) && answer.outcome !== null,
  );
  if (!vote) return reading;
  const standing = vote.counted ? "still stands" : "is suspended until you choose again";
  return { ...reading, reason: `${reading.reason} Your vote for "${vote.outcome}" ${standing}.` };
}

/** Whether the deadline would let the work go ahead, which only silence may do. */
export function expiryApproves(question: StoredQuestion): boolean {
  const { onExpiry } = question.asked;
  return onExpiry !== undefined && !isObjection(question, onExpiry) && !holdsBack(onExpiry);
}

/** Whether anyone has said anything but a vote for the outcome that the deadline would choose, or the asker has corrected it. */
export function isExpiryContested(question: StoredQuestion, identities: Identities): boolean {
  weighOldWords(question, identities);
  const { doubts = [], answers = [], comments = [] } = question.progress;
  const unweighed = comments.filter(({ role, version }) => role === "reviewer" && version === undefined);
  return (
    doubts.length > 0 ||
    [...answers, ...unweighed].some(({ by }) => voteOf(question, by)?.outcome !== question.asked.onExpiry) ||
    comments.some((comment) => isCorrection(question, comment))
  );
}

/** Those whose last vote no longer counts, and who have to choose again. */
export function suspendedVoters(question: StoredQuestion): string[] {
  const voters = question.progress.answers?.filter(({ outcome }) => outcome !== null).map(({ by }) => by);
  return [...new Set(voters)].filter((person) => !voteOf(question, person));
}

function voteOf(question: StoredQuestion, person: string): Answer | undefined {
  return countedAnswers(question).find(({ by }) => by === person);
}

function doubtsOf({ progress }: StoredQuestion, person: string): Doubt[] {
  return progress.doubts?.filter(({ by }) => by === person) ?? [];
}

/** Undefined unless the answer is one that was noted as unread. */
function doubtsAfter(question: StoredQuestion, { by, text }: Answer): Doubt[] | undefined {
  const doubts = doubtsOf(question, by);
  const at = doubts.findIndex(({ unread }) => text !== null && unread === idOf(text));
  return at < 0 ? undefined : doubts.slice(at + 1);
}

function setDoubts({ progress }: StoredQuestion, person: string, theirs: Doubt[]): void {
  const all = [...(progress.doubts?.filter(({ by }) => by !== person) ?? []), ...theirs.slice(-MOST_DOUBTS_EACH)];
  if (all.length > 0) progress.doubts = all;
  else delete progress.doubts;
}

/** Goes by the text, so that a reply that is read again after a crash finds its own note. */
function idOf(text: string): string {
  return sha256(text).slice(0, 8);
}
