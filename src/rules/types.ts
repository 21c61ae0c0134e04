import type { Audience, Decision, QuestionInput, Quorum } from "../questions/types.js";
import type { Page, PageRequest } from "../store/paging.js";
import type { NamedRule, Rule, RuleAction } from "./schema.js";

/** A list of rules, or the text of a rules file. */
export type RulesInput = readonly Rule[] | string;

/** How one rule differs from the version before. */
export interface RuleChange {
  rule: string;
  change: "added" | "changed" | "moved" | "removed";
}

/** One version of the rules. Version 0 is the empty list that a store starts with. */
export interface RuleSet {
  version: number;
  rules: NamedRule[];
  /** The file with its comments, where the rules were given as text. */
  text: string | null;
  by: string | null;
  at: string | null;
  changes: RuleChange[];
}

export interface SetRulesOptions {
  by?: string;
  /** Fails with `out_of_date` unless this is still the current version. */
  ifVersion?: number;
  /** The name that errors give to the text. */
  file?: string;
}

/** A question to try the rules on. Without `outcomes` it has `approved` and `rejected`. */
export interface TrialQuestion extends Partial<QuestionInput> {
  /** The API caller that would ask it. */
  asker?: string;
}

/** What the rules would do with one question. */
export interface RuleExplanation {
  /** `ask` also where no rule applies. */
  action: RuleAction;
  rule: string | null;
  version: number;
  /** Why, in words. */
  reason: string;
  /** Who would be asked. */
  to: Audience | null;
  quorum: Required<Quorum> | null;
  /** What came of each rule for this kind that was looked at, in that order. */
  steps: Array<{ rule: string; result: string }>;
}

/** A question that people decided otherwise than a rule would. */
export interface ReplayDifference {
  questionId: string;
  kind: string | null;
  /** Its first 200 characters, on one line. */
  message: string;
  rule: string;
  action: "allow" | "refuse";
  outcome: string | null;
  /** They approved it only after changing it. */
  edited: boolean;
  by: string | null;
}

/** What a draft of the rules would have made of the stored history. */
export interface Replay {
  questions: number;
  allowed: number;
  refused: number;
  /** How many fewer would have gone to people, audits aside. Negative where more would. */
  fewer: number;
  /** Those where a condition failed or a shell line was unclear. */
  doubtful: number;
  /** Each rule of the draft, and how many questions it would have applied to. */
  rules: Array<{ rule: string; action: RuleAction; questions: number }>;
  /** How many of those allowed or refused were decided otherwise by people. */
  differing: number;
  /** The oldest 1,000 of them. */
  differences: ReplayDifference[];
}

/** A rule that people have in effect been following. */
export interface RuleSuggestion {
  /** `set` takes it as it is. */
  rule: NamedRule;
  /** How many of people's decisions it matches. */
  covers: number;
  /** In how many of those they did what it would do. */
  agreed: number;
  /** How many decisions of its kind were looked at. */
  decisions: number;
  /** The same counts among the newest decisions alone, to which it was not fitted. */
  unseen: { covers: number; agreed: number };
}

export interface RulesApi {
  /** Replaces all the rules. It holds in every process from the next question. */
  set(rules: RulesInput, options?: SetRulesOptions): Promise<RuleSet>;
  /** The rules in force, or an earlier version. */
  get(version?: number): Promise<RuleSet>;
  /** Newest first. */
  history(page?: PageRequest): Promise<Page<RuleSet>>;
  /** Which rule would apply, and why. Nothing is stored. With `rules`, it tries that draft. */
  test(question: TrialQuestion, options?: { rules?: RulesInput; file?: string }): Promise<RuleExplanation>;
  /** What a draft would have changed in the stored history. Nothing is stored. */
  replay(rules: RulesInput, options?: { kind?: string; file?: string }): Promise<Replay>;
  /** Rules that would have decided as people did, those that cover most first. None applies until it is `set`. */
  suggest(options?: { kind?: string }): Promise<RuleSuggestion[]>;
}

/** An approver's bounded permission for more of the same. */
export interface Grant {
  id: string;
  status: "active" | "expired" | "used" | "revoked";
  /** The granter. */
  by: string;
  kind: string | null;
  asker: string | null;
  /** The question whose approval made it. */
  questionId: string;
  /** What it allows, in a sentence. */
  description: string;
  /** The values that must be equal, by path. Sensitive ones are masked, and one over 1,000 characters is given as its start. */
  same: Record<string, unknown>;
  atMost: Record<string, number>;
  /** How many questions it may decide in all. Null for no limit. */
  uses: number | null;
  used: number;
  createdAt: string;
  expiresAt: string;
  revokedAt: string | null;
  revokedBy: string | null;
}

export interface GrantFilter extends PageRequest {
  /** Default: `active`, those in force. */
  status?: "active" | "all";
  /** The granter. */
  by?: string;
  kind?: string;
}

export interface GrantsApi {
  /** Newest first. */
  list(filter?: GrantFilter): Promise<Page<Grant>>;
  /** The start of an id will do. */
  get(id: string): Promise<Grant>;
  /** What it has decided, newest first. */
  decisions(id: string, page?: PageRequest): Promise<Page<AutomaticDecision>>;
  revoke(id: string, options?: { by?: string }): Promise<Grant>;
}

export type AutomaticSource = Exclude<Decision["source"], "person" | "quorum">;

/** A question that was decided without a person. */
export interface AutomaticDecision {
  questionId: string;
  kind: string | null;
  message: string;
  outcome: string | null;
  source: AutomaticSource;
  /** The rule's name, where one decided. */
  rule: string | null;
  /** The grant's id, where one decided. */
  grant: string | null;
  /** The granter. */
  by: string | null;
  at: string;
  review: { verdict: "right" | "wrong"; by: string | null; at: string; note: string | null } | null;
}

export interface OversightFilter extends PageRequest {
  source?: AutomaticSource;
  kind?: string;
  rule?: string;
  grant?: string;
  /** The granter. */
  by?: string;
  /** `none` gives those that nobody has marked. */
  verdict?: "right" | "wrong" | "none";
}

/** How an `allow` or `refuse` rule has done since it was last changed. */
export interface RuleRecord {
  rule: string;
  action: "allow" | "refuse";
  decided: number;
  /** Audits that people answered, and decisions that they marked. */
  checked: number;
  disagreed: number;
  /** People disagreed with at least 2 of its last 20 checks. */
  disputed: boolean;
}

export interface OversightStatus {
  /** While it is set, no rule allows, and no grant or autopilot decides. */
  paused: { by: string | null; at: string; reason: string | null } | null;
  /** The questions that rules, grants and autopilot kept from people. */
  interruptionsSaved: number;
  sources: Array<{ source: AutomaticSource; decided: number; right: number; wrong: number }>;
  rules: RuleRecord[];
}

export interface OversightApi {
  /** All that was decided without a person, newest first. */
  list(filter?: OversightFilter): Promise<Page<AutomaticDecision>>;
  /** Says whether such a decision was right. It does not undo it. */
  mark(
    questionId: string,
    review: { verdict: "right" | "wrong"; by?: string; note?: string },
  ): Promise<AutomaticDecision>;
  status(): Promise<OversightStatus>;
  /** Sends everything back to people. Refusals still hold. */
  pause(options?: { by?: string; reason?: string }): Promise<OversightStatus>;
  resume(options?: { by?: string }): Promise<OversightStatus>;
}
