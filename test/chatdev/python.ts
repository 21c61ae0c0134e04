import { spawnSync } from "node:child_process";
import type { TestContext } from "vitest";

let isPresent: boolean | undefined;

export function needsPython(context: TestContext): void {
  isPresent ??= spawnSync("python3", ["-c", "import sys; sys.exit(sys.version_info < (3, 11))"]).status === 0;
  if (isPresent) return;
  const advice = "This test needs python3, 3.11 or later. On Debian: apt-get install python3.";
  if (process.env.CI === "true") throw new Error(advice);
  context.skip(advice);
}
