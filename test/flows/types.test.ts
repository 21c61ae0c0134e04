import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the compiler accepts a right flow, and refuses wrong names, outcomes, state and inputs", () => {
  const args = ["node_modules/typescript/bin/tsc", "-p", "test/flows/fixtures"];
  expect(spawnSync(process.execPath, args, { encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
