import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  esbuild: { target: "es2023" },
  test: {
    include: ["test/**/*.test.ts"],
    reporters: ["default", "./test/support/skip-advice.ts"],
    globalSetup: "test/support/postgres-setup.ts",
    // Many tests mostly wait, so one more worker than cores keeps them all busy.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The default of one second is too short for a busy machine.
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
