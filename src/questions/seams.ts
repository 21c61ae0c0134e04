import type { Json } from "../base/values.js";
import type { Reading } from "../replies/built-in-reader.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { StoredQuestion } from "./stored-question.js";
import type { Assignment } from "./types.js";

/** Something that has just happened to a question. `question` is its state afterwards. */
export interface QuestionChange {
  type: "asked" | "assigned" | "answered" | "commented" | "settled";
  question: StoredQuestion;
}

/** Runs inside the transaction of the change, so what it writes or enqueues commits with it. */
export type QuestionObserver = (tx: Transaction, change: QuestionChange) => void | Promise<void>;

/** Knows who people are. */
export interface Directory {
  /** The slow part of `assign`, done before the transaction. */
  prepare(question: StoredQuestion): Promise<void>;
  /** Who has a question with `to`: those who are `kept`, and as many more as it needs. */
  assign(tx: Transaction, question: StoredQuestion, kept: Assignment[]): Promise<Assignment[]>;
  /** After a vote that decided nothing: finds more people if those who have it can no longer agree. */
  refill(tx: Transaction, question: StoredQuestion): Promise<void>;
  /** The id of the person whom a name, an address or an id in another case stands for, or else the name itself. */
  identify(name: string): Promise<string>;
  /** Sees each change before the observers do, because it decides who is told now and who later. */
  track: QuestionObserver;
  /** Why a question may not be handed to this person, if that is so. */
  refuseAsAssignee(tx: Transaction, person: string): Promise<string | undefined>;
  /** Why this person may not act on questions at all, if that is so. */
  bar(reader: Reader, person: string): Promise<string | undefined>;
}

/** Asked before a question with `autopilot` is stored. It may add to `question.asked.notes`. */
type Autopilot = (question: StoredQuestion) => Promise<{ outcome: string; evidence: Json } | undefined>;

/** Gives a reader that uses the question's model, or undefined when it has none. It takes masked text, and never rejects. */
type ModelReading = (question: StoredQuestion) => Promise<((text: string) => Promise<Reading>) | undefined>;

/** What outer folders plug into questions. */
export interface QuestionSeams {
  observers: QuestionObserver[];
  /** Each announces, with `tx.readAhead`, what it will read when this person's answer is taken. */
  readAhead: Array<(tx: Transaction, question: StoredQuestion, by: string) => unknown>;
  directory?: Directory;
  /** Whether messages about the question were due, and none has gone out. */
  isUndelivered?: (reader: Reader, question: StoredQuestion) => Promise<boolean>;
  autopilot?: Autopilot;
  modelReading?: ModelReading;
}
