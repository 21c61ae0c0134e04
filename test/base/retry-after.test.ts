import { expect, it, onTestFinished, vi } from "vitest";
import { parseRetryAfter } from "../../src/base/retry-after.js";

it.each([
  ["0", 0],
  ["3", 3000],
  ["1.5", 1500],
  ["Thu, 01 Jan 2026 00:00:30 GMT", 30_000],
  ["Wed, 31 Dec 2025 23:59:00 GMT", undefined],
  ["soon", undefined],
  ["", undefined],
  [null, undefined],
])("reads the Retry-After %j", (header, ms) => {
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.UTC(2026, 0, 1));
  onTestFinished(() => now.mockRestore());
  expect(parseRetryAfter(header)).toBe(ms);
});
