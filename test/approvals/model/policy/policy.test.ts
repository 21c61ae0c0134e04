import { expect, it } from "vitest";
import { describePostgres } from "../../../support/postgres.js";
import { checkSequences, MODELS } from "../campaign.js";

it("random rules, grants and edits on SQLite approve only what was meant, and reach every kind of approval", async () => {
  const { failure, reached } = await checkSequences(MODELS.policy, { count: 400, seed: 1, newStore: () => ":memory:" });
  expect(failure).toBeUndefined();
  expect(Object.keys(reached)).toHaveLength(8);
  expect(Math.min(...Object.values(reached))).toBeGreaterThanOrEqual(3);
}, 180_000);

describePostgres("random rules, grants and edits on PostgreSQL", ({ newStore }) => {
  it("approve only what was meant", async () => {
    const { failure, reached } = await checkSequences(MODELS.policy, { count: 40, seed: 2, newStore });
    expect(failure).toBeUndefined();
    expect(reached["by grant"]).toBeGreaterThan(3);
  }, 180_000);
});
