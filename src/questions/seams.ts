import type { Json } from "../base/values.js";
import type { Reading } from "../replies/built-in-reader.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { StoredQuestion } from "./stored-question.js";
import type { Assignment, Audience } from "./types.js";

/** Something that has just happened to a question. `question` is its state afterwards. */
export interface QuestionChange {
  type: "asked" | "assigned" | "answered" | "commented" | "settled";
  question: StoredQuestion;
}

/** Runs inside the transaction of the change, so what it writes or enqueues commits with it. */
export type QuestionObserver = (tx: Transaction, change: QuestionChange) => void | Promise<void>;

/** Whom names stand for, by the roster at one moment: strict where that entitles, and generous where it restricts. */
export interface Identities {
  /** The id of the person with this id or contact address, or else the name itself. Never by a display name. */
  resolve(name: string): string;
  /** Also by display name, and whatever the case or spacing. */
  mayBeSame(one: string, other: string): boolean;
  /** As generous as `mayBeSame`. */
  mayBeDeactivated(name: string): boolean;
  /** Whether an audience describes this person, whether or not routing would choose them. */
  isWithin(to: Audience, id: string): boolean;
  /** What an audience asks of everyone in it, if it names groups or skills. */
  boundOf(to: Audience): Audience | undefined;
}

/** Knows who people are. */
export interface Directory {
  identities(reader: Reader): Promise<Identities>;
  /** The slow part of `assign`, done before the transaction. */
  prepare(question: StoredQuestion): Promise<void>;
  /** Who has a question: those who are `kept`, and as many more as its `to` needs. */
  assign(tx: Transaction, question: StoredQuestion, kept: Assignment[]): Promise<Assignment[]>;
  /** After a vote that decided nothing: finds more people if those who have it can no longer agree. */
  refill(tx: Transaction, question: StoredQuestion): Promise<void>;
  /** The id of the person whom a requester's name stands for, matched generously, or else the name itself. */
  identify(name: string): Promise<string>;
  /** Sees each change before the observers do, because it decides who is told now and who later. */
  track: QuestionObserver;
  /** Refuses a name that is not on the roster, if there is a roster. */
  checkKnown(reader: Reader, person: string): Promise<void>;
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
