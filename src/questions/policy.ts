import type { Transaction } from "../store/contract.js";
import type { Identities } from "./directory.js";
import type { Progress, StoredQuestion } from "./stored-question.js";
import type { Answer, GrantInput } from "./types.js";

export type NewDecision = Partial<Omit<NonNullable<Progress["decision"]>, "at">> &
  Pick<NonNullable<Progress["decision"]>, "source">;

/** What the rules make of a question that is not stored yet. */
export interface Judgement {
  /** The state of the policy that it was judged by. */
  revision: number;
  /** With the terms of its rule. */
  question: StoredQuestion;
  decision?: NewDecision;
  mayGrant: boolean;
  mayAutopilot: boolean;
}

/** Runs under the question's lock, as the last step before an answer counts. It may refuse the answer. */
export type AnswerCheck = (tx: Transaction, locked: StoredQuestion, identities: Identities) => void;

/** What questions need of rules and grants. `rules/stored-policy.ts` implements it. */
export interface Policy {
  /** Goes by what this process last read, and so makes no query as a rule. */
  judge(question: StoredQuestion): Promise<Judgement>;
  /** Fails the transaction if any process has changed the policy since this revision. It costs no round trip. */
  confirm(tx: Transaction, revision: number): void;
  refresh(): Promise<{ revision: number }>;
  /** Spends a use of a grant that covers the question, if there is one. */
  useGrant(tx: Transaction, question: StoredQuestion): Promise<NewDecision | undefined>;
  /** Judges an answer's edit, and checks its grant. */
  checkAnswer(question: StoredQuestion, answer: Answer, grant: GrantInput | undefined): Promise<AnswerCheck>;
}
