import { FEATURES, RecentWork, type TeamFeatures } from "./recent-work.js";
import type { Terms } from "./terms.js";
import { type WorkLog, WRONG } from "./work-log.js";

const LEARNING_RATE = 0.3;
/** After this many steps each further one moves the weights little, so of a burst of work it learns from a sample. */
const SETTLED_AFTER = 500;
const LEAST_GAP_MS = 1000;

/**
 * Learns how work finds people in this team: a softmax over `RecentWork`'s features, with one AdaGrad step for each piece
 * of work. It starts from nothing, because weights that suit one team do not carry over to another.
 */
export class Habits {
  readonly #log: WorkLog;
  readonly #recent: RecentWork;
  readonly #weights = new Float64Array(FEATURES);
  readonly #squares = new Float64Array(FEATURES).fill(0.1);
  #steps = 0;
  #lastStepAt = 0;

  constructor(log: WorkLog) {
    this.#log = log;
    this.#recent = new RecentWork(log);
  }

  /** How many pieces of work it has learnt from. */
  get steps(): number {
    return this.#steps;
  }

  /** Takes in the log's next piece. */
  add(piece: number, terms: Terms, mayLearn: boolean): void {
    const at = this.#log.at[piece] as number;
    const isDue = this.#steps < SETTLED_AFTER || Math.abs(at - this.#lastStepAt) >= LEAST_GAP_MS;
    if (mayLearn && isDue && this.#log.verdict[piece] !== WRONG)
      this.#learn(this.#log.person[piece] as number, terms, at);
    this.#recent.add(piece, terms);
  }

  /** The chance, for each person with recent work, that such a piece would be theirs. */
  predict(terms: Terms, at: number): Map<number, number> {
    const team = this.#recent.features(terms, at);
    return new Map(this.#chances(team).map((chance, row) => [team.people[row] as number, chance]));
  }

  #learn(person: number, terms: Terms, at: number): void {
    const team = this.#recent.features(terms, at, at);
    const { people, values } = team;
    if (people.length < 2 || !people.includes(person)) return;
    const gradient = new Float64Array(FEATURES);
    for (const [row, chance] of this.#chances(team).entries()) {
      const error = Number(people[row] === person) - chance;
      for (let at = 0; at < FEATURES; at++) (gradient[at] as number) += error * (values[row * FEATURES + at] as number);
    }
    for (const [at, slope] of gradient.entries()) {
      (this.#squares[at] as number) += slope * slope;
      (this.#weights[at] as number) += (LEARNING_RATE * slope) / Math.sqrt(this.#squares[at] as number);
    }
    this.#steps++;
    this.#lastStepAt = at;
  }

  #chances({ people, values }: TeamFeatures): number[] {
    const weights = this.#weights;
    const odds = people.map((_, row) => {
      let logit = 0;
      for (let at = 0; at < FEATURES; at++) logit += (weights[at] as number) * (values[row * FEATURES + at] as number);
      return Math.exp(logit);
    });
    const total = odds.reduce((sum, one) => sum + one, 0);
    return odds.map((one) => one / total);
  }
}
