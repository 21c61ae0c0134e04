import { counted } from "../../base/counted.js";
import { DAY_MS } from "../../base/duration.js";
import { fold } from "../../base/words.js";
import type { Person, Ranked, RankInput } from "../types.js";
import { Evidence, type History } from "./history.js";
import { levelOf, skillsNamedIn } from "./skills.js";

/** How many results it takes for each level to count as much as the one above: team, person, subject. */
const TEAM_PRIOR = 10;
const PERSON_PRIOR = 4;
const SUBJECT_PRIOR = 8;
/** Where the work calls for skills, the share of the expectation that rests on what was declared. */
const DECLARED_SHARE = 0.6;
const FAMILIARITY_SHARE = 0.2;
const NO_EVIDENCE = new Evidence();

export interface Rating extends Omit<Ranked, "reasons"> {
  /** Put into words only on demand, since routing shows those of the chosen alone. */
  reasons(): string[];
  /** How many pieces of work are on their record. */
  experience: number;
  /** Their mean declared level of the skills that the work calls for; null when it calls for none. */
  declared: number | null;
}

/**
 * Scores the chance that each person gets this work right, a little raised by recent work like it.
 * Where results do not tell people apart, as when all are right, that recent work decides the order.
 */
export function rankPeople(
  people: readonly Pick<Person, "id" | "skills">[],
  history: History,
  work: Omit<RankInput, "at" | "among">,
  at: number,
): Rating[] {
  const evidenceOf = history.evidence(work, at);
  const teamRate = rateOfAll(evidenceOf.values());
  const skills = [...new Set([...(work.skills ?? []).map(fold), ...skillsNamedIn(work, people)])];
  const ratings = people.map((person): Rating => {
    const evidence = evidenceOf.get(person.id) ?? NO_EVIDENCE;
    const declared = skills.length
      ? skills.reduce((sum, skill) => sum + levelOf(person, skill), 0) / skills.length
      : null;
    const overall = shrink(evidence.farRight, evidence.far, teamRate, PERSON_PRIOR);
    const expected = declared === null ? overall : overall + DECLARED_SHARE * (declared - overall);
    const chance = shrink(evidence.nearRight, evidence.near, expected, SUBJECT_PRIOR);
    return {
      person: person.id,
      score: chance * (1 - FAMILIARITY_SHARE / (1 + evidence.familiarity)),
      reasons: () => [...skillReasons(person, skills), ...recordReasons(evidence, work.topic, at)],
      experience: evidence.total,
      declared,
    };
  });
  return ratings.sort((a, b) => b.score - a.score || (a.person < b.person ? -1 : 1));
}

function shrink(right: number, results: number, toward: number, strength: number): number {
  return (right + toward * strength) / (results + strength);
}

/** Presumes that a team is right until verdicts say otherwise: a record with no fault then favours nobody. */
function rateOfAll(everyone: Iterable<Evidence>): number {
  let right = 0;
  let results = 0;
  for (const evidence of everyone) {
    right += evidence.nearRight + evidence.farRight;
    results += evidence.near + evidence.far;
  }
  return shrink(right, results, 1, TEAM_PRIOR);
}

function skillReasons(person: Pick<Person, "skills">, skills: readonly string[]): string[] {
  if (skills.length === 0) return [];
  const held = skills.filter((skill) => levelOf(person, skill) > 0);
  if (held.length === 0) return [`has not declared ${skills.join(" or ")}`];
  return [`declares ${held.map((skill) => `${skill} at ${levelOf(person, skill)}`).join(", ")}`];
}

function recordReasons(evidence: Evidence, topic: string | null | undefined, at: number): string[] {
  const { total, judged, right, related, relatedJudged, relatedRight } = evidence;
  if (total === 0) return ["has no track record yet, so is taken to be as good as the team"];
  const like = topic ? `on ${topic} or like this one` : "like this one";
  const days = Math.floor(Math.max(0, at - evidence.lastRelatedAt) / DAY_MS);
  const latest = days === 0 ? "within a day" : `${counted(days, "day")} ago`;
  const reasons = [
    related === 0
      ? `has handled no question ${like}`
      : `handled ${counted(related, "question")} ${like}, the latest ${latest}`,
  ];
  const usual = Math.round(100 * (evidence.usualShare ?? 0));
  if (usual >= 20) reasons.push(`would take about ${usual}% of such work, going by the team's recent work`);
  if (relatedJudged > 0) reasons.push(`was right on ${relatedRight} of ${relatedJudged} such questions with a verdict`);
  if (judged > relatedJudged) reasons.push(`was right on ${right} of ${judged} overall`);
  return reasons;
}
