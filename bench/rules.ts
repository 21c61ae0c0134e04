import { partsOf } from "../dist/hub/parts.js";
import { defineFlow, type Hub, open, type Rule } from "../dist/index.js";
import { newDraft } from "./cycle/contender.js";
import { median, rounded, spreadOf } from "./figures.js";

const RULES = 1000;
const CYCLES = 100;
const QUESTIONS = 500;
const QUESTION = { message: "Refund this?", outcomes: ["approved", "rejected"], kind: "refund" };
const draft = (): object => ({ customer: "c-last", amount: 80, command: "make refund", note: newDraft() });

const refund = defineFlow("refund")
  .start("draft", draft, { humanFeedback: QUESTION })
  .listen("pay", "approved", () => "paid");

/** No rule matches, so every one for its kind is looked at. */
const SHAPES: Record<string, (index: number) => Rule> = {
  ofOtherKinds: (index) => ({ kind: `team${index}/*`, when: `content.amount < ${index}`, action: "allow" }),
  conditionsOnItsKind: (index) => ({
    kind: "refund",
    when: `content.customer == "c${index}" && content.amount < ${index}`,
    action: index % 10 === 0 ? "refuse" : "allow",
  }),
  textTestsOnItsKind: (index) => ({
    kind: "refund",
    when: `content.customer.startsWith("x${index}")`,
    action: "allow",
  }),
  // No plain comparison rules these out, so CEL evaluates each.
  arithmeticOnItsKind: (index) => ({ kind: "refund", when: `content.amount * 2 < -${index}`, action: "allow" }),
  commandsOnItsKind: (index) => ({
    kind: "refund",
    command: `tool${index} run`,
    action: index % 10 === 0 ? "refuse" : "allow",
  }),
};

/** Processor time, which other work on the machine disturbs less than the time that passes. */
async function microsecondsEach(times: number, work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  for (let done = 0; done < times; done++) await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / times;
}

function cycles(hub: Hub): Promise<number> {
  return microsecondsEach(CYCLES, async () => {
    const { id, questions } = await hub.start(refund);
    await hub.answer(questions[0]?.id ?? "", { by: "p1", outcome: "approved" });
    if ((await hub.runs.wait(id)).output !== "paid") throw new Error("A cycle did not finish.");
  });
}

/** All of asking that comes before the transaction, which is where the rules judge. */
function preparing(hub: Hub): Promise<number> {
  const question = { ...QUESTION, content: draft() };
  return microsecondsEach(QUESTIONS, () => partsOf(hub).lifecycle.prepare(question, {}));
}

/** What judging by 1,000 rules adds to a question, as a share of a whole review cycle with none. */
export async function ruleCost(newStore: () => Promise<string>, rounds: number): Promise<unknown> {
  const bare = await open({ store: await newStore(), flows: [refund] });
  const ruled = await open({ store: await newStore() });
  const cycleTimes: number[] = [];
  for (let round = 0; round < 2 * rounds; round++) cycleTimes.push(await cycles(bare));
  // The first half warms the compiler up.
  const cycle = median(cycleTimes.slice(rounds));
  const results: Record<string, unknown> = { bareCycleMicroseconds: rounded(cycle) };
  for (const [name, shape] of Object.entries(SHAPES)) {
    await ruled.rules.set(Array.from({ length: RULES }, (_, index) => shape(index)));
    const added: number[] = [];
    for (let round = 0; round <= rounds; round++) added.push((await preparing(ruled)) - (await preparing(bare)));
    results[name] = { microseconds: spreadOf(added.slice(1)), share: rounded(median(added.slice(1)) / cycle) };
  }
  await Promise.all([bare.close(), ruled.close()]);
  return results;
}
