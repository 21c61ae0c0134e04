import { describe, expect, it } from "vitest";
import { describePostgres } from "../../support/postgres.js";
import { checkSequences, MODELS } from "./campaign.js";
import { type Fact, type History, violationsIn } from "./guarantee.js";

describe("random sequences on SQLite", () => {
  it("approve only what was meant, and reach every kind of approval", async () => {
    const { failure, reached } = await checkSequences(MODELS.question, {
      count: 800,
      seed: 1,
      newStore: () => ":memory:",
    });
    expect(failure).toBeUndefined();
    expect(reached.approved).toBeGreaterThan(250);
    expect(Object.keys(reached)).toHaveLength(13);
    expect(Math.min(...Object.values(reached))).toBeGreaterThanOrEqual(5);
  }, 180_000);
});

describePostgres("random sequences on PostgreSQL", ({ newStore }) => {
  it("approve only what was meant", async () => {
    const { failure, reached } = await checkSequences(MODELS.question, { count: 100, seed: 2, newStore });
    expect(failure).toBeUndefined();
    expect(reached.approved).toBeGreaterThan(25);
  }, 180_000);
});

describe("the statement of the guarantee", () => {
  const TERMS = { to: { groups: ["finance"] }, approvals: 2, veto: true, edit: true, amount: 100 };
  const vote = (who, more = {}) => ({ type: "answered", who, alias: "id", means: "approve", saw: 0, ...more }) as Fact;
  const BOTH = [vote("p1"), vote("p2")];
  const history = (changes) =>
    ({ askings: [TERMS], facts: BOTH, wasTold: true, approvedBy: "quorum", ran: [100], ...changes }) as History;
  const expired = { askings: [{ ...TERMS, onExpiry: "approved" }], approvedBy: "default" };
  const LATE = { type: "waited", hours: 5 };

  it("accepts two members' votes, and silence under a written default", () => {
    expect(violationsIn(history({}))).toEqual([]);
    expect(violationsIn(history({ ...expired, facts: [LATE] }))).toEqual([]);
  });

  it.each([
    ["1 of 2", { facts: [vote("p1"), vote("p1", { alias: "email" })] }],
    ["2 of 3", { askings: [TERMS, { ...TERMS, approvals: 3 }] }],
    ["1 of 2", { facts: [vote("p1"), { type: "commented", who: "p1", means: "doubt" }, vote("p2", { saw: 2 })] }],
    ["the requester", { askings: [{ ...TERMS, requester: { who: "p1" } }] }],
    ["deactivated", { facts: [{ type: "deactivated", who: "p1" }, ...BOTH] }],
    ["not entitled", { facts: [{ type: "handed over", who: "p1", to: "p4" }, vote("p4"), vote("p2")] }],
    ["not entitled", { facts: [{ type: "left", who: "p1" }, vote("p4"), vote("p2")] }],
    ["display name", { facts: [vote("p1", { alias: "displayName" }), vote("p2")] }],
    ["not all that was said", { facts: [{ type: "commented", who: "asker", means: "nothing" }, ...BOTH] }],
    ["what too few approved", { facts: [vote("p1"), vote("p2", { amount: 9 })], ran: [9] }],
    ["2 times", { ran: [100, 100] }],
    ["without an approval", { approvedBy: null }],
    ["nobody was told", { ...expired, facts: [LATE], wasTold: false }],
    ["doubt or refusal stood", { ...expired, facts: [vote("p1", { means: "doubt" }), LATE] }],
  ])("finds: %s", (violation, changes) => {
    expect(violationsIn(history(changes)).join("; ")).toContain(violation);
  });
});
