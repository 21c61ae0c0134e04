import { vi } from "vitest";

/** For what arrives over a real socket or from another process, and so cannot be awaited. */
export function eventually<T>(check: () => T | Promise<T>) {
  return vi.waitFor(check, { timeout: 50_000, interval: 20 });
}
