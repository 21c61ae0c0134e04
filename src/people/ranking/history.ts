import { DAY_MS } from "../../base/duration.js";
import { fold } from "../../base/words.js";
import type { Subject } from "../types.js";
import { termsOf } from "./terms.js";

/** Who is on a subject changes within days; how good they are at it changes over seasons. */
const FAMILIARITY_FADES_MS = DAY_MS;
const RESULTS_FADE_MS = 180 * DAY_MS;
/** An answer that nobody has faulted is weak evidence that it was right. */
const UNJUDGED_WEIGHT = 0.2;
/** Unrelated work counts a little, so that those at work now come before those long gone. */
const UNRELATED_WEIGHT = 0.0005;
const SAME_TOPIC_WEIGHT = 0.15;
const SIMILAR_FROM = 0.25;
/** Bounds the time of a search. The commonest terms, which say least, are the ones left out. */
const MOST_POSTINGS = 500_000;

export interface PastWork extends Subject {
  person: string;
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
  /** Plain counts, for the reasons. */
  total = 0;
  judged = 0;
  right = 0;
  related = 0;
  relatedJudged = 0;
  relatedRight = 0;
  lastRelatedAt = Number.NEGATIVE_INFINITY;
}

/** Each piece of work is this many numbers in one flat array, which a ranking reads straight through. */
const STRIDE = 5;
const [PERSON, TOPIC, VERDICT, AT, SCALE] = [0, 1, 2, 3, 4];
const [WRONG, RIGHT, UNJUDGED] = [0, 1, 2];

/** Everyone's past work, held in memory as an inverted index that only ever grows. */
export class History {
  #works = new Float64Array(STRIDE * 64);
  #size = 0;
  /** Most terms occur once, and those get no list. */
  readonly #postings = new Map<number, number | number[]>();
  readonly #people = new Map<string, number>();
  readonly #topics = new Map<string, number>();
  readonly #keyed = new Map<string, number>();

  get size(): number {
    return this.#size;
  }

  add(work: PastWork): void {
    const verdict = work.correct === null ? UNJUDGED : work.correct ? RIGHT : WRONG;
    const known = work.key ? this.#keyed.get(work.key) : undefined;
    if (known !== undefined) {
      this.#works[known * STRIDE + VERDICT] = verdict;
      return;
    }
    const index = this.#size++;
    const terms = termsOf(work);
    for (const term of terms) {
      const postings = this.#postings.get(term);
      if (typeof postings === "object") postings.push(index);
      else this.#postings.set(term, postings === undefined ? index : [postings, index]);
    }
    if (this.#size * STRIDE > this.#works.length) {
      const grown = new Float64Array(2 * this.#works.length);
      grown.set(this.#works);
      this.#works = grown;
    }
    const topic = work.topic ? numberOf(this.#topics, fold(work.topic)) : -1;
    // Scaled by its length, so that a long text does not match everything.
    const scale = 1 / Math.sqrt(terms.size || 1);
    this.#works.set([numberOf(this.#people, work.person), topic, verdict, work.at, scale], index * STRIDE);
    if (work.key) this.#keyed.set(work.key, index);
  }

  /** What the history says of each person who has any, about this subject at this time. */
  evidence(subject: Subject, at: number): Map<string, Evidence> {
    const { scores, best, strength } = this.#search(subject);
    const topic = (subject.topic ? this.#topics.get(fold(subject.topic)) : undefined) ?? -2;
    const people = Array.from(this.#people.keys(), () => new Evidence());
    const works = this.#works;
    for (let index = 0, row = 0; index < scores.length; index++, row += STRIDE) {
      const evidence = people[works[row + PERSON] as number] as Evidence;
      const verdict = works[row + VERDICT] as number;
      const doneAt = works[row + AT] as number;
      const match = (scores[index] as number) / best;
      const likeness = match * match * strength;
      const onTopic = works[row + TOPIC] === topic;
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
    return new Map(Array.from(this.#people, ([id, number]) => [id, people[number] as Evidence]));
  }

  /** TF-IDF. `strength` says how much of the subject even the best match shares, from near 0 to 1. */
  #search(subject: Subject): { scores: Float32Array; best: number; strength: number } {
    const works = this.#works;
    const scores = new Float32Array(this.#size);
    const lists = Array.from(termsOf(subject), (term) => {
      const postings = this.#postings.get(term) ?? [];
      return typeof postings === "number" ? [postings] : postings;
    });
    let budget = MOST_POSTINGS;
    let own = 0;
    for (const postings of lists.sort((a, b) => a.length - b.length)) {
      budget -= postings.length;
      if (budget < 0) break;
      const weight = Math.log(1 + scores.length / (postings.length || 1)) ** 2;
      own += weight / Math.sqrt(lists.length);
      for (let at = 0; at < postings.length; at++) (scores[postings[at] as number] as number) += weight;
    }
    let best = 0;
    for (let index = 0; index < scores.length; index++) {
      const score = (scores[index] as number) * (works[index * STRIDE + SCALE] as number);
      scores[index] = score;
      if (score > best) best = score;
    }
    return { scores, best: best || 1, strength: best === 0 ? 0.05 : Math.min(1, 0.05 + (2 * best) / own) };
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
  if (!numbers.has(name)) numbers.set(name, numbers.size);
  return numbers.get(name) as number;
}
