import { expect, it } from "vitest";
import { normaliseOutcomes, type OutcomeInput } from "../../src/replies/outcomes.js";

it("gives well-known names their meaning, and no others", () => {
  const names = ["Ship", "not-approved", "needsRevision", "escalate", "approve_later", "constructor"];
  const meanings = normaliseOutcomes(names).map(({ means }) => means);
  expect(meanings).toEqual(["approve", "reject", "revise", undefined, undefined, undefined]);
});

it("keeps what the author wrote", () => {
  const outcome = { name: "stop", description: "Stop the job", means: "approve" as const };
  expect(normaliseOutcomes([outcome])).toEqual([outcome]);
});

it.each([
  ["approved", /must be a list/],
  [[" "], /Outcome 1 has no name/],
  [["a", null], /Outcome 2 must be a name/],
  [[true], /in quotes/],
  [["Ship", "ship "], /listed twice/],
  [[{ name: "a", means: "aprove" }], /Did you mean "approve"/],
  [[{ name: "a", mean: "approve" }], /Did you mean "means"/],
  [[{ name: "a", description: 3 }], /must be text/],
])("refuses %j", (inputs, message) => {
  expect(() => normaliseOutcomes(inputs as OutcomeInput[])).toThrow(
    expect.objectContaining({ code: "invalid_question", message: expect.stringMatching(message) }),
  );
});
