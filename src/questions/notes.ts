import type { TraceParent } from "../base/tracing.js";

/** Autopilot's guess as it stood when the question was asked, before anyone answered. */
export type Forecast = {
  label: string;
  confidence: number;
  /** The confidence takes the nearest examples into account. */
  blended?: true;
  /** The chance that the guess is wrong. Null until people have checked enough guesses to say. */
  risk: number | null;
  /** Whether the guess was safe enough to decide the question. If a person then decides instead, that is an audit. */
  licensed: boolean;
};

/** What built-in features store with a question. It is in no public record. */
export interface Notes {
  /** The span under which its deliveries and its wait are traced. */
  trace?: TraceParent;
  /** The outcomes that count only with a text beside them. */
  needsReply?: string[];
  /** Stored, since the answer may be taken by a process with other settings. */
  lessons?: {
    /** The asking step draws the lessons itself, so no job is needed. */
    inStep?: true;
    requireAcceptance?: true;
    /** The ids of the lessons that the draft was checked against. */
    checked?: string[];
  };
  /** Shown to nobody, so that an audit looks like any other question. */
  autopilot?: { embedder: string; embedding?: string; forecast?: Forecast; generation?: number };
}
