import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { loadFlow } from "../../src/formats/load.js";
import { BIN, runNode } from "../support/cli.js";
import { needsPython } from "../support/python.js";

const KIT = resolve("../shared/chatdev");
const ABSENT = "ChatDev's own workflows and their recordings are not part of this repository.";

test("each of ChatDev's workflows passes the check, or is refused only for a feature that is named", async (context) => {
  context.skip(!existsSync(KIT), ABSENT);
  const names = readdirSync(join(KIT, "workflows"), { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => name.endsWith(".yaml"));
  expect(files.length).toBeGreaterThan(0);
  for (const name of files) {
    const problems = await loadFlow(join(KIT, "workflows", name), { checkOnly: true }).then(
      () => [],
      (error) => error.details.problems,
    );
    for (const { message } of problems) expect(message, name).toMatch(/^The tool ".+" is not built in|not supported/);
  }
}, 120_000);

test("the command does what ChatDev did in each recording", async (context) => {
  context.skip(!existsSync(KIT), ABSENT);
  needsPython(context);
  const cases = readdirSync(join(KIT, "cases")).map((name) => join(KIT, "cases", name));
  const { stdout } = await runNode([join(KIT, "replay.mjs"), "--cli", `"${process.execPath}" "${BIN}"`, ...cases], {
    cwd: ".",
  });
  expect(stdout).toContain(`${cases.length} passed, 0 failed`);
}, 600_000);
