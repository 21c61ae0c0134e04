import { DAY_MS } from "../../base/duration.js";
import { fold } from "../../base/words.js";
import type { Subject } from "../types.js";
import { Habits } from "./habits.js";
import { WINDOW } from "./recent-work.js";
import { type Terms, termsOf } from "./terms.js";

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

/** Learning costs more the more people there are. This bounds pieces times people, for one ranking's catching up. */
const MOST_LEARNING = 100_000;
/** The share of familiarity that is learnt. The fixed formula keeps the rest, since it also sees older work. */
const MOST_TRUST = 0.9;
/** After this many steps of learning, half of that share is reached. */
const TRUSTED_AFTER = 50;
const TEXTS_A_TURN = 500;

export interface PastWork {
  person: string;
  /** Already folded. */
  topic: string | null;
  /** Called when its words are indexed, which is most of the cost of adding it. */
  subject(): Subject;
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

/** Each piece of work is this many numbers in one flat array, which a ranking reads straight through. */
const STRIDE = 5;
const [PERSON, TOPIC, VERDICT, AT, SCALE] = [0, 1, 2, 3, 4];
const [WRONG, RIGHT, UNJUDGED] = [0, 1, 2];

interface Text extends Pick<PastWork, "subject"> {
  index: number;
}

/** Everyone's past work, held in memory as an inverted index that only ever grows. */
export class History {
  #works = new Float64Array(STRIDE * 64);
  #size = 0;
  /** Most terms occur once, and those get no list. */
  readonly #postings = new Map<number, number | number[]>();
  readonly #people = new Map<string, number>();
  readonly #topics = new Map<string, number>();
  readonly #keyed = new Map<string, number>();
  /** Since the last ranking, and not indexed yet. */
  readonly #added: Text[] = [];
  readonly #habits = new Habits();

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
    if (this.#size * STRIDE > this.#works.length) {
      const grown = new Float64Array(2 * this.#works.length);
      grown.set(this.#works);
      this.#works = grown;
    }
    const topic = work.topic ? numberOf(this.#topics, work.topic) : -1;
    this.#works.set([numberOf(this.#people, work.person), topic, verdict, work.at, 0], index * STRIDE);
    if (work.key) this.#keyed.set(work.key, index);
    this.#added.push({ index, subject: work.subject });
  }

  /** Indexes and learns from the newest work now. Older texts follow in the background, so that no ranking waits long. */
  #catchUp(): void {
    const learnt = Math.min(WINDOW, Math.ceil(MOST_LEARNING / this.#people.size));
    const newest = this.#added.splice(-(WINDOW + learnt));
    for (const [place, text] of newest.entries()) {
      const terms = this.#index(text);
      const [person = 0, , verdict, at = 0] = this.#works.subarray(text.index * STRIDE);
      if (verdict !== WRONG) this.#habits.add({ person, at, terms }, place >= newest.length - learnt);
    }
    if (this.#added.length === 0) return;
    const older = this.#added.splice(0);
    const turn = (): void => {
      for (const text of older.splice(-TEXTS_A_TURN)) this.#index(text);
      if (older.length > 0) setTimeout(turn).unref();
    };
    setTimeout(turn).unref();
  }

  #index({ index, subject }: Text): Terms {
    const terms = termsOf(subject());
    const searched = searchedIn(terms);
    for (const term of searched) {
      const postings = this.#postings.get(term);
      if (typeof postings === "object") postings.push(index);
      else this.#postings.set(term, postings === undefined ? index : [postings, index]);
    }
    // Scaled by its length, so that a long text does not match everything.
    this.#works[index * STRIDE + SCALE] = 1 / Math.sqrt(searched.length || 1);
    return terms;
  }

  /** What the history says of each person who has any, about this subject at this time. */
  evidence(subject: Subject, at: number): Map<string, Evidence> {
    this.#catchUp();
    const terms = termsOf(subject);
    const { scores, best, strength } = this.#search(searchedIn(terms));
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
    this.#applyHabits(people, terms, at);
    return new Map(Array.from(this.#people, ([id, number]) => [id, people[number] as Evidence]));
  }

  /** Shares the team's familiarity out as the learnt habits would, to the degree that they have been learnt. */
  #applyHabits(people: readonly Evidence[], terms: Terms, at: number): void {
    const { steps } = this.#habits;
    if (steps === 0) return;
    const trust = (MOST_TRUST * steps ** 2) / (steps ** 2 + TRUSTED_AFTER ** 2);
    const chances = this.#habits.predict(terms, at);
    const total = people.reduce((sum, { familiarity }) => sum + familiarity, 0);
    for (const [person, evidence] of people.entries()) {
      evidence.usualShare = trust > 0.5 ? chances.get(person) : undefined;
      evidence.familiarity += trust * (total * (chances.get(person) ?? 0) - evidence.familiarity);
    }
  }

  /** TF-IDF. `strength` says how much of the subject even the best match shares, from near 0 to 1. */
  #search(terms: readonly number[]): { scores: Float32Array; best: number; strength: number } {
    const works = this.#works;
    const scores = new Float32Array(this.#size);
    const lists = terms.map((term) => {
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

/** The topic is matched by itself, and the first word is among the words. */
function searchedIn([words, tags, wordsOfTags]: Terms): number[] {
  return [...words, ...tags, ...wordsOfTags];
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
