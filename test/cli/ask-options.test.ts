import { expect, test } from "vitest";
import { BIN, runNode } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";

test("ask stores a content type and a strict audience, and refuses --strict without an audience", async () => {
  const cwd = tempFolder();
  const hub = await openHub({ store: `${cwd}/.handraise/handraise.db` });
  await hub.people.put({ id: "p1", groups: ["ops"] });
  const ask = (...flags: string[]) => runNode([BIN, "ask", "Run?", "--no-wait", "--json", ...flags], { cwd });
  const { json } = await ask("--content", "ls", "--content-type", "shell", "--to", "ops", "--strict");
  expect(json).toMatchObject({ contentType: "shell", to: { groups: ["ops"], strict: true }, assignees: ["p1"] });
  expect((await ask("--strict")).stdout).toContain("--strict needs people or groups");
});
