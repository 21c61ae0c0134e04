import { DAY_MS } from "../../base/duration.js";
import { fold } from "../../base/words.js";
import type { Subject } from "../types.js";
import { Habits } from "./habits.js";
import { WINDOW } from "./recent-work.js";
import { type Terms, termsOf, unpackText } from "./terms.js";
import { RIGHT, UNJUDGED, WorkLog, WRONG } from "./work-log.js";

/** Who is on a subject changes within days; how good they are at it changes over seasons. */
const FAMILIARITY_FADES_MS = DAY_MS;
const RESULTS_FADE_MS = 180 * DAY_MS;
/** An answer that nobody has faulted is weak evidence that it was right. */
const UNJUDGED_WEIGHT = 0.2;
/** Unrelated work counts a little, so that those at work now come before those long gone. */
const UNRELATED_WEIGHT = 0.0005;
const SAME_TOPIC_WEIGHT = 0.15;
const SIMILAR_FROM = 0.25;

/** Learning costs more the more people there are. This bounds pieces times people, for one ranking's catching up. */
const MOST_LEARNING = 100_000;
/** The share of familiarity that is learnt. The fixed formula keeps the rest, since it also sees older work. */
const MOST_TRUST = 0.9;
/** After this many steps of learning, half of that share is reached. */
const TRUSTED_AFTER = 50;
/**
 * Habits say whose work something usually is, not who gets it right, so they give way where mistakes are common. Their share
 * is halved once this much of the record is marked wrong.
 */
const DOUBTED_AT = 0.1;
const TEXTS_A_TURN = 500;

export interface PastWork {
  person: string;
  /** Already folded. */
  topic: string | null;
  /** From `packText`. It is unpacked only when it is indexed, which is most of the cost of adding it. */
  text: string;
  /** Work added again under the same key changes only its verdict. */
  key?: string | null;
  correct: boolean | null;
  at: number;
}

/** One person's history as it bears on one subject. */
export class Evidence {
  /** Weighted results, and the right ones among them: on the subject, and on everything else. */
  near = 0;
  nearRight = 0;
  far = 0;
  farRight = 0;
  /** How much like work they have done lately, without getting it wrong. */
  familiarity = 0;
  /** The learnt chance that such work would be theirs, once enough has been learnt. */
  usualShare: number | undefined;
  /** Plain counts, for the reasons. */
  total = 0;
  judged = 0;
  right = 0;
  related = 0;
  relatedJudged = 0;
  relatedRight = 0;
  lastRelatedAt = Number.NEGATIVE_INFINITY;
}

/** Everyone's past work, held in memory. It only ever grows. */
export class History {
  readonly #log = new WorkLog();
  readonly #habits = new Habits(this.#log);
  readonly #people = new Map<string, number>();
  readonly #topics = new Map<string, number>();
  readonly #topicNames: string[] = [];
  readonly #keyed = new Map<string, number>();
  /** The texts of the latest pieces, which were added since the last ranking and are not indexed yet. */
  readonly #unindexed: string[] = [];

  get size(): number {
    return this.#log.size;
  }

