import type { Subject } from "../types.js";
import { fold, termsOf } from "./terms.js";

const DAY_MS = 86_400_000;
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
const MOST_POSTINGS = 1_000_000;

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

interface Entry {
  person: number;
  topic: number;
  correct: boolean | null;
  at: number;
  /** One over the root of its number of terms, so that long texts do not match everything. */
  scale: number;
}

/** Everyone's past work, held in memory as an inverted index that only ever grows. */
export class History {
  readonly #entries: Entry[] = [];
  readonly #postings = new Map<string, number[]>();
  readonly #people = new Map<string, number>();
  readonly #topics = new Map<string, number>();
  readonly #keyed = new Map<string, Entry>();

  get size(): number {
    return this.#entries.length;
  }

  add(work: PastWork): void {
    const known = work.key ? this.#keyed.get(work.key) : undefined;
    if (known) {
      known.correct = work.correct;
      return;
    }
    const terms = termsOf(work);
    for (const term of terms) {
      const postings = this.#postings.get(term);
      if (postings) postings.push(this.#entries.length);
      else this.#postings.set(term, [this.#entries.length]);
    }
    const entry: Entry = {
      person: numberOf(this.#people, work.person),
      topic: work.topic ? numberOf(this.#topics, fold(work.topic)) : -1,
      correct: work.correct,
      at: work.at,
      scale: 1 / Math.sqrt(terms.size || 1),
    };
    this.#entries.push(entry);
    if (work.key) this.#keyed.set(work.key, entry);
  }

  /** What the history says of each person who has any, about this subject at this time. */
  evidence(subject: Subject, at: number): Map<string, Evidence> {
    const { scores, best, strength } = this.#search(subject);
    const topic = subject.topic ? this.#topics.get(fold(subject.topic)) : undefined;
    const people = Array.from(this.#people.keys(), () => new Evidence());
    const entries = this.#entries;
    for (let index = 0; index < entries.length; index++) {
      const entry = entries[index] as Entry;
      const evidence = people[entry.person] as Evidence;
      const likeness = (((scores[index] as number) * entry.scale) / best) ** 2;
      const onTopic = entry.topic === topic;
      const relevance = onTopic ? 1 : likeness * strength;
      const age = Math.max(0, at - entry.at);
      const weight = (entry.correct === null ? UNJUDGED_WEIGHT : 1) / (1 + age / RESULTS_FADE_MS);
      evidence.near += weight * relevance;
      evidence.far += weight * (1 - relevance);
      if (entry.correct !== false) {
        evidence.nearRight += weight * relevance;
        evidence.farRight += weight * (1 - relevance);
        const closeness = onTopic
          ? 2 * likeness * strength + SAME_TOPIC_WEIGHT
          : (likeness + UNRELATED_WEIGHT) * strength;
        evidence.familiarity += closeness / (1 + age / FAMILIARITY_FADES_MS);
      }
      count(evidence, entry, relevance >= SIMILAR_FROM);
    }
    return new Map(Array.from(this.#people, ([id, number]) => [id, people[number] as Evidence]));
  }

  /** TF-IDF. `strength` says how much of the subject even the best match shares, from near 0 to 1. */
  #search(subject: Subject): { scores: Float32Array; best: number; strength: number } {
    const entries = this.#entries;
    const scores = new Float32Array(entries.length);
    const lists = Array.from(termsOf(subject), (term) => this.#postings.get(term) ?? []);
    let budget = MOST_POSTINGS;
    let own = 0;
    for (const postings of lists.sort((a, b) => a.length - b.length)) {
      budget -= postings.length;
      if (budget < 0) break;
      const weight = Math.log(1 + entries.length / (postings.length || 1)) ** 2;
      own += weight / Math.sqrt(lists.length);
      for (let at = 0; at < postings.length; at++) (scores[postings[at] as number] as number) += weight;
    }
    let best = 0;
    for (let index = 0; index < entries.length; index++) {
      best = Math.max(best, (scores[index] as number) * (entries[index] as Entry).scale);
    }
    return { scores, best: best || 1, strength: best === 0 ? 0.05 : Math.min(1, 0.05 + (2 * best) / own) };
  }
}

function count(evidence: Evidence, { correct, at }: Entry, related: boolean): void {
  evidence.total++;
  if (correct !== null) evidence.judged++;
  if (correct) evidence.right++;
  if (!related) return;
  evidence.related++;
  if (correct !== null) evidence.relatedJudged++;
  if (correct) evidence.relatedRight++;
  evidence.lastRelatedAt = Math.max(evidence.lastRelatedAt, at);
}

function numberOf(numbers: Map<string, number>, name: string): number {
  if (!numbers.has(name)) numbers.set(name, numbers.size);
  return numbers.get(name) as number;
}
