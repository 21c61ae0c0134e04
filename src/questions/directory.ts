import type { Reader, Transaction } from "../store/contract.js";
import type { StoredQuestion } from "./stored-question.js";
import type { Assignment, Audience } from "./types.js";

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

/** What questions need to know about people. `people/directory.ts` implements it. */
export interface Directory {
  identities(reader: Reader): Promise<Identities>;
  /** An audience in its long form, with each bare name sorted into people and groups. */
  describe(to: Audience): Promise<Exclude<Audience, string | readonly string[]>>;
  /** The slow part of `assign`, done before the transaction. */
  prepare(question: StoredQuestion): Promise<void>;
  /** Who has a question: those who are `kept`, and as many more as its `to` needs. */
  assign(tx: Transaction, question: StoredQuestion, kept: Assignment[]): Promise<Assignment[]>;
  /** After a vote that decided nothing: new assignments, if those who have it can no longer agree. */
  refill(tx: Transaction, question: StoredQuestion): Promise<Assignment[] | undefined>;
  /** The id of the person whom a requester's name stands for, matched generously, or else the name itself. */
  identify(name: string): Promise<string>;
  /** Refuses a name that is not on the roster, if there is a roster. */
  checkKnown(reader: Reader, person: string): Promise<void>;
}
