import { formatDuration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import type { Identities } from "./directory.js";
import { type Asked, assigneesOf, countedAnswers, isRestricted, type StoredQuestion } from "./stored-question.js";
import type { Audience } from "./types.js";

/** What can keep a person from acting on a question. */
export type Obstacle =
  "unassigned" | "deactivated" | "outside" | "outsideGroups" | "requester" | "claimed" | "voted" | "signIn";

const TO_SEE = ["unassigned", "deactivated", "outside"] as const;
const TO_APPROVE = [...TO_SEE, "requester", "claimed"] as const;
const TO_BE_ASSIGNED = ["outside", "deactivated", "requester"] as const;

/** Each act, and the obstacles to it in the order in which they are reported. */
const OBSTACLES = {
  /** Also to reveal its masked fields, and to ask back. */
  see: TO_SEE,
  /** To have words weighed that give no vote. A voter always may, so that a vote can be taken back for as long as it counts. */
  doubt: TO_SEE,
  /** To have an answer read at all. */
  submit: [...TO_SEE, "signIn"],
  /** To object, or to write something that decides nothing. */
  answer: [...TO_SEE, "claimed", "signIn"],
  approve: [...TO_APPROVE, "signIn"],
  claim: TO_APPROVE,
  release: [...TO_SEE, "claimed"],
  /** Otherwise one assignee could vote, pass the seat on, and have it vote again. */
  decline: [...TO_SEE, "voted"],
  handOver: [...TO_SEE, "requester", "voted", "claimed"],
  /** An admin's act on a question that is someone else's. */
  override: ["deactivated"],
  /** To get it from `to`, an escalation, the fallback or an admin. */
  beAssigned: TO_BE_ASSIGNED,
  /** To get it from someone who had it: by a hand-over, or as their deputy. */
  standIn: [...TO_BE_ASSIGNED, "outsideGroups"],
} as const satisfies Record<string, readonly Obstacle[]>;

export type Act = keyof typeof OBSTACLES;

/** Who must approve: a question's own terms, or those that something else would put on it. */
export type Requirement = Pick<Asked, "to" | "quorum" | "requester">;

type Test = (question: StoredQuestion, person: string, identities: Identities, signInAgeMs?: number) => boolean;

const TESTS: Record<Obstacle, Test> = {
  unassigned: (question, person, identities) => !isAddressedTo(question, person, identities),
  deactivated: (_question, person, identities) => identities.mayBeDeactivated(person),
  // A rule's audience does not widen a strict one of the asker's.
  outside: ({ asked: { to, ruling } }, person, identities) =>
    [to, ruling?.written?.to].some((audience) => isStrict(audience) && !identities.isWithin(audience, person)),
  outsideGroups: isOutsideGroups,
  requester: ({ asked }, person, identities) => isExcludedRequester(asked, person, identities),
  // A claim keeps others out, except where several people have to answer.
  claimed: ({ asked, progress: { claimedBy } }, person, identities) =>
    claimedBy !== undefined && identities.resolve(claimedBy) !== person && !needsSeveral(asked),
  voted: (question, person, identities) => countedAnswers(question).some(({ by }) => identities.mayBeSame(by, person)),
  signIn: ({ asked: { signedInWithin } }, _person, _identities, signInAgeMs = Infinity) =>
    signedInWithin !== undefined && signInAgeMs > signedInWithin,
};

/**
 * The one decision on who may do what with a question. `person` comes from `identities.resolve`. `signInAgeMs` is how
 * long ago they signed in, which only the server knows, and only of a session in the inbox.
 */
export function obstacleTo(
  act: Act,
  question: StoredQuestion,
  person: string,
  identities: Identities,
  signInAgeMs?: number,
): Obstacle | undefined {
  if (act === "doubt" && TESTS.voted(question, person, identities)) return undefined;
  return OBSTACLES[act].find((obstacle) => TESTS[obstacle](question, person, identities, signInAgeMs));
}

/** Throws the obstacle, if there is one, as `forbidden` or `claimed`. */
export function checkEligible(
  act: Act,
  question: StoredQuestion,
  person: string,
  identities: Identities,
  signInAgeMs?: number,
): void {
  const obstacle = obstacleTo(act, question, person, identities, signInAgeMs);
  if (obstacle === undefined) return;
  const message = explainObstacle(obstacle, act, question, person);
  if (obstacle !== "claimed") throw new HandraiseError("forbidden", message);
  throw new HandraiseError("claimed", message, { details: { claimedBy: question.progress.claimedBy } });
}

export function explainObstacle(obstacle: Obstacle, act: Act, question: StoredQuestion, person: string): string {
  const { id, progress } = question;
  const barred = act === "claim" ? "claim it" : act === "handOver" ? "choose who approves it" : undefined;
  const handOverHint = isStrict(question.asked.to)
    ? "Its audience is strict, so only someone in it can answer."
    : "Ask an assignee to hand it over.";
  return {
    unassigned: `Question ${id} is not assigned to ${person}. ${handOverHint}`,
    deactivated: `${person} is deactivated, and cannot act on questions. An admin can bring them back.`,
    outside: `${person} is outside the audience of question ${id}, which is strict. Only someone in it can have the question.`,
    outsideGroups: `Question ${id} needs several approvals, and ${person} is outside the groups or skills that it is for. Name someone within them, or ask an admin.`,
    requester: `${person} requested question ${id}, ${barred ? `and so cannot ${barred}` : "so someone else must approve it"}.`,
    claimed: `${progress.claimedBy} has claimed question ${id}. It must be released first.`,
    voted: `${person} has already answered question ${id}, and cannot pass it on.`,
    signIn: `Question ${id} can be answered only in the inbox, after a single sign-on within the last ${formatDuration(question.asked.signedInWithin ?? 0)}. Sign in there, and answer again.`,
  }[obstacle];
}

/** Whether these approvers are enough: distinct, active, within the audience, and not an excluded requester. */
export function meetsRequirement(
  requirement: Requirement,
  approvers: readonly string[],
  identities: Identities,
): boolean {
  const { to, quorum } = requirement;
  const counted: string[] = [];
  for (const person of approvers.map((name) => identities.resolve(name))) {
    if (identities.mayBeDeactivated(person) || isExcludedRequester(requirement, person, identities)) continue;
    if (to !== undefined && !identities.isWithin(to, person)) continue;
    if (!counted.some((other) => identities.mayBeSame(other, person))) counted.push(person);
  }
  return counted.length >= (quorum?.approvals ?? 1);
}

/** Whether this person's approval would settle the question now. One that is not routed yet goes by its `to`. */
export function couldDecideAlone(question: StoredQuestion, name: string, identities: Identities): boolean {
  const { asked, progress } = question;
  if (progress.assignments === undefined && asked.to !== undefined) return meetsRequirement(asked, [name], identities);
  return !needsSeveral(asked) && obstacleTo("approve", question, identities.resolve(name), identities) === undefined;
}

/** An assignment may hold an address that has since become someone's contact. */
export function isAddressedTo(question: StoredQuestion, person: string, identities: Identities): boolean {
  return !isRestricted(question) || assigneesOf(question).some((name) => identities.resolve(name) === person);
}

export function isExcludedRequester(
  { quorum, requester }: Requirement,
  person: string,
  identities: Identities,
): boolean {
  if (!quorum?.excludeRequester || requester === undefined) return false;
  // The asker's program names the requester, and may not keep the case that tells two ids apart.
  return requester.toLowerCase() === person.toLowerCase() || identities.mayBeSame(requester, person);
}

/** Whether no rule, grant or autopilot may approve it. None of them can sign in. */
export function needsPerson(asked: Asked): boolean {
  return asked.needsPerson === true || asked.signedInWithin !== undefined;
}

/** Whether a sign-in that is recent enough for `held` is so for `wanted` too. Undefined demands none. */
export function coversSignIn(held: number | undefined, wanted: number | undefined): boolean {
  return (held ?? Infinity) <= (wanted ?? Infinity);
}

export function isStrict(to: Audience | undefined): to is Exclude<Audience, string | readonly string[]> {
  return typeof to === "object" && "strict" in to && to.strict === true;
}

export function needsSeveral({ quorum }: Requirement): boolean {
  return (quorum?.approvals ?? 1) > 1;
}

/** Those whom the asker wrote into an escalation count as inside, once it has reached them. */
function isOutsideGroups({ asked, progress }: StoredQuestion, person: string, identities: Identities): boolean {
  const bound = needsSeveral(asked) && asked.to !== undefined ? identities.boundOf(asked.to) : undefined;
  if (bound === undefined) return false;
  const reached = (asked.escalate ?? []).slice(0, progress.escalations?.done ?? 0).map(({ to }) => to);
  return ![bound, ...reached].some((audience) => audience !== undefined && identities.isWithin(audience, person));
}
