import { resolve } from "node:path";
import { expect, test } from "vitest";
import { runNode } from "../support/cli.js";
import { folderWith } from "../support/folder.js";

test("a run of the tests ends with what the skipped ones lack", async () => {
  const { path } = folderWith({
    "a.test.mjs": `
      describe.skip("mail (needs .ci/install/dovecot.sh)", () => { test("a", () => {}); test("b", () => {}); });
      test("c", ({ skip }) => skip("Run .ci/install/temporal.sh."));
      test("d (needs curl)", () => {});`,
  });
  const flags = ["run", "--globals", "--reporter", resolve("test/support/skip-advice.ts")];
  const { stdout } = await runNode([resolve("node_modules/vitest/vitest.mjs"), ...flags], { cwd: path(".") });
  expect(stdout).toBe("  2 skipped: needs .ci/install/dovecot.sh\n  1 skipped: Run .ci/install/temporal.sh.\n");
});
