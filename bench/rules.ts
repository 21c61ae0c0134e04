import { defineFlow, type Hub, open, type Rule } from "../dist/index.js";
import { newDraft } from "./cycle/contender.js";
import { rounded, spreadOf } from "./figures.js";

const RULES = 1000;
const CYCLES = 300;

const refund = defineFlow("refund")
  .start("draft", () => ({ customer: "c-last", amount: 80, command: "make refund", note: newDraft() }), {
    humanFeedback: { message: "Refund this?", outcomes: ["approved", "rejected"], kind: "refund" },
  })
  .listen("pay", "approved", () => "paid");

/** No rule matches, so every one is looked at, and each hub then does the same cycle. */
const SHAPES: Record<string, (index: number) => Rule> = {
  ofOtherKinds: (index) => ({ kind: `team${index}/*`, when: `content.amount < ${index}`, action: "allow" }),
  conditionsOnItsKind: (index) => ({
    kind: "refund",
    when: `content.customer == "c${index}" && content.amount < ${index}`,
    action: index % 10 === 0 ? "refuse" : "allow",
  }),
  commandsOnItsKind: (index) => ({
    kind: "refund",
    command: `tool${index} run`,
    action: index % 10 === 0 ? "refuse" : "allow",
  }),
};

/** Processor time, which other work on the machine disturbs less than the time that passes. */
async function microsecondsPerCycle(hub: Hub): Promise<number> {
  const before = process.cpuUsage();
  for (let done = 0; done < CYCLES; done++) {
    const { id, questions } = await hub.start(refund);
    await hub.answer(questions[0]?.id ?? "", { by: "p1", outcome: "approved" });
    if ((await hub.runs.wait(id)).output !== "paid") throw new Error("A cycle did not finish.");
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / CYCLES;
}

/** What 1,000 rules add to a review cycle, as a share of the same cycle with none. */
export async function ruleCost(newStore: () => Promise<string>, rounds: number): Promise<unknown> {
  const bare = await open({ store: await newStore(), flows: [refund] });
  const results: Record<string, unknown> = {};
  for (let warm = 0; warm < 5; warm++) await microsecondsPerCycle(bare);
  for (const [name, shape] of Object.entries(SHAPES)) {
    const ruled = await open({ store: await newStore(), flows: [refund] });
    await ruled.rules.set(Array.from({ length: RULES }, (_, index) => shape(index)));
    for (let warm = 0; warm < 2; warm++) await microsecondsPerCycle(ruled);
    const pairs: Array<[number, number]> = [];
    for (let round = 0; round < rounds; round++)
      pairs.push([await microsecondsPerCycle(bare), await microsecondsPerCycle(ruled)]);
    results[name] = {
      bareMicroseconds: rounded(spreadOf(pairs.map(([without]) => without)).median),
      addedShare: spreadOf(pairs.map(([without, withRules]) => withRules / without - 1)),
    };
    await ruled.close();
  }
  await bare.close();
  return results;
}
