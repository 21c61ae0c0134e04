import { statSync } from "node:fs";
import { defineFlow, open, or } from "../dist/index.js";
import { newDraft } from "./cycle/contender.js";
import { median, rounded, timed } from "./figures.js";

const ROUNDS = 200;
const COMPARED = 20;
const REPEATS = 5;

const loop = defineFlow("loop", { maxStepRuns: ROUNDS })
  .start("begin", () => {})
  .listen(
    "draft",
    or("begin", "revise"),
    ({ state }) => {
      const draft = newDraft();
      state.drafts = [...((state.drafts as string[] | undefined) ?? []), draft];
      return draft;
    },
    { humanFeedback: { message: "Publish this?", outcomes: ["approved", "revise"] } },
  )
  .listen("publish", "approved", ({ state }) => (state.drafts as string[]).length);

async function once(store: string): Promise<{ bytes: number; first: number; last: number }> {
  await (await open({ store })).close();
  const empty = statSync(store).size;
  const hub = await open({ store });
  let run = await hub.start(loop);
  const times: number[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    const answer = async (): Promise<void> => {
      await hub.answer(run.questions[0]?.id ?? "", { by: "p1", outcome: round < ROUNDS ? "revise" : "approved" });
      run = await hub.runs.wait(run.id);
    };
    times.push(await timed(answer));
  }
  if (run.output !== ROUNDS) throw new Error(`The loop ended with ${run.output} drafts.`);
  await hub.close();
  return {
    bytes: statSync(store).size - empty,
    first: median(times.slice(0, COMPARED)),
    last: median(times.slice(-COMPARED)),
  };
}

/** Each round drafts 1 KB and appends it to a list in the state. One loop is run first, or the first rounds would be cold. */
export async function reviseLoop(newStore: () => Promise<string>): Promise<Record<string, number>> {
  await once(await newStore());
  const results: Array<Awaited<ReturnType<typeof once>>> = [];
  for (let repeat = 0; repeat < REPEATS; repeat++) results.push(await once(await newStore()));
  return {
    megabytes: rounded(median(results.map(({ bytes }) => bytes)) / 1e6),
    firstRoundsMs: rounded(median(results.map(({ first }) => first))),
    lastRoundsMs: rounded(median(results.map(({ last }) => last))),
    lastOverFirst: rounded(median(results.map(({ first, last }) => last / first))),
  };
}
