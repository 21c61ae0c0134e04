// Simulated teams, in which the right person is known. Each result is held against a rule that needs no ranking.
import fc from "fast-check";
import { expect, test } from "vitest";
import { openTeam } from "./team.js";

const HOUR_MS = 3_600_000;
const range = (length) => Array.from({ length }, (_, index) => index);
const mean = (values) => values.reduce((sum, value) => sum + Number(value), 0) / values.length;

/** Whole numbers under a bound, the same in every run. */
function dice() {
  const rolls = fc.sample(fc.noBias(fc.nat()), { seed: 1, numRuns: 10_000 });
  return (sides) => rolls.pop() % sides;
}

test("finds who looks after an area from words and paths alone, and follows a hand-over", async () => {
  const roll = dice();
  const { hub, clock } = await openTeam(range(12).map((index) => ({ id: `p${index}` })));
  const hits = { before: [], after: [], busiest: [] };
  for (const turn of range(600)) {
    const area = roll(12);
    const owner = `p${(area + (turn < 300 ? 0 : 5)) % 12}`;
    const words = [...range(2).map(() => `area${area}word${roll(8)}`), ...range(6).map(() => `common${roll(40)}`)];
    const work = { message: words.join(" "), tags: [`src/part${area}/file${roll(10)}.ts`] };
    if (turn % 300 >= 200) {
      const [first] = await hub.people.rank(work);
      hits[turn < 300 ? "before" : "after"].push(first.person === owner);
      hits.busiest.push(owner === "p0");
    }
    // One person helps out everywhere, and so is by far the busiest.
    await hub.people.record([{ person: roll(5) === 0 ? "p0" : owner, ...work }]);
    await clock.advance(HOUR_MS);
  }
  expect(mean(hits.busiest)).toBeLessThan(0.15);
  expect(mean(hits.before)).toBeGreaterThan(0.6);
  expect(mean(hits.after)).toBeGreaterThan(0.6);
});

test("four verdicts a topic are enough to pick people who are right far more often than the team", async () => {
  const roll = dice();
  // In percent: a general ability, and a part that is particular to each topic.
  const team = range(15).map((index) => {
    const ability = 25 + roll(40);
    return { id: `p${index}`, accuracy: range(20).map(() => ability + roll(35)) };
  });
  const { hub } = await openTeam(team.map(({ id }) => ({ id })));
  await hub.people.record(
    team.flatMap(({ id, accuracy }) =>
      accuracy.flatMap((percent, topic) =>
        range(4).map(() => ({ person: id, topic: `topic${topic}`, correct: roll(100) < percent })),
      ),
    ),
  );
  const chosen = [];
  for (const topic of range(20)) {
    const [first] = await hub.people.rank({ topic: `topic${topic}` });
    chosen.push(team.find(({ id }) => id === first.person).accuracy[topic]);
  }
  const anyone = mean(team.flatMap(({ accuracy }) => accuracy));
  const best = mean(range(20).map((topic) => Math.max(...team.map(({ accuracy }) => accuracy[topic]))));
  expect((mean(chosen) - anyone) / (best - anyone)).toBeGreaterThan(0.6);
});
