import type { Features } from "./features.js";
import { blendWithNearest } from "./nearest.js";

export interface ClassifierInput {
  features: Features;
  embedding?: Float32Array;
}

export interface Guess {
  label: string;
  /** The lead of the best label over the next. It means nothing until it is calibrated. */
  confidence: number;
  blended?: true;
}

interface Example extends ClassifierInput {
  id: string;
  label: number;
}

/** One feature: how many examples had it, and its weight for each label. */
interface FeatureRow {
  seen: number;
  weights: Float32Array;
}

/** Rows are laid end to end, because tens of thousands of small arrays are slow to store and to read. */
export interface ClassifierState {
  labels: string[];
  /** The feature of each row. The rows after these are the embedding's. */
  ids: Int32Array;
  seen: Int32Array;
  widths: Int32Array;
  weights: Float32Array;
  magnitudes: number[];
  examples: Example[];
  learned: number;
  seed: number;
}

export const REMEMBERED_EXAMPLES = 6000;
const RATE = 2;
const REPLAYS = 8;
/** Training goes on until the right label leads by this much, which spreads the confidences out. */
const MARGIN = 3;
const DROPOUT = 0.1;
const EMBEDDING_WEIGHT = 0.8;
const NEGLIGIBLE = 0.003;
const KEPT_AFTER_DRIFT = 0.25;
const LEAST_FAMILIAR = 0.4;
const COMPARED_PRECEDENTS = 30;

/** Online softmax regression. The same examples in the same order give the same model. */
export class Classifier {
  private readonly labels: string[] = [];
  private readonly rows = new Map<number, FeatureRow>();
  private readonly embeddingRows: FeatureRow[] = [];
  private readonly magnitudes = new Set<number>();
  private examples: Example[] = [];
  private learned = 0;
  private seed = 1;

  constructor(state?: ClassifierState) {
    if (!state) return;
    this.labels.push(...state.labels);
    for (const magnitude of state.magnitudes) this.magnitudes.add(magnitude);
    [this.examples, this.learned, this.seed] = [state.examples, state.learned, state.seed];
    let from = 0;
    for (const [at, width] of state.widths.entries()) {
      const row = { seen: state.seen[at] as number, weights: state.weights.subarray(from, from + width) };
      from += width;
      if (at < state.ids.length) this.rows.set(state.ids[at] as number, row);
      else this.embeddingRows.push(row);
    }
  }

  get state(): ClassifierState {
    const { labels, examples, learned, seed } = this;
    const rows = [...this.rows.values(), ...this.embeddingRows];
    const widths = Int32Array.from(rows, ({ weights }) => weights.length);
    const weights = new Float32Array(widths.reduce((sum, width) => sum + width, 0));
    let from = 0;
    for (const row of rows) {
      weights.set(row.weights, from);
      from += row.weights.length;
    }
    const [ids, seen] = [Int32Array.from(this.rows.keys()), Int32Array.from(rows, (row) => row.seen)];
    return { labels, ids, seen, widths, weights, magnitudes: [...this.magnitudes], examples, learned, seed };
  }

  get size(): number {
    return this.examples.length;
  }

  guess(input: ClassifierInput): Guess | undefined {
    const plain = this.scores(this.terms(input, false));
    const scores = input.embedding ? blendWithNearest(plain, input.embedding, this.examples) : plain;
    let [best, top, second] = [-1, -Infinity, scores.length > 1 ? -Infinity : -MARGIN];
    for (const [label, score] of scores.entries()) {
      if (score > top) [best, top, second] = [label, score, Math.max(top, second)];
      else second = Math.max(second, score);
    }
    const label = this.labels[best];
    if (label === undefined) return undefined;
    return { label, confidence: Math.max(0, top - second), ...(input.embedding && { blended: true }) };
  }

  /** False for mostly new words, or a number of a size not met before: confidence means little there. */
  isFamiliar({ ids, magnitudes }: Features): boolean {
    let [known, total] = [0, 0];
    for (const id of ids) {
      const seen = this.rows.get(id)?.seen ?? 0;
      // What nearly every question has, such as the message, is no sign of familiarity.
      if (seen > 0.95 * this.learned) continue;
      total++;
      if (seen > 0) known++;
    }
    return known >= LEAST_FAMILIAR * total && magnitudes.every((id) => this.magnitudes.has(id));
  }

  learn(id: string, input: ClassifierInput, name: string): void {
    if (!this.labels.includes(name)) this.labels.push(name);
    for (const feature of input.features.ids) {
      const row = this.rows.get(feature) ?? newRow();
      row.seen++;
      this.rows.set(feature, row);
    }
    while (this.embeddingRows.length < (input.embedding?.length ?? 0)) this.embeddingRows.push(newRow());
    for (const magnitude of input.features.magnitudes) this.magnitudes.add(magnitude);
    const example = { ...input, id, label: this.labels.indexOf(name) };
    this.learned++;
    if (this.examples.push(example) > REMEMBERED_EXAMPLES) this.examples.shift();
    this.train(example);
    for (let turn = 0; turn < REPLAYS; turn++) {
      this.train(this.examples[Math.floor(this.random() * this.examples.length)] ?? example);
    }
  }

