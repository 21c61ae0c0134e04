import { similarity } from "../../models/embedder.js";

const CANDIDATES = 5;
const REGRESSION_WEIGHT = 0.6;
const NEAREST_WEIGHT = 12;

/**
 * Scores the leading labels again, by how near in meaning each one's nearest example is. A regression is often sure and
 * wrong between two close labels, where a near precedent is not.
 */
export function blendWithNearest(
  scores: Float64Array,
  embedding: Float32Array,
  examples: ReadonlyArray<{ label: number; embedding?: Float32Array }>,
): Float64Array {
  const leading = [...scores.keys()].sort((a, b) => (scores[b] as number) - (scores[a] as number)).slice(0, CANDIDATES);
  const nearest = new Map<number, number>();
  for (const { label, embedding: other } of examples) {
    if (!other || !leading.includes(label)) continue;
    nearest.set(label, Math.max(nearest.get(label) ?? 0, similarity(embedding, other)));
  }
  const best = Math.max(0, ...nearest.values());
  // A label with no example to compare is given no handicap.
  return scores.map((score, label) =>
    leading.includes(label)
      ? REGRESSION_WEIGHT * score - NEAREST_WEIGHT * (best - (nearest.get(label) ?? best))
      : -Infinity,
  );
}