  add(work: PastWork): void {
    const verdict = work.correct === null ? UNJUDGED : work.correct ? RIGHT : WRONG;
    const known = work.key ? this.#keyed.get(work.key) : undefined;
    if (known !== undefined) {
      this.#log.verdict[known] = verdict;
      return;
    }
    const topic = work.topic ? numberOf(this.#topics, work.topic) : -1;
    if (work.topic && topic === this.#topicNames.length) this.#topicNames.push(work.topic);
    const piece = this.#log.add(numberOf(this.#people, work.person), topic, verdict, work.at);
    if (work.key) this.#keyed.set(work.key, piece);
    this.#unindexed.push(work.text);
  }

  /** What the history says of each person who has any, about this subject at this time. */
  evidence(subject: Subject, at: number): Map<string, Evidence> {
    this.#catchUp();
    const terms = termsOf(subject);
    const people = this.#weigh(terms, (subject.topic ? this.#topics.get(fold(subject.topic)) : undefined) ?? -2, at);
    this.#applyHabits(people, terms, at);
    const byId = new Map<string, Evidence>();
    for (const [id, number] of this.#people) byId.set(id, people[number] as Evidence);
    return byId;
  }

  /** Indexes and learns from the newest work now. Older texts follow in the background, so that no ranking waits long. */
  #catchUp(): void {
    const { size, texts } = this.#log;
    const first = size - this.#unindexed.length;
    const learnt = Math.min(WINDOW, Math.ceil(MOST_LEARNING / this.#people.size));
    const newest = this.#unindexed.splice(-(WINDOW + learnt));
    for (const [place, text] of newest.entries()) {
      const piece = size - newest.length + place;
      const topic = this.#topicNames[this.#log.topic[piece] as number];
      this.#habits.add(piece, termsOf({ ...unpackText(text), topic }), piece >= size - learnt);
    }
    const older = this.#unindexed.splice(0);
    const turn = (): void => {
      const some = older.splice(-TEXTS_A_TURN);
      for (const [place, text] of some.entries())
        texts.backfill(first + older.length + place, termsOf(unpackText(text)));
      if (older.length > 0) setTimeout(turn).unref();
    };
    if (older.length > 0) setTimeout(turn).unref();
  }

  /** By the number of the person. */
  #weigh(terms: Terms, topic: number, at: number): Evidence[] {
    const log = this.#log;
    const { scores, best, strength } = log.texts.search(terms);
    const people = [...this.#people.keys()].map(() => new Evidence());
    const scale = strength / (best * best);
    for (let piece = 0; piece < scores.length; piece++) {
      const evidence = people[log.person[piece] as number] as Evidence;
      const verdict = log.verdict[piece] as number;
      const doneAt = log.at[piece] as number;
      const likeness = (scores[piece] as number) * (scores[piece] as number) * scale;
      const onTopic = log.topic[piece] === topic;
      const relevance = onTopic ? 1 : likeness;
      const age = Math.max(0, at - doneAt);
      const weight = ((verdict === UNJUDGED ? UNJUDGED_WEIGHT : 1) * RESULTS_FADE_MS) / (RESULTS_FADE_MS + age);
      evidence.near += weight * relevance;
      evidence.far += weight * (1 - relevance);
      if (verdict !== WRONG) {
        evidence.nearRight += weight * relevance;
        evidence.farRight += weight * (1 - relevance);
        const closeness = onTopic ? 2 * likeness + SAME_TOPIC_WEIGHT : likeness + UNRELATED_WEIGHT * strength;
        evidence.familiarity += (closeness * FAMILIARITY_FADES_MS) / (FAMILIARITY_FADES_MS + age);
      }
      count(evidence, verdict, relevance >= SIMILAR_FROM, doneAt);
    }
    return people;
  }

  /** Shares the team's familiarity out as the learnt habits would, to the degree that they have been learnt. */
  #applyHabits(people: readonly Evidence[], terms: Terms, at: number): void {
    const { steps } = this.#habits;
    if (steps === 0) return;
    const wrongShare = people.reduce((sum, { judged, right }) => sum + judged - right, 0) / this.size;
    const trust = MOST_TRUST / (1 + (TRUSTED_AFTER / steps) ** 2) / (1 + (wrongShare / DOUBTED_AT) ** 2);
    const chances = this.#habits.predict(terms, at);
    const total = people.reduce((sum, { familiarity }) => sum + familiarity, 0);
    for (const [person, evidence] of people.entries()) {
      evidence.usualShare = trust > 0.5 ? chances.get(person) : undefined;
      evidence.familiarity += trust * (total * (chances.get(person) ?? 0) - evidence.familiarity);
    }
  }
}

function count(evidence: Evidence, verdict: number, isRelated: boolean, at: number): void {
  const judged = verdict === UNJUDGED ? 0 : 1;
  const right = verdict === RIGHT ? 1 : 0;
  evidence.total++;
  evidence.judged += judged;
  evidence.right += right;
  if (!isRelated) return;
  evidence.related++;
  evidence.relatedJudged += judged;
  evidence.relatedRight += right;
  evidence.lastRelatedAt = Math.max(evidence.lastRelatedAt, at);
}

function numberOf(numbers: Map<string, number>, name: string): number {
  return numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
}
