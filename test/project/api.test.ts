import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { removedFrom, SURFACES } from "../../scripts/api/surfaces.js";

test.each(SURFACES)("the product has all that $file promises, and no more", async (surface) => {
  const promised = readFileSync(surface.file, "utf8");
  const current = await surface.describe();
  expect(removedFrom(surface, promised, current), "Programs rely on these. Put them back.").toEqual([]);
  expect(removedFrom(surface, current, promised), "These are new. To promise them: npm run api").toEqual([]);
});

test.each([
  ["api/library.txt", "Decision.outcome\n", ""],
  ["api/command-line.txt", "handraise run --no-wait\n", ""],
  ["api/openapi.json", '"/v1/questions/{id}/answers"', '"/v1/questions/{id}/replies"'],
  ["api/openapi.json", '"name": "wait"', '"name": "linger"'],
  ["api/openapi.json", '"withdrawn"', '"retracted"'],
])("%s notices when %j goes", (file, gone, replacement) => {
  const surface = SURFACES.find((candidate) => candidate.file === file);
  const promised = readFileSync(file, "utf8");
  expect(surface && removedFrom(surface, promised, promised.replaceAll(gone, replacement)).length).toBeGreaterThan(0);
});
