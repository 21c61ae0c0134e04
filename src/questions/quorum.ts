import { isDeepStrictEqual } from "node:util";
import type { Meaning } from "../replies/outcomes.js";
import type { Identities } from "./directory.js";
import { isExcludedRequester } from "./eligibility.js";
import { assigneesOf, countedAnswers, type StoredQuestion } from "./stored-question.js";
import type { Answer, Decision } from "./types.js";

export function meaningOf({ asked }: StoredQuestion, outcome: string | null): Meaning | undefined {
  return asked.choices.find(({ name }) => name === outcome)?.means;
}

export function isObjection(question: StoredQuestion, outcome: string | null): boolean {
  const meaning = meaningOf(question, outcome);
  return meaning === "reject" || meaning === "revise";
}

/** One vote a person, whatever names they went by: of their counted answers, only the last goes on counting. */
export function withOneVoteEach(answers: readonly Answer[], identities: Identities): Answer[] {
  const isReplaced = ({ by }: Answer, index: number): boolean =>
    answers.slice(index + 1).some((later) => later.counted && identities.mayBeSame(later.by, by));
  return answers.map((answer, index) =>
    answer.counted && isReplaced(answer, index) ? { ...answer, counted: false } : answer,
  );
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
export function decisionFrom(
  question: StoredQuestion,
  latest: Answer,
  identities: Identities,
): Omit<Decision, "at" | "answers"> | undefined {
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
  if (objection && (quorum.veto || !canStillPass(question, votes, quorum.approvals, identities))) {
    return { ...from(objection), source: "quorum" };
  }
  return undefined;
}

function canStillPass(
  question: StoredQuestion,
  votes: readonly Answer[],
  needed: number,
  identities: Identities,
): boolean {
  if (question.asked.to === undefined) return true;
  const idOf = ({ by }: Answer): string => identities.resolve(by);
  const voters = new Set([...assigneesOf(question).map((name) => identities.resolve(name)), ...votes.map(idOf)]);
  for (const vote of votes) if (isObjection(question, vote.outcome)) voters.delete(idOf(vote));
  return [...voters].filter((person) => !isExcludedRequester(question.asked, person, identities)).length >= needed;
}
