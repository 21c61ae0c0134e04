export function write({ outline, notes }) {
  return [outline, ...notes.map((note) => `Revised: ${note}`)].join("\n");
}

export function publish({ text }, { idempotencyKey }) {
  return { published: text, receipt: idempotencyKey };
}