  /** People decide differently now: old examples are no longer replayed, and the weights learned from them shrink. */
  decay(): void {
    this.examples = [];
    for (const row of [...this.rows.values(), ...this.embeddingRows]) {
      row.weights = row.weights.map((weight) => weight * KEPT_AFTER_DRIFT);
    }
  }

  /** The ids of the most similar among the latest examples with this label. */
  precedents({ ids }: Features, name: string, count: number): string[] {
    const label = this.labels.indexOf(name);
    const found: Array<{ id: string; similarity: number }> = [];
    for (let at = this.examples.length - 1; at >= 0 && found.length < COMPARED_PRECEDENTS; at--) {
      const example = this.examples[at];
      if (example?.label === label) found.push({ id: example.id, similarity: overlap(ids, example.features.ids) });
    }
    return found
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, count)
      .map(({ id }) => id);
  }

  /** The input as rows and values: rare features count for more, and the whole has unit length. */
  private terms({ features: { ids, weights }, embedding }: ClassifierInput, training: boolean): Terms {
    const terms: Terms = { rows: [], values: [] };
    let squares = 0;
    for (let at = 0; at < ids.length; at++) {
      const row = this.rows.get(ids[at] as number);
      const value = (weights[at] as number) * Math.log((this.learned + 2) / ((row?.seen ?? 0) + 1));
      squares += value * value;
      if (!row || (training && this.random() < DROPOUT)) continue;
      terms.rows.push(row);
      terms.values.push(value);
    }
    const length = Math.sqrt(squares) * (training ? 1 - DROPOUT : 1);
    for (let at = 0; at < terms.values.length; at++) (terms.values[at] as number) /= length;
    for (let at = 0; embedding && at < this.embeddingRows.length; at++) {
      terms.rows.push(this.embeddingRows[at] as FeatureRow);
      terms.values.push((embedding[at] ?? 0) * EMBEDDING_WEIGHT);
    }
    return terms;
  }

  private scores({ rows, values }: Terms): Float64Array {
    const scores = new Float64Array(paddedSize(this.labels.length));
    for (let at = 0; at < rows.length; at++) {
      const value = values[at] as number;
      if (Math.abs(value) < NEGLIGIBLE) continue;
      const { weights } = rows[at] as FeatureRow;
      // Most of autopilot's time goes here, and four labels a turn is much quicker than one.
      for (let label = 0; label < weights.length; label += 4) {
        (scores[label] as number) += (weights[label] as number) * value;
        (scores[label + 1] as number) += (weights[label + 1] as number) * value;
        (scores[label + 2] as number) += (weights[label + 2] as number) * value;
        (scores[label + 3] as number) += (weights[label + 3] as number) * value;
      }
    }
    return scores.subarray(0, this.labels.length);
  }

  private train(example: Example): void {
    const terms = this.terms(example, true);
    const steps = this.scores(terms);
    (steps[example.label] as number) -= MARGIN;
    softmax(steps);
    const moved: number[] = [];
    for (let label = 0; label < steps.length; label++) {
      steps[label] = Number(label === example.label) - (steps[label] as number);
      if (Math.abs(steps[label] as number) > NEGLIGIBLE) moved.push(label);
    }
    if (moved.length === 0) return;
    for (let at = 0; at < terms.rows.length; at++) {
      const weights = widened(terms.rows[at] as FeatureRow, this.labels.length);
      const value = RATE * (terms.values[at] as number);
      for (const label of moved) weights[label] = (weights[label] as number) + value * (steps[label] as number);
    }
  }

  private random(): number {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed / 2147483647;
  }
}

interface Terms {
  rows: FeatureRow[];
  values: number[];
}

const NO_WEIGHTS = new Float32Array(0);

function newRow(): FeatureRow {
  return { seen: 0, weights: NO_WEIGHTS };
}

function paddedSize(labels: number): number {
  return 4 * Math.ceil(labels / 4);
}

function softmax(scores: Float64Array): void {
  let [top, total] = [-Infinity, 0];
  for (const score of scores) top = Math.max(top, score);
  for (let at = 0; at < scores.length; at++) {
    scores[at] = Math.exp((scores[at] as number) - top);
    total += scores[at] as number;
  }
  for (let at = 0; at < scores.length; at++) (scores[at] as number) /= total;
}

function widened(row: FeatureRow, labels: number): Float32Array {
  if (row.weights.length < labels) {
    const wider = new Float32Array(paddedSize(labels));
    wider.set(row.weights);
    row.weights = wider;
  }
  return row.weights;
}

/** The cosine of two sorted sets. */
function overlap(a: Int32Array, b: Int32Array): number {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const difference = (a[i] as number) - (b[j] as number);
    if (difference === 0) shared++;
    if (difference <= 0) i++;
    if (difference >= 0) j++;
  }
  return shared / Math.sqrt(a.length * b.length || 1);
}
