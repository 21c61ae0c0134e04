export interface StatsFilter {
  /** Counts questions asked from then on: a date, or a duration before now such as `"7d"`. Default: the last 30 days. */
  since?: Date | string;
  until?: Date | string;
  kind?: string;
  /** The length of each entry of `timeline`, in UTC. Defaults to one that suits the span. */
  interval?: "hour" | "day" | "week";
}

/** Rates are from 0 to 1, and null where there is nothing to divide by. */
export interface Figures {
  questions: number;
  /** Settled by a person or a quorum. */
  byPeople: number;
  byAutopilot: number;
  byRule: number;
  byGrant: number;
  /** The questions that autopilot, rules and grants kept from people. */
  interruptionsSaved: number;
  expired: number;
  withdrawn: number;
  open: number;
  /** Tasks that `solve` finished without asking. */
  solvedAlone: number;
  /** Of all questions, and tasks solved alone, the share that was put to a person. */
  interventionRate: number | null;
  /** Reviews that edited the content, rejected it or asked for changes. */
  changed: number;
  /** `changed`, as a share of the reviews that people decided. */
  changeRate: number | null;
  timeToAnswer: { medianMs: number; p90Ms: number } | null;
}

/** All that is open now, whenever it was asked. */
export interface Backlog {
  open: number;
  /** Queued behind a limit or working hours, waiting for a digest, or held back from a flood. */
  held: number;
  oldest: { question: string; ageMs: number } | null;
}

/** A kind of question that people have always approved unchanged. */
export interface RubberStamp {
  kind: string;
  approvals: number;
  /** With 95% confidence, a review changes less than this share. */
  changeRateBelow: number;
}

/** A skill in demand that few people cover. */
export interface SkillGap {
  skill: string;
  questions: number;
  coveredBy: string[];
  couldGrow: { person: string; reasons: string[] }[];
}

export interface Stats {
  /** ISO 8601, as is every time here. */
  since: string;
  until: string;
  interval: "hour" | "day" | "week";
  total: Figures;
  backlog: Backlog;
  timeline: (Figures & { start: string })[];
  /** A question counts for those who answered it; one that nobody answered counts for its assignees. */
  byPerson: (Figures & { person: string })[];
  byKind: (Figures & { kind: string | null })[];
  alwaysApproved: RubberStamp[];
  skillGaps: SkillGap[];
}

/** `hub.stats` */
export type ReadStats = (query?: StatsFilter) => Promise<Stats>;
