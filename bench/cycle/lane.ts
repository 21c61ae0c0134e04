// One contender's process. It measures a round on a fresh store each time that its parent asks.
import { type Contender, newDraft, type OpenContender, publish } from "./contender.js";

export interface Round {
  store: string;
  warmUpMs: number;
  windowMs: number;
}

/** Cycles a second. */
export interface Rates {
  sequential: number;
  concurrent: number;
}

const IN_FLIGHT = 50;

async function rate(contender: Contender, inFlight: number, milliseconds: number): Promise<number> {
  const start = performance.now();
  let cycles = 0;
  const loop = async (): Promise<void> => {
    for (; performance.now() - start < milliseconds; cycles++) {
      const draft = newDraft();
      const result = await contender.cycle(draft);
      if (result !== publish(draft)) throw new Error(`A cycle gave the wrong result: ${result}`);
    }
  };
  await Promise.all(Array.from({ length: inFlight }, loop));
  return (1000 * cycles) / (performance.now() - start);
}

const open: OpenContender = (await import(`./${process.argv[2]}.js`)).default;

process.on("message", async ({ store, warmUpMs, windowMs }: Round) => {
  const contender = await open(store);
  await rate(contender, IN_FLIGHT, warmUpMs);
  const sequential = await rate(contender, 1, windowMs);
  const concurrent = await rate(contender, IN_FLIGHT, windowMs);
  await contender.close();
  process.send?.({ sequential, concurrent } satisfies Rates);
});
process.on("disconnect", () => process.exit());
process.send?.("ready");
