import assert from "node:assert/strict";

export const REFUND = {
  message: "Refund this order?",
  content: { order: "A-1042", amount: 180 },
  outcomes: ["approved", "rejected"],
};

export function assertShows(text: string, ...parts: string[]): void {
  for (const part of parts) assert.ok(text.includes(part), `Expected to read ${JSON.stringify(part)} in:\n${text}`);
}

export function assertHides(text: string, ...parts: string[]): void {
  for (const part of parts) assert.ok(!text.includes(part), `Did not expect ${JSON.stringify(part)} in:\n${text}`);
}
