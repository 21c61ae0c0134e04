import { describe, expect, it } from "vitest";
import type { Json } from "../../src/base/values.js";
import { Calibration } from "../../src/learning/autopilot/calibration.js";
import { featuresOf } from "../../src/learning/autopilot/features.js";
import { packEmbedding, packFeatures, unpackEmbedding, unpackFeatures } from "../../src/learning/autopilot/packing.js";
import { Predictor } from "../../src/learning/autopilot/predictor.js";
import { fitRiskCurve } from "../../src/learning/autopilot/risk-curve.js";
import { seeded, TEAMS, tickets } from "./tickets.js";

type Result = "asked" | "right" | "wrong";

function fly(
  count: number,
  next: (turn: number) => { content: Json; label: string },
  seed: number,
  ceilings = { maxError: 0.05 },
) {
  const predictor = new Predictor();
  const random = seeded(seed + 500);
  const drifts: number[] = [];
  const guesses = [];
  const results = Array.from({ length: count }, (_, turn): Result => {
    const { content, label } = next(turn);
    const input = { features: featuresOf({ message: "Which?", content }) };
    const { forecast, operatingPoint, auditShare = 1 } = predictor.predict(input, () => true, ceilings) ?? {};
    guesses.push(forecast?.label);
    const decides = operatingPoint !== undefined && random() >= auditShare;
    if (predictor.observe({ id: `q${turn}`, forecast, ...(!decides && { label, input }) }) === "drifted")
      drifts.push(turn);
    return !decides ? "asked" : forecast?.label === label ? "right" : "wrong";
  });
  return { predictor, results, guesses, drifts };
}

const count = (results: Result[], result: Result) => results.filter((one) => one === result).length;
const asked = (results: Result[]) => count(results, "asked") / results.length;
const error = (results: Result[]) => count(results, "wrong") / (results.length - count(results, "asked") || 1);
const rotated = (team: string) => TEAMS[(TEAMS.indexOf(team as "billing") + 1) % TEAMS.length] as string;

describe.each([1, 2, 3])("a stream with seed %i", (seed) => {
  const stream = (relabel: (team: string, turn: number) => string) => {
    const next = tickets(seed);
    return (turn: number) => {
      const { text, team } = next();
      return { content: text, label: relabel(team, turn) };
    };
  };

  it("asks less as evidence grows, and never stops auditing", () => {
    const { results, drifts } = fly(
      1200,
      stream((team) => team),
      seed,
    );
    expect(asked(results.slice(0, 46))).toBe(1);
    expect(asked(results.slice(-600))).toBeGreaterThan(0.05);
    expect(asked(results.slice(-600))).toBeLessThan(0.15);
    expect(error(results)).toBeLessThan(0.01);
    expect(drifts).toEqual([]);
  });

  it("steps back when every label changes half-way, and learns the new ones", () => {
    const { results, drifts } = fly(
      2400,
      stream((team, turn) => (turn < 1200 ? team : rotated(team))),
      seed,
    );
    expect(drifts).toHaveLength(1);
    expect(drifts[0]).toBeLessThan(1260);
    expect(error(results)).toBeLessThan(0.05);
    expect(asked(results.slice(drifts[0], (drifts[0] ?? 0) + 46))).toBe(1);
    expect(asked(results.slice(-500))).toBeLessThan(0.2);
    expect(error(results.slice(-500))).toBeLessThan(0.01);
  });

  it("holds the ceiling when only one label changes", () => {
    const { results } = fly(
      2400,
      stream((team, turn) => (turn >= 1200 && team === "account" ? "billing" : team)),
      seed,
    );
    expect(error(results)).toBeLessThan(0.05);
    expect(error(results.slice(-800))).toBeLessThan(0.01);
  });

  it("stays out where people disagree more than the ceiling allows", () => {
    const random = seeded(seed + 40);
    const { results } = fly(
      1200,
      stream((team) => (random() < 0.15 ? rotated(team) : team)),
      seed,
    );
    expect(asked(results)).toBeGreaterThan(0.95);
  });

  it("never decides what nothing predicts", () => {
    const random = seeded(seed + 80);
    expect(
      asked(
        fly(
          800,
          stream(() => (random() < 0.5 ? "a" : "b")),
          seed,
        ).results,
      ),
    ).toBe(1);
  });

  it("learns a limit on an amount, and leaves amounts of a new size to people", () => {
    const random = seeded(seed);
    const refund = (amount: number) => ({ amount, order: `A-${Math.floor(1000 + random() * 9000)}` });
    const { predictor, results } = fly(
      1200,
      () => {
        const amount = Math.round(5 + random() * 400);
        return { content: refund(amount), label: amount < 200 ? "approved" : "rejected" };
      },
      seed,
    );
    expect(error(results)).toBeLessThan(0.05);
    expect(asked(results.slice(-400))).toBeLessThan(0.3);
    const predict = (amount: number) =>
      predictor.predict({ features: featuresOf({ message: "Which?", content: refund(amount) }) }, () => true, {
        maxError: 0.05,
      });
    expect(predict(40)?.forecast).toMatchObject({ label: "approved", licensed: true });
    expect([predict(40_000), predict(-40)]).toEqual([undefined, undefined]);
  });
});

