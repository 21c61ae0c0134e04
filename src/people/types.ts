import type { Duration } from "../base/duration.js";
import type { Assignment, Audience, QuestionOptions } from "../questions/types.js";

export interface Leave {
  /** The first day away, as `YYYY-MM-DD` in the person's time zone. */
  from: string;
  /** The last day away. */
  until: string;
  /** Stands in during this leave, in place of the person's usual deputy. */
  deputy?: string;
}

export interface PersonLimits {
  /** The most questions that may be open with them at once. */
  open?: number;
  /** The most questions that they may be sent in any hour. */
  perHour?: number;
}

export interface Person {
  id: string;
  name: string | null;
  /** A deactivated person keeps their history, but is never asked and cannot answer. */
  active: boolean;
  /** Their address on each type of channel, such as `{ email: "p1@example.com", slack: "U024BE7LH" }`. */
  contacts: Record<string, string>;
  /** Where to reach them: the preferred channel, then its fallbacks. Empty means no preference. */
  channels: string[];
  groups: string[];
  /** Declared skills, each from 0 to 1. */
  skills: Record<string, number>;
  /** An IANA name, in which `hours` and `leave` are read. */
  timeZone: string;
  /** Such as `"mon-fri 09:00-17:00, sat 10:00-14:00"`. Null means always. */
  hours: string | null;
  leave: Leave[];
  /** Who is asked in their place while they are on leave, and after they are deactivated. */
  deputy: string | null;
  limits: PersonLimits;
}

/** Fields that are left out keep their value. A list of skills declares each at the level "good" (0.7). */
export type PersonInput = { id: string } & Partial<Omit<Person, "id" | "skills">> & {
    skills?: Record<string, number> | string[];
  };

export interface PeopleFilter {
  group?: string;
  skill?: string;
  /** Also lists deactivated people. */
  all?: boolean;
}

/** What a piece of work is about. */
export interface Subject {
  message?: string;
  topic?: string | null;
  tags?: readonly string[];
}

export interface RecordInput extends Subject {
  person: string;
  /** Whether they got it right. Leave it out for work that nobody has judged. */
  correct?: boolean;
  /** How long they took to answer. */
  responseMs?: number;
  /** Defaults to now. */
  at?: Date;
}

export interface TrackRecord {
  answered: number;
  right: number;
  wrong: number;
  meanResponseMs: number | null;
  topics: Record<string, { answered: number; right: number; wrong: number }>;
}

export interface RankInput extends Subject {
  /** Skills that the work calls for. They raise those who have them and exclude nobody. */
  skills?: readonly string[];
  /** Ranks only these people. Defaults to everyone who is active. */
  among?: readonly string[];
  at?: Date;
}

export interface Ranked {
  person: string;
  /** From 0 to 1. Comparable within one ranking only. */
  score: number;
  reasons: string[];
}

/** The parts of a question that decide who gets it. `to` defaults to `"best"`. */
export type RouteInput = Subject &
  Pick<QuestionOptions, "to" | "quorum" | "priority" | "requester" | "deadline"> & { at?: Date };

export interface Route {
  assignments: Assignment[];
  passedOver: { person: string; reasons: string[] }[];
  /** Why the people that `to` describes are too few, if they are. */
  alert: string | null;
}

/** The `routing` setting of a hub. */
export interface RoutingSettings {
  /** Who is asked when too few of the people that a question is for are eligible. */
  fallback?: Audience;
  /** How often questions of low priority are sent, together. Default `"4h"`. */
  digestEvery?: Duration;
  /** Past this many unanswered questions from one flow in this time, its next ones wait. Default: 100 in `"10m"`. */
  flood?: false | { questions?: number; per?: Duration };
}

export interface RosterImport {
  added: string[];
  updated: string[];
  /** Columns that hold nothing Handraise knows of. */
  ignoredColumns: string[];
}

export interface Deactivation {
  person: Person;
  /** Each open question that they held, and who has it now. `to` is empty where nobody is eligible. */
  moved: { question: string; to: string[] }[];
}

/** `hub.people` */
export interface People {
  /** Adds a person, or changes the given fields of one who exists. `by` is who the audit log names. */
  put(person: PersonInput, options?: { by?: string }): Promise<Person>;
  /** Fails with `not_found`. */
  get(id: string): Promise<Person>;
  /** Null for an id that is not on the roster. Finds deactivated people too. */
  find(id: string): Promise<Person | null>;
  /** Who has this address on this type of channel, whatever its case. Finds deactivated people too. */
  findByContact(channel: string, address: string): Promise<Person | null>;
  list(filter?: PeopleFilter): Promise<Person[]>;
  /** Stops asking them, and moves their open questions. `put({ id, active: true })` brings them back. */
  deactivate(id: string, options?: { by?: string }): Promise<Deactivation>;
  /** Deactivates them, and deletes their profile and track record. Their id stays beside what they did. */
  delete(id: string, options?: { by?: string }): Promise<Pick<Deactivation, "moved">>;
  /** Reads a CSV, JSON or YAML roster, and stores all of it or none. `name` is its file name. */
  import(
    roster: string | Uint8Array,
    options?: { name?: string; dryRun?: boolean; by?: string },
  ): Promise<RosterImport>;
  /** Adds past work to the track record. Answers are added by themselves. */
  record(work: RecordInput | readonly RecordInput[]): Promise<void>;
  /** Says whether a question's decision turned out right. A later verdict replaces an earlier one. */
  verdict(questionId: string, verdict: { correct: boolean; by?: string; note?: string }): Promise<void>;
  trackRecord(id: string): Promise<TrackRecord>;
  /** Best first, by ability alone: hours, load and limits play no part. */
  rank(work: RankInput): Promise<Ranked[]>;
  /** Who would be asked, and why. Nobody is. */
  route(question: RouteInput): Promise<Route>;
}
