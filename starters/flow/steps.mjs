// Each function gets its step's "with" object, and then the step's context.

export function write({ brief, notes }) {
  return [brief, ...notes.filter(Boolean).map((note) => `(Revised: ${note})`)].join("\n");
}

export function publish({ text }, { idempotencyKey }) {
  // Pass idempotencyKey to the service you call, so that a retry after a crash cannot publish twice.
  return { published: text, idempotencyKey };
}
