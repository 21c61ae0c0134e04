import { levelOf } from "../people/ranking/skills.js";
import { countsOnTopics } from "../people/track-record.js";
import type { People, Person } from "../people/types.js";
import type { Reader } from "../store/contract.js";
import type { SkillGap } from "./types.js";

const FEWEST_QUESTIONS = 3;
const FEW_PEOPLE = 2;
const COVERING_LEVEL = 0.5;
const COVERING_ANSWERS = 10;
const MOST_GAPS = 10;
const MOST_CANDIDATES = 3;

/** Someone covers a skill by declaring it, or by having answered on it often and been right four times in five. */
export async function skillGaps(
  reader: Reader,
  people: People,
  demand: ReadonlyMap<string, number>,
): Promise<SkillGap[]> {
  const wanted = [...demand].filter(([, questions]) => questions >= FEWEST_QUESTIONS);
  const roster = wanted.length > 0 ? await people.list() : [];
  if (roster.length === 0) return [];
  const rows = await countsOnTopics(
    reader,
    wanted.map(([skill]) => skill),
  );
  const records = new Map(rows.map((row) => [`${row.topic}\n${row.person}`, row]));
  const gaps = wanted.map(([skill, questions]) => {
    const covering = roster.filter((person) => {
      const { answered = 0, misses = 0 } = records.get(`${skill}\n${person.id}`) ?? {};
      return levelOf(person, skill) >= COVERING_LEVEL || (answered >= COVERING_ANSWERS && misses * 5 <= answered);
    });
    return { skill, questions, covering };
  });
  const demandPerPerson = ({ questions, covering }: (typeof gaps)[number]): number =>
    questions / (covering.length + 0.5);
  return gaps
    .filter(({ covering }) => covering.length <= FEW_PEOPLE)
    .sort((a, b) => demandPerPerson(b) - demandPerPerson(a))
    .slice(0, MOST_GAPS)
    .map(({ skill, questions, covering }) => {
      const others = roster.filter((person) => !covering.includes(person));
      const candidates = others.map((person) =>
        candidateOf(person, skill, covering, records.get(`${skill}\n${person.id}`)),
      );
      const best = candidates.filter(({ reasons }) => reasons.length > 0).sort((a, b) => b.score - a.score);
      const couldGrow = best.slice(0, MOST_CANDIDATES).map(({ person, reasons }) => ({ person, reasons }));
      return { skill, questions, coveredBy: covering.map(({ id }) => id), couldGrow };
    });
}

function candidateOf(
  person: Person,
  skill: string,
  covering: readonly Person[],
  record: { answered: number; misses: number } | undefined,
): { person: string; reasons: string[]; score: number } {
  const level = levelOf(person, skill);
  const good = record && record.misses * 2 < record.answered ? record.answered - record.misses : 0;
  const isStrong = (who: Person, name: string): boolean => levelOf(who, name) >= COVERING_LEVEL;
  const shared = Object.keys(person.skills).filter(
    (name) => isStrong(person, name) && covering.some((other) => isStrong(other, name)),
  );
  const colleague = covering.find(({ groups }) => groups.some((group) => person.groups.includes(group)));
  const signs: [weight: number, reason: string][] = [
    [2 * level, `already declares it at ${level}`],
    [Math.min(1, good / 5), `has answered ${good} on it without fault`],
    [Math.min(0.5, shared.length / 4), `has ${shared.join(", ")} in common with those who cover it`],
    [colleague ? 0.1 : 0, `is in a group with ${colleague?.id}, who covers it`],
  ];
  const found = signs.filter(([weight]) => weight > 0);
  return {
    person: person.id,
    reasons: found.map(([, reason]) => reason),
    score: found.reduce((sum, [weight]) => sum + weight, 0),
  };
}
