import { FEATURES, RecentWork, type Work } from "./recent-work.js";
import type { Terms } from "./terms.js";

const LEARNING_RATE = 0.3;

/**
 * Learns how work finds people in this team: a softmax over `RecentWork`'s features, with one AdaGrad step for each piece
 * of work. It starts from nothing, because weights that suit one team do not carry over to another.
 */
export class Habits {
  readonly #recent = new RecentWork();
  readonly #weights = new Float64Array(FEATURES);
  readonly #squares = new Float64Array(FEATURES).fill(0.1);
  #steps = 0;

  /** How many pieces of work it has learnt from. */
  get steps(): number {
    return this.#steps;
  }

  add(work: Work, learns: boolean): void {
    if (learns) this.#learn(work);
    this.#recent.add(work);
  }

  /** The chance, for each person with recent work, that such a piece would be theirs. */
  predict(terms: Terms, at: number): Map<number, number> {
    return this.#chances(this.#recent.features(terms, at));
  }

  #learn({ person, at, terms }: Work): void {
    const people = this.#recent.features(terms, at, at);
    const own = people.get(person);
    if (!own || people.size < 2) return;
    const gradient = Float64Array.from(own);
    for (const [other, chance] of this.#chances(people)) {
      const features = people.get(other) as Float32Array;
      for (let at = 0; at < FEATURES; at++) (gradient[at] as number) -= chance * (features[at] as number);
    }
    for (const [at, slope] of gradient.entries()) {
      (this.#squares[at] as number) += slope * slope;
      (this.#weights[at] as number) += (LEARNING_RATE * slope) / Math.sqrt(this.#squares[at] as number);
    }
    this.#steps++;
  }

  #chances(people: ReadonlyMap<number, Float32Array>): Map<number, number> {
    const chances = new Map<number, number>();
    let total = 0;
    for (const [person, features] of people) {
      let logit = 0;
      for (let at = 0; at < FEATURES; at++) logit += (this.#weights[at] as number) * (features[at] as number);
      chances.set(person, Math.exp(logit));
      total += Math.exp(logit);
    }
    for (const [person, odds] of chances) chances.set(person, odds / total);
    return chances;
  }
}
