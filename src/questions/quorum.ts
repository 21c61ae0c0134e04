import { isDeepStrictEqual } from "node:util";
import type { Meaning } from "../replies/outcomes.js";
import { assigneesOf, countedAnswers, type StoredQuestion } from "./stored-question.js";
import type { Answer, Decision } from "./types.js";

export function meaningOf({ asked }: StoredQuestion, outcome: string | null): Meaning | undefined {
  return asked.choices.find(({ name }) => name === outcome)?.means;
}

export function isObjection(question: StoredQuestion, outcome: string | null): boolean {
  const meaning = meaningOf(question, outcome);
  return meaning === "reject" || meaning === "revise";
}

/** Without a roster names are typed freely, and another case must not make another person of the requester. */
export function isBarredRequester({ asked: { quorum, requester } }: StoredQuestion, person: string): boolean {
  return quorum?.excludeRequester === true && requester?.trim().toLowerCase() === person.trim().toLowerCase();
}

/** The votes that bring a decision no nearer: all but those for the leading outcome that is no objection. */
export function dissentingVotes(question: StoredQuestion): number {
  const outcomes = countedAnswers(question).map(({ outcome }) => outcome);
  const support = outcomes.map((outcome) =>
    isObjection(question, outcome) ? 0 : outcomes.filter((other) => other === outcome).length,
  );
  return outcomes.length - Math.max(0, ...support);
}

/** The decision that the counted answers make, `latest` being the last of them, or undefined while more are needed. */
export function decisionFrom(question: StoredQuestion, latest: Answer): Omit<Decision, "at" | "answers"> | undefined {
  const { quorum } = question.asked;
  const from = ({ outcome, text, data, edited, by, channel }: Answer): Omit<Decision, "at" | "answers" | "source"> => ({
    outcome,
    text,
    data,
    edited,
    by,
    channel,
  });
  if (!quorum || quorum.approvals === 1) {
    return { ...from(latest), source: latest.reading?.by === "default" ? "default" : "person" };
  }
  const votes = countedAnswers(question);
  const agreeing = votes.filter(({ outcome }) => outcome === latest.outcome);
  if (agreeing.length >= quorum.approvals) {
    // One person's form must not pass as everyone's.
    const data = agreeing.every((vote) => isDeepStrictEqual(vote.data, latest.data)) ? latest.data : null;
    return { ...from(latest), data, source: "quorum" };
  }
  const objection = votes.findLast(({ outcome }) => isObjection(question, outcome));
  if (objection && (quorum.veto || !canStillPass(question, votes, quorum.approvals))) {
    return { ...from(objection), source: "quorum" };
  }
  return undefined;
}

function canStillPass(question: StoredQuestion, votes: readonly Answer[], needed: number): boolean {
  if (question.asked.to === undefined) return true;
  const voters = new Set([...assigneesOf(question), ...votes.map(({ by }) => by)]);
  for (const { by, outcome } of votes) if (isObjection(question, outcome)) voters.delete(by);
  return [...voters].filter((person) => !isBarredRequester(question, person)).length >= needed;
}
