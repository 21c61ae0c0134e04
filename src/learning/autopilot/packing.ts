import type { Features } from "./features.js";

/** One 32-bit word a feature: the id, and above it the weight in tenths. A weight of zero marks a magnitude. */
const ID_BITS = 24;
const BYTE_RANGE = 127;

export function packFeatures({ ids, weights, magnitudes }: Features): Uint8Array {
  const words = [...Array.from(ids, (id, at) => id | (Math.round((weights[at] ?? 0) * 10) << ID_BITS)), ...magnitudes];
  const bytes = Buffer.alloc(4 * words.length);
  for (const [at, word] of words.entries()) bytes.writeInt32LE(word, 4 * at);
  return bytes;
}

export function unpackFeatures(bytes: Uint8Array): Features {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const words = Array.from({ length: bytes.length / 4 }, (_, at) => view.getInt32(4 * at, true));
  const weighted = words.filter((word) => word >>> ID_BITS > 0);
  return {
    ids: Int32Array.from(weighted, (word) => word & (2 ** ID_BITS - 1)),
    weights: Float32Array.from(weighted, (word) => (word >>> ID_BITS) / 10),
    magnitudes: words.slice(weighted.length),
  };
}

/** A byte a dimension is plenty for a classifier. */
export function packEmbedding(embedding: Float32Array): Buffer {
  const largest = embedding.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return Buffer.from(Int8Array.from(embedding, (value) => Math.round((value / largest) * BYTE_RANGE)).buffer);
}

export function unpackEmbedding(bytes: Uint8Array): Float32Array {
  const values = Float32Array.from(new Int8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength));
  const length = Math.hypot(...values) || 1;
  return values.map((value) => value / length);
}