it("keeps the mistakes of one outcome under its own ceiling, where the average would hide them", () => {
  const billingError = (ceilings) => {
    const [next, random] = [tickets(4), seeded(44)];
    const disputed = () => {
      const { text, team } = next();
      return { content: text, label: team === "billing" && random() < 0.06 ? "account" : team };
    };
    const { results, guesses } = fly(1200, disputed, 4, ceilings);
    expect(asked(results.slice(-400))).toBeLessThan(0.6);
    return error(results.filter((_, turn) => guesses[turn] === "billing"));
  };
  expect(billingError({ maxError: 0.1 })).toBeGreaterThan(0.03);
  expect(billingError({ maxError: 0.1, maxErrorFor: { billing: 0.01 } })).toBeLessThanOrEqual(0.01);
});

it("resumes after a wrong decision on an audit that confirms it, and not on one that overrules it", () => {
  const predictor = new Predictor();
  const forecast = { label: "approved", confidence: 5, risk: 0.02, licensed: true };
  predictor.observe({ id: "q1", forecast });
  predictor.mark("q1", true);
  predictor.observe({ id: "q2", forecast, label: "rejected" });
  expect(predictor.awaitsAudit).toBe(true);
  predictor.observe({ id: "q3", forecast, label: "approved" });
  expect(predictor.awaitsAudit).toBe(false);
});

it("does not spend a good average on a guess that is wrong a third of the time", () => {
  const random = seeded(8);
  const calibration = new Calibration();
  for (let turn = 0; turn < 4000; turn++) {
    const isDoubtful = turn % 25 === 0;
    calibration.checked(isDoubtful ? 1 : 8, random() < (isDoubtful ? 0.4 : 0.002));
  }
  expect(calibration.operatingPoint(0.05)).toMatchObject({ threshold: 8, coverage: 0.96 });
});

it("recovers a known risk curve", () => {
  const random = seeded(5);
  const truth = (confidence: number) => 1 / (1 + Math.exp(0.7 * confidence - 0.5));
  const checks = Array.from({ length: 6000 }, () => {
    const confidence = 8 * random();
    return { confidence, wrong: random() < truth(confidence), age: random() };
  });
  const curve = fitRiskCurve(checks, [4]);
  for (const confidence of [0.5, 3, 6])
    expect(Math.abs(curve.risk(confidence) / truth(confidence) - 1)).toBeLessThan(0.3);
});

it("stores features exactly, and embeddings closely", () => {
  const features = featuresOf({
    message: "Refund?",
    content: { note: "Très cassé 💥", amounts: [-3, 1e6], rush: true },
  });
  expect(unpackFeatures(packFeatures(features))).toEqual(features);
  const restored = unpackEmbedding(packEmbedding(Float32Array.of(0.6, 0, -0.8)));
  expect([...restored]).toEqual([expect.closeTo(0.6), 0, expect.closeTo(-0.8)]);
});
