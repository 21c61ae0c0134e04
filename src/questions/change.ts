import type { Transaction } from "../store/contract.js";
import type { StoredQuestion } from "./stored-question.js";

/** Something that has just happened to a question. `question` is its state afterwards. */
export interface QuestionChange {
  /** An answer that decides the question is told only as `settled`. */
  type: "asked" | "assigned" | "answered" | "commented" | "settled";
  question: StoredQuestion;
  /** Those whose votes a comment has suspended, and who have to be told. */
  suspended?: readonly string[];
}

/** Runs inside the transaction of the change, so what it writes or enqueues commits with it. */
export type QuestionObserver = (tx: Transaction, change: QuestionChange) => void | Promise<void>;
