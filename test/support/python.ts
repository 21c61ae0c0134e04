import { spawnSync } from "node:child_process";
import type { TestContext } from "vitest";
import { skipWithout } from "./outside.js";

let isPresent: boolean | undefined;

export function needsPython(context: TestContext): void {
  isPresent ??= spawnSync("python3", ["-c", "import sys; sys.exit(sys.version_info < (3, 11))"]).status === 0;
  const advice = "This test needs python3, 3.11 or later. On Debian: apt-get install python3.";
  context.skip(skipWithout(isPresent), advice);
  if (!isPresent) throw new Error(advice);
}
